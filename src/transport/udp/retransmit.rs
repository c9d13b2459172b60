//! The retransmit timer. If the last packet is lost, no later one's ack reveals that, and only a timer can.
//!
//! Silence may also mean a full link, so each timeout doubles the next, until something is acked.

use std::time::{Duration, Instant};

use super::acks::ACK_DELAY;
use super::estimate::RoundTrip;

/// Timers ring on multiples of this, so that a thousand peers' timers share a wake-up instead of causing one each.
pub const TIMER_STEP: Duration = Duration::from_millis(10);
const MOST_DOUBLINGS: u32 = 5;
const LONGEST_BACKOFF: Duration = Duration::from_secs(1);
/// This many timeouts in a row are no ordinary loss.
const OUTAGE_TIMEOUTS: u32 = 3;

/// What a timeout most likely means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Silence {
    Loss,
    OutageBegins,
    OutageGoesOn,
}

/// How long an ack can take when nothing is lost. The timer at each end may ring a step late.
pub fn retransmit_timeout(round_trip: &RoundTrip) -> Duration {
    round_trip.longest() + ACK_DELAY + 2 * TIMER_STEP
}

/// It counts only while reliable chunks await their ack.
#[derive(Debug)]
pub struct RetransmitTimer {
    started: Instant,
    /// How often in a row it has run out.
    timeouts: u32,
}

impl RetransmitTimer {
    pub fn new(now: Instant) -> Self {
        Self { started: now, timeouts: 0 }
    }

    pub fn restart(&mut self, now: Instant) {
        self.started = now;
    }

    /// Something has been acked, so the link works.
    pub fn on_progress(&mut self, now: Instant) {
        *self = Self::new(now);
    }

    pub fn on_timeout(&mut self, now: Instant) -> Silence {
        self.restart(now);
        self.timeouts += 1;
        match self.timeouts {
            ..OUTAGE_TIMEOUTS => Silence::Loss,
            OUTAGE_TIMEOUTS => Silence::OutageBegins,
            _ => Silence::OutageGoesOn,
        }
    }

    /// Whether it has run out since anything was acked.
    pub fn is_backing_off(&self) -> bool {
        self.timeouts > 0
    }

    pub fn deadline(&self, round_trip: &RoundTrip) -> Instant {
        let timeout = retransmit_timeout(round_trip);
        let doubled = timeout * (1 << self.timeouts.min(MOST_DOUBLINGS));
        let longest = LONGEST_BACKOFF.max(timeout);
        self.started + doubled.min(longest)
    }
}
