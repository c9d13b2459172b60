//! The library, called directly, and mostly on virtual time. `cargo test --test library udp::` runs one part's tests.
//!
//! No test here starts a process. A child holds a copy of every socket for a moment as it starts, and these tests
//! count on a socket being closed once it is dropped.

#[path = "../common/mod.rs"]
mod common;

mod healing;
mod input_lag;
mod link;
mod link_files;
mod multiplayer;
mod rendezvous;
mod rollback;
mod secure_udp;
mod slow_links;
mod tcp;
mod transport_contract;
mod udp;
mod udp_world;
