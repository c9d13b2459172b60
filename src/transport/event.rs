//! What a transport tells you. A peer's failure is one of these events, never an error of your loop.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use super::{Delivery, MAX_MESSAGE, PeerId};

/// Each peer has at most one `Connected`, then its messages, then exactly one `Disconnected`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    Connected {
        peer: PeerId,
        /// The port of the end that called `connect`. Both ends know it, so it names the connection in logs.
        client_port: u16,
        remote: SocketAddr,
    },
    /// `bytes` is lent from the transport's read buffer: copy what you want to keep.
    Message {
        peer: PeerId,
        delivery: Delivery,
        bytes: &'a [u8],
    },
    Disconnected {
        peer: PeerId,
        reason: DisconnectReason,
    },
}

/// Why a connection ended, or never began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// You called `disconnect`, and the other end has acknowledged every reliable message. After any other reason,
    /// some may not have arrived.
    #[error("closed from this end")]
    Local,
    #[error("closed by the other end")]
    ClosedByPeer,
    #[error("the stream ended in the middle of a message")]
    ClosedMidMessage,
    #[error("nothing is listening there")]
    Refused,
    #[error("no answer")]
    NoAnswer,
    #[error("the server is full")]
    ServerFull,
    /// Over UDP. It holds the server's version.
    #[error("the server speaks version {0} of the UDP protocol, and this program another; upgrade the older one")]
    WrongVersion(u8),
    #[error("the server is secure, and needs its code")]
    CodeNeeded,
    #[error("the server has another code")]
    WrongCode,
    /// You have a code, and never fall back to a connection without one.
    #[error("the server is not secure, and takes no code")]
    NotSecure,
    /// Over secure TCP. Over UDP such a packet is simply dropped.
    #[error("bytes were changed, added or left out on the way: a tag does not match")]
    Tampered,
    /// Over secure TCP: the other end was killed, or someone on the path ended the stream.
    #[error("the stream was cut, with no sealed goodbye")]
    Cut,
    /// These five come only of meeting through a rendezvous.
    #[error("the rendezvous does not answer")]
    NoRendezvous,
    #[error("the rendezvous knows no room with this code")]
    UnknownRoom,
    #[error("the host of that room has left")]
    HostLeft,
    #[error("the rendezvous is full, for this room, this address or everyone")]
    RendezvousFull,
    #[error("the rendezvous has relayed all that its monthly limit allows for now")]
    RelayUsedUp,
    #[error("the other end went silent")]
    TimedOut,
    /// Your own loop stood still for about this long, as it does at a breakpoint, and the peer did not wait.
    #[error("this process was paused for about {} s, and the other end hung up meanwhile", .0.as_secs())]
    Paused(Duration),
    #[error("the other end still talks, but does not confirm what is sent to it")]
    Stalled,
    #[error("the path carries small datagrams and drops large ones, as a tunnel with a low MTU does")]
    LargeDatagramsLost,
    #[error("the other end reads too slowly, and its queue is full")]
    TooSlow,
    #[error("the other end announced a message of {0} bytes, and the limit is {MAX_MESSAGE}")]
    Oversized(usize),
    #[error("the other end broke the protocol")]
    Protocol,
    #[error("{0}")]
    Io(io::ErrorKind),
}

impl From<io::Error> for DisconnectReason {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::ConnectionRefused => Self::Refused,
            kind => error.downcast().unwrap_or(Self::Io(kind)),
        }
    }
}
