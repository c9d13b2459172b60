//! The library, called directly, and mostly on virtual time. `cargo test --test library udp::` runs one part's tests.
//!
//! No test here starts a process. A child holds a copy of every socket for a moment as it starts, and these tests
//! count on a socket being closed once it is dropped.

#[path = "../common/mod.rs"]
mod common;

mod link;
mod meet;
mod multiplayer;
mod netcode;
mod secure;
mod tcp;
mod transport_contract;
mod udp;
