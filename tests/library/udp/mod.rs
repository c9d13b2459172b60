//! What is particular to `TransportUdp`, on virtual time. What every transport promises is in the contract tests.

mod costs;
mod delivery;
mod handshake;
mod junk;
mod moving;
mod parity;
mod real_sockets;
mod timeouts;

use std::time::Duration;

use crate::common::udp_world::End;

const SECOND: Duration = Duration::from_secs(1);
const TERRIBLE: &str = "delay=10ms,jitter=5ms,loss=30%,duplicate=5%,reorder=5%";

fn pattern(length: usize, seed: usize) -> Vec<u8> {
    (0..length).map(|index| (index / 7 + seed) as u8).collect()
}

fn bodies(end: &End) -> Vec<&[u8]> {
    end.messages.iter().map(|(_, _, bytes)| &bytes[..]).collect()
}

fn number(bytes: &[u8]) -> u32 {
    u32::from_be_bytes(*bytes.first_chunk().unwrap())
}
