//! How far in the past to draw: far enough that snapshots seldom run out, and no further.
//!
//! Each arrival says what delay would have bridged the wait for it. With less, the picture froze for the difference.
//!
//! ```text
//! needed    40  45  140  38  110  41 …      with a delay of 100, frozen for 40 + 10 ms
//! ```

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The share of the time for which we accept a frozen picture.
const FROZEN: f64 = 0.015;
/// In seconds.
const LONGEST_FREEZE: f64 = 0.1;
const MEMORY: Duration = Duration::from_secs(15);
const KEPT: usize = 512;
/// The search for the best delay ends when it is this close, in seconds.
const PRECISION: f64 = 0.001;

#[derive(Clone, Debug, Default)]
pub struct JitterBuffer {
    /// When each snapshot arrived, and the delay that it needed, in seconds.
    needs: VecDeque<(Instant, f64)>,
}

impl JitterBuffer {
    pub fn record(&mut self, needed: f64, now: Instant) {
        while self.needs.len() == KEPT || self.needs.front().is_some_and(|&(at, _)| now - at > MEMORY) {
            self.needs.pop_front();
        }
        self.needs.push_back((now, needed));
    }

    /// The shortest delay, from `least` to `most`, with which the picture would lately have been frozen seldom enough.
    pub fn best_delay(&self, least: f64, most: f64) -> f64 {
        let Some(&(first, _)) = self.needs.front() else { return least };
        let Some(&(last, _)) = self.needs.back() else { return least };
        let allowed = FROZEN * (last - first).as_secs_f64();
        if least == most || self.time_frozen(least) <= allowed {
            return least;
        }
        let mut too_short = least;
        let mut enough = most;
        while enough - too_short > PRECISION {
            let middle = too_short.midpoint(enough);
            if self.time_frozen(middle) > allowed {
                too_short = middle;
            } else {
                enough = middle;
            }
        }
        enough
    }

    fn time_frozen(&self, delay: f64) -> f64 {
        // No delay would have bridged an outage, so one counts for no more than a short freeze.
        self.needs.iter().map(|&(_, needed)| (needed - delay).clamp(0.0, LONGEST_FREEZE)).sum()
    }
}
