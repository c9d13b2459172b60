//! [`TransportUdp`]: connections, and three kinds of delivery, built on datagrams that promise nothing.
//!
//! Read it from the wire upwards. Only the last two rows know of sockets, and nothing reads a clock.
//!
//! | File | Its one idea |
//! |---|---|
//! | `packet.rs`, `chunk.rs` | the bytes of a datagram |
//! | `acks.rs` | number every packet, and report which arrived |
//! | `resend.rs`, `reorder.rs` | reliable messages: the sender keeps them, the receiver lines them up |
//! | `parity/` | sums of recent packets, from which a lost one is rebuilt without a resend |
//! | `unreliable.rs` | messages that are sent once |
//! | `estimate.rs`, `congestion.rs` | measure the link, to know how much parity to add and when to hold back |
//! | `exchange.rs` | all of those together: what goes into the next packet |
//! | `handshake.rs`, `connection.rs`, `stall.rs` | hello, heartbeat, goodbye, and when to give up |
//! | `migration.rs` | following a client to a new address |
//! | `key_exchange.rs`, `sealer.rs`, `replay.rs` | chapter 12: keys, and packets that are sealed with them |
//! | `transport.rs`, `route.rs`, `secure_route.rs` | many connections behind the [`Transport`](super::Transport) trait |
//! | `sockets.rs`, `overflow.rs` | the system calls |
//!
//! `traced.rs` is for chapter 5 alone: it lets you watch an exchange, and turn its parts off.

mod acks;
mod chunk;
mod congestion;
mod connection;
mod estimate;
mod exchange;
mod handshake;
mod key_exchange;
mod migration;
mod overflow;
mod packet;
mod parity;
mod queue;
mod reorder;
mod replay;
mod resend;
mod route;
mod sealer;
mod secure_route;
mod sockets;
mod stall;
mod traced;
mod transport;
mod unreliable;
mod worklist;

pub use crate::sys::{Batch, IP_AND_UDP_HEADERS, Path};
pub use packet::MAX_DATAGRAM;
pub use parity::{Protection, Repaired};
pub use sockets::{MioSockets, Sockets};
#[cfg(feature = "secure")]
pub(crate) use stall::ALWAYS_FITS;
pub use traced::{Switches, Trace, Traced};
pub use transport::TransportUdp;
