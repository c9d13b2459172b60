//! What the two wires share.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use mio::Events;

use super::{ClientStats, Conditions, LinkSpec};

/// A flow of packets that has been silent for this long is forgotten, as a home router would.
pub(super) const FLOW_IDLE: Duration = Duration::from_secs(120);

/// Packets from further newcomers are dropped.
pub(super) const MAX_FLOWS: usize = 32_768;

/// Reads from one socket in one turn. A flood must not keep what is due from going out on time.
pub(super) const READS_A_TURN: usize = 64;
/// A socket that carries every client gets a larger share of the turn.
pub(super) const SHARED_READS_A_TURN: usize = 16 * READS_A_TURN;

/// Spreads the seeds out, or seed 2's first connection would repeat seed 1's second. It is 2^64 over the golden ratio.
const SEED_SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// What the two wires do differently.
pub(super) trait Medium: Send {
    /// Takes in what has been sent, and lets out what is due.
    fn turn(&mut self, ready: &Events, now: Instant);
    fn next_deadline(&self) -> Option<Instant>;
    fn set_conditions(&mut self, ways: &[Conditions; 2]);
    fn clients(&self) -> Vec<ClientStats> {
        Vec::new()
    }
    /// The kernel's own TCP needs no telling.
    fn set_client_nagle(&mut self, _nagle: bool) {}
    /// Takes no more datagrams, which might never stop coming. Says whether all that was taken has been delivered.
    fn wind_down(&mut self) -> bool;
}

/// Seeds for each new connection's two directions, from the spec's seed and the order of arrival.
pub(super) struct Seeds(u64);

impl Seeds {
    pub fn new(spec: LinkSpec) -> Self {
        match spec.seed {
            Some(seed) => Self(seed.wrapping_mul(SEED_SPREAD)),
            None => Self(RandomState::new().hash_one(0)),
        }
    }

    pub fn next_pair(&mut self) -> [u64; 2] {
        self.0 = self.0.wrapping_add(2);
        [self.0, self.0 ^ 1]
    }
}
