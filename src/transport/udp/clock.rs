//! What the transport remembers of the times that it has been told. It never reads a clock itself.

use std::time::{Duration, Instant};

use super::retransmit::TIMER_STEP;

#[derive(Debug, Default)]
pub struct Clock {
    first: Option<Instant>,
    latest: Option<Instant>,
}

impl Clock {
    pub fn note(&mut self, now: Instant) {
        self.first.get_or_insert(now);
        self.latest = Some(now);
    }

    pub fn latest(&self) -> Option<Instant> {
        self.latest
    }

    /// How long the transport has been running by then.
    pub fn uptime(&self, at: Instant) -> Duration {
        at - self.first.unwrap_or(at)
    }

    /// The first whole `TIMER_STEP` that is not before `at`.
    pub fn next_step(&self, at: Instant) -> Instant {
        let uptime_ns = self.uptime(at).as_nanos() as u64;
        let step_ns = TIMER_STEP.as_nanos() as u64;
        self.first.unwrap_or(at) + Duration::from_nanos(uptime_ns.next_multiple_of(step_ns))
    }
}
