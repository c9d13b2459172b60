//! [`TransportUdp`]: connections, and three kinds of delivery, built on datagrams that promise nothing.
//!
//! Read it from the wire upwards. Only the last two rows know of sockets, and nothing reads a clock.
//!
//! | File | Its one idea |
//! |---|---|
//! | `packet.rs`, `header.rs`, `chunk.rs` | the bytes of a datagram |
//! | `seen.rs`, `acks.rs` | number every packet, and report which arrived |
//! | `resend.rs`, `reorder.rs`, `reliable.rs` | reliable messages: the sender keeps them, the receiver lines them up |
//! | `retransmit.rs`, `heartbeat.rs` | the two timers: for when no ack comes, and for when there is nothing to say |
//! | `parity/` | sums of recent packets, from which a lost one is rebuilt without a resend |
//! | `unreliable.rs` | messages that are sent once |
//! | `estimate.rs`, `congestion.rs` | measure the link, to know how much parity to add and when to hold back |
//! | `exchange.rs` | all of those together: what goes into the next packet |
//! | `handshake.rs`, `connection.rs`, `stall.rs` | hello, goodbye, and when to give up |
//! | `transport.rs`, `route.rs`, `admission.rs`, `migration.rs` | many connections, as they come, move and go |
//! | `sockets.rs`, `overflow.rs` | the system calls |
//!
//! Two things stand beside that path. `secure/` is chapter 12's encryption, which plugs in at `layer.rs`. `traced.rs`
//! lets you watch an exchange, and turn its parts off.

mod acks;
mod admission;
mod chunk;
mod clock;
mod congestion;
mod connection;
mod estimate;
mod exchange;
mod handshake;
mod header;
mod heartbeat;
mod layer;
mod layout;
mod migration;
mod outbox;
mod overflow;
mod packet;
mod parity;
mod peer;
mod port;
mod queue;
mod reliable;
mod reorder;
mod resend;
mod retransmit;
mod route;
#[cfg(feature = "secure")]
mod secure;
mod seen;
mod sockets;
mod stall;
mod switches;
mod trace;
mod traced;
mod transport;
mod unreliable;
mod worklist;

pub use crate::sys::{Batch, IP_AND_UDP_HEADERS, Path};
pub use layout::MAX_DATAGRAM;
pub use parity::{Protection, Repaired};
pub use sockets::{MioSockets, Sockets};
#[cfg(feature = "secure")]
pub(crate) use stall::ALWAYS_FITS;
pub use switches::Switches;
pub use trace::Trace;
pub use traced::Traced;
pub use transport::TransportUdp;
