//! What the transports and the link both need from the system.

mod datagram_socket;
mod quic_options;
mod reactor;
pub mod socket;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod source_address;
pub mod timer_resolution;
mod timers;

use std::fmt;

pub use datagram_socket::{Batch, DatagramSocket, Path};
pub use reactor::{Reactor, Waker};
pub use timers::{Timers, earliest};

/// What IPv4 and UDP add to every datagram.
pub const IP_AND_UDP_HEADERS: usize = 28;

/// TCP or UDP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TransportKind {
    Tcp,
    Udp,
}

impl fmt::Display for TransportKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Tcp => "tcp",
            Self::Udp => "udp",
        })
    }
}
