//! A token bucket: a burst is fine, a flood is not.

use std::time::{Duration, Instant};

/// A limit on how often something may happen, such as a move or a message.
///
/// ```
/// use socketlab::netcode::TokenBucket;
/// use std::time::{Duration, Instant};
///
/// let now = Instant::now();
/// let mut steps = TokenBucket::new(2, 1, now);
/// assert!(steps.spend(1, now));
/// assert!(steps.spend(1, now));
/// assert!(!steps.spend(1, now));
/// assert!(steps.spend(1, now + Duration::from_secs(1)));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct TokenBucket {
    burst: f64,
    per_second: f64,
    left: f64,
    counted_at: Instant,
}

impl TokenBucket {
    /// Starts full.
    pub fn new(burst: u32, per_second: u32, now: Instant) -> Self {
        Self::fractional(burst.into(), per_second.into(), now)
    }

    /// The same for less than one a second, or a burst of billions.
    pub fn fractional(burst: f64, per_second: f64, now: Instant) -> Self {
        Self { burst, per_second, left: burst, counted_at: now }
    }

    /// Takes `cost` if anything is left. The last one may overdraw, so that nothing is too large ever to pass.
    pub fn spend(&mut self, cost: usize, now: Instant) -> bool {
        let allowed = self.has_any(now);
        if allowed {
            self.charge(cost);
        }
        allowed
    }

    pub fn has_any(&mut self, now: Instant) -> bool {
        let earned = now.saturating_duration_since(self.counted_at).as_secs_f64() * self.per_second;
        let refilled = self.burst.min(self.left + earned);
        // A credit may have taken it beyond the burst, and that is kept.
        self.left = refilled.max(self.left);
        self.counted_at = now;
        self.left > 0.0
    }

    /// Takes `cost` even if that leaves a debt.
    pub fn charge(&mut self, cost: usize) {
        self.left -= cost as f64;
    }

    /// Adds what `time` earns, beyond the burst if need be.
    pub fn credit(&mut self, time: Duration) {
        self.left += time.as_secs_f64() * self.per_second;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_and_then_only_the_rate() {
        let start = Instant::now();
        let mut bucket = TokenBucket::new(10, 3, start);
        let mut passed = |now| (0..100).filter(|_| bucket.spend(1, now)).count();
        assert_eq!(passed(start), 10);
        assert_eq!(passed(start + Duration::from_secs(2)), 6);
        assert_eq!(passed(start + Duration::from_secs(1000)), 10);
    }
}
