//! What to measure, and how it is cut into batches of runs that share the machine.

use std::ops::Range;
use std::time::Duration;

use super::ends::Row;
use super::traffic::Traffic;
use crate::link::{Link, LinkSpec, WireKind};

/// Traffic flows for this long before it counts, so that TCP's window has met the loss.
pub const WARM_UP: Duration = Duration::from_secs(2);

const SWEEP: [f64; 7] = [0.0, 0.01, 0.02, 0.03, 0.05, 0.07, 0.10];

/// Runs go side by side while together they stay under this load, which is a small part of one core.
const MESSAGES_A_SECOND: f64 = 4000.0;
const BYTES_A_SECOND: f64 = 2e6;
const MOST_AT_ONCE: usize = 10;

/// The longest wait for a handshake or for the last messages has room for some resends, and some round trips.
const TAIL_FOR_RESENDS: Duration = Duration::from_secs(8);
const TAIL_TRANSITS: u32 = 16;

/// A batch's first run goes this far up in its seed, so that no two batches share their luck.
const BATCH_SEED_SHIFT: u32 = 32;

#[derive(Clone, Debug)]
pub struct Plan {
    pub wire: WireKind,
    pub link: Link,
    pub seed: u64,
    pub rows: Vec<Row>,
    /// Up, then down.
    pub traffic: [Traffic; 2],
    pub length: Duration,
    /// A message that takes longer than this is late.
    pub deadline: Duration,
    pub runs: usize,
    pub sweep: bool,
}

/// Runs that are measured at the same time, each on queues of its own.
pub struct Batch {
    pub loss: f64,
    pub link: Link,
    pub runs: Range<usize>,
}

/// The longest that a packet takes, in either direction, when nothing goes wrong.
pub fn transit([up, down]: [LinkSpec; 2]) -> Duration {
    (up.delay + up.jitter).max(down.delay + down.jitter)
}

impl Plan {
    pub fn losses(&self) -> Vec<f64> {
        if self.sweep { SWEEP.to_vec() } else { vec![self.loss()] }
    }

    /// The link's own share of loss, in its worse direction.
    pub fn loss(&self) -> f64 {
        self.link.specs[0].loss.max(self.link.specs[1].loss)
    }

    /// The link without its seed. In a sweep it has this share of loss.
    pub fn link_at(&self, loss: f64) -> Link {
        let specs = self.link.specs.map(|spec| LinkSpec {
            loss: if self.sweep { loss } else { spec.loss },
            seed: None,
            ..spec
        });
        Link { specs, ..self.link.clone() }
    }

    pub fn transit(&self) -> Duration {
        transit(self.link.specs)
    }

    /// The longest wait for a handshake, and for the last measured messages.
    pub fn tail(&self) -> Duration {
        TAIL_FOR_RESENDS + TAIL_TRANSITS * self.transit()
    }

    fn runs_at_once(&self) -> usize {
        let [up, down] = self.traffic;
        let rows = self.rows.len() as f64;
        let messages_a_second = (up.per_second + down.per_second) * rows;
        let bytes_a_second = (up.bytes_a_second() + down.bytes_a_second()) * rows;
        let fit = (MESSAGES_A_SECOND / messages_a_second).min(BYTES_A_SECOND / bytes_a_second);
        (fit as usize).clamp(1, MOST_AT_ONCE)
    }

    pub fn batches(&self) -> Vec<Batch> {
        let at_once = self.runs_at_once();
        let mut batches = Vec::new();
        for loss in self.losses() {
            for first in (0..self.runs).step_by(at_once) {
                let seed = self.seed.wrapping_add((first as u64) << BATCH_SEED_SHIFT);
                let mut link = self.link_at(loss).with_seed(Some(seed));
                // A script counts from the start of the measuring, and what it sets at 0 is warmed up on too.
                link.script = link.script.postponed(WARM_UP);
                batches.push(Batch { loss, link, runs: first..self.runs.min(first + at_once) });
            }
        }
        batches
    }

    /// How many messages the whole plan sends at most, each of which is kept in memory.
    pub fn messages(&self) -> usize {
        let longest = WARM_UP + self.length + self.tail();
        let a_row: usize = self.traffic.iter().map(|traffic| traffic.count_before(longest)).sum();
        a_row * self.rows.len() * self.runs * self.losses().len()
    }
}
