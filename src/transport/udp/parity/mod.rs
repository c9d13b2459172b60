//! Getting a lost packet's reliable chunks across without waiting to hear that it was lost.
//!
//! The simple way is to *repeat* them in the next few packets. But the receiver lacks only one of those copies, if any,
//! and we do not know which. One *sum* of them all serves for whichever it is:
//!
//! ```text
//! #1 [a]                  ──▶
//! #2 [b]  a               ──✗
//! #3 [c]  a + b           ──▶   b = (a + b) − a
//! ```
//!
//! Two lost packets need two different sums, so each term has a weight, and the receiver solves the equations.
//! `protector.rs` is the sending end, `rebuilder.rs` the receiving end, and `field.rs` the arithmetic.
//!
//! What is summed is a packet's *symbol*: its `first_reliable` and its reliable chunks, padded with zeroes.

mod field;
mod protection;
mod protector;
mod rebuilder;
#[cfg(test)]
mod tests;
mod weight;

use std::time::{Duration, Instant};

use super::chunk::Chunks;
use super::header::{Ack, Header};
use super::layout::MAX_BODY;
use super::reliable::Run;
pub use protection::Protection;
use protector::Protector;
pub use protector::Repaired;
use rebuilder::Rebuilder;
pub use rebuilder::Rebuilt;

/// How long a repair waits for a ride before it gets a packet of its own. Longer than a tick at 30 Hz.
const REPAIR_DELAY: Duration = Duration::from_millis(40);

/// Both ends of parity, for one connection.
#[derive(Debug)]
pub struct Parity {
    protector: Protector,
    /// When the last packet left, and whether it left reliable bytes waiting.
    last_sent: Instant,
    had_backlog: bool,
    rebuilder: Rebuilder,
    /// Whether our ack has a gap for a packet that we have rebuilt.
    has_rebuilt: bool,
}

impl Parity {
    pub fn new(now: Instant) -> Self {
        Self {
            protector: Protector::default(),
            last_sent: now,
            had_backlog: false,
            rebuilder: Rebuilder::default(),
            has_rebuilt: false,
        }
    }

    /// Appends repairs for *earlier* packets to the `body` of this one, and returns what they are for.
    pub fn add_repairs(
        &mut self,
        body: &mut Vec<u8>,
        packet: u64,
        run: &Run,
        protection: Protection,
        now: Instant,
    ) -> Option<Repaired> {
        self.last_sent = now;
        if self.protector.is_empty() {
            return None;
        }
        self.protector.write_repairs(body, packet, protection, !run.is_empty(), now)
    }

    /// Keeps this packet's `run`, so that *later* packets can carry repairs for it. Returns whether they will.
    pub fn protect(&mut self, body: &[u8], packet: u64, run: &Run, protection: Protection, now: Instant) -> bool {
        let is_alone = !self.had_backlog && run.backlog == 0;
        self.had_backlog = run.backlog > 0;
        // New data comes first. What takes two packets is repaired only in a lull, and what takes more is not.
        if run.is_empty() || protection.repeats == 0 || run.backlog > MAX_BODY {
            return false;
        }
        let sums = if is_alone { protection.sums } else { 0 };
        self.protector.remember(packet, run.numbers.clone(), &body[run.place.clone()], sums, now);
        true
    }

    /// Whether repairs that did not fit in the last packet are waiting for one of their own.
    pub fn has_work(&self) -> bool {
        self.protector.has_overflow()
    }

    /// When repairs that are owed must leave, if no packet has come to take them.
    pub fn deadline(&self, protection: impl FnOnce() -> Protection) -> Option<Instant> {
        let owes_repairs = !self.protector.is_empty() && self.protector.owes_repairs(protection());
        owes_repairs.then(|| self.last_sent + REPAIR_DELAY)
    }

    /// The packet has been acked, or its chunks are going to be resent.
    pub fn forget(&mut self, packet: u64) {
        self.protector.forget(packet);
    }

    pub fn forget_delivered(&mut self, delivered: u64) {
        self.protector.forget_delivered(delivered);
    }

    pub fn forget_all(&mut self) {
        self.protector = Protector::default();
    }

    /// Takes in a packet whose `body` ends with `repairs`, and returns the lost packets that can now be rebuilt.
    #[inline]
    pub fn rebuild(&mut self, packet: u64, header: Header, body: Chunks<'_>, repairs: &[u8]) -> Vec<Rebuilt> {
        let is_in_use = header.is_protected || !repairs.is_empty() || !self.rebuilder.is_empty();
        if !is_in_use {
            return Vec::new();
        }
        let rebuilt = self.rebuilder.receive(packet, header, body, repairs);
        if !rebuilt.is_empty() {
            self.has_rebuilt = true;
        }
        rebuilt
    }

    /// Whether an `ack` that is about to leave may report a packet as missing whose chunks we have rebuilt.
    pub fn has_filled_a_gap(&mut self, ack: Ack) -> bool {
        if !ack.has_gaps() {
            self.has_rebuilt = false;
        }
        self.has_rebuilt
    }
}
