//! Finding each other: by broadcast on a LAN, and through a rendezvous when both players are behind home routers.
//!
//! ```text
//! host ──Open(room)──▶ rendezvous ◀──Join(room)── guest       each has learnt its public address there, by STUN
//! host ◀──── sealed addresses, and the game ────▶ guest       through the rendezvous, from the first moment
//! host ◀════════════════ probes ════════════════▶ guest       straight across; the game moves to a way that answers
//! ```
//!
//! A game needs only a [`Via`], for `Network::via`, and someone to run a [`Rendezvous`].
//!
//! | File | Its one idea |
//! |---|---|
//! | `discovery.rs` | ask everyone on the LAN at once |
//! | `stun.rs` | ask what your address looks like from outside |
//! | `wire.rs`, `notes.rs` | what is said to the rendezvous, and what is sealed from it |
//! | `rendezvous.rs`, `rooms.rs` | rooms, and a relay that serves only those in one |
//! | `budget.rs` | what that may cost its owner |
//! | `registration.rs` | an end keeps its place there |
//! | `punch.rs` | both probe at once, and each one's probes open its own router for the other's |
//! | `candidates.rs`, `size_check.rs` | which addresses may be probed, and whether a way is wide enough |
//! | `peer.rs`, `meeting.rs`, `sockets.rs`, `transport.rs` | all of that, slipped in under a `TransportUdp` |

mod budget;
mod candidates;
pub mod discovery;
mod meeting;
mod notes;
mod peer;
mod punch;
mod registration;
mod rendezvous;
mod rooms;
mod server;
mod size_check;
mod sockets;
pub mod stun;
mod transport;
mod via;
mod wire;

pub use budget::Limits;
pub use rendezvous::{Load, Rendezvous};
pub use server::RendezvousServer;
pub use transport::TransportVia;
pub use via::{PeerPath, Standing, Via};
pub use wire::describe;

/// STUN's own, which a rendezvous answers too.
pub const RENDEZVOUS_PORT: u16 = 3478;
