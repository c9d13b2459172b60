//! Steady ticks from an unsteady clock.
//!
//! A loop wakes late, by a millisecond on Linux and by up to fifteen on Windows. So the next tick is counted from
//! when the last was *due*, not from when it ran, and lateness never adds up.

use std::time::{Duration, Instant};

/// After a longer stall than this many ticks, the rest are skipped: catching up would cause the next stall.
const MAX_CATCH_UP: u32 = 5;
const MIN_PACE: f64 = 0.9;
const MAX_PACE: f64 = 1.1;

/// The number of a step. At 30 a second it lasts for four years.
///
/// ```
/// use socketlab::netcode::Tick;
/// use std::time::Duration;
///
/// // A snapshot's tick says when it was sent, on the server's clock.
/// assert_eq!(Duration::from_millis(50) * Tick(40).0, Duration::from_secs(2));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Tick(pub u32);

/// Ticks at a steady rate, however unevenly you ask.
///
/// ```
/// use socketlab::netcode::{FixedStep, Tick};
/// use std::time::{Duration, Instant};
///
/// let start = Instant::now();
/// let mut step = FixedStep::new(Duration::from_millis(50), start);
///
/// // The loop wakes 20 ms after the second tick was due.
/// let now = start + Duration::from_millis(120);
/// assert_eq!([step.tick(now), step.tick(now), step.tick(now)], [Some(Tick(1)), Some(Tick(2)), None]);
/// assert_eq!(step.next_deadline(), start + Duration::from_millis(150));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct FixedStep {
    period: Duration,
    /// The time between ticks now, which `set_pace` may have changed.
    interval: Duration,
    next_at: Instant,
    last: Tick,
    skipped: u32,
}

impl FixedStep {
    /// Tick 1 is due one `period` after `now`.
    pub fn new(period: Duration, now: Instant) -> Self {
        Self { period, interval: period, next_at: now + period, last: Tick(0), skipped: 0 }
    }

    /// Takes the next tick if it is due. Call it in a `while let`, since more than one may be.
    pub fn tick(&mut self, now: Instant) -> Option<Tick> {
        let late = now.checked_duration_since(self.next_at)?;
        let lost_time = late.saturating_sub(self.period * MAX_CATCH_UP);
        self.skipped = lost_time.div_duration_f32(self.period) as u32;
        self.next_at += lost_time + self.interval;
        self.last.0 += 1;
        Some(self.last)
    }

    /// Ticks this many times as fast from the next one on, within a tenth either way. A tick still stands for a `period`.
    ///
    /// No two clocks agree. This is how a client keeps its place against the server's without leaving an input out.
    pub fn set_pace(&mut self, pace: f64) {
        self.interval = if pace.is_nan() { self.period } else { self.period.div_f64(pace.clamp(MIN_PACE, MAX_PACE)) };
    }

    /// How many ticks a stall has cost, just before the one that was last taken. They got no numbers.
    pub fn skipped(&self) -> u32 {
        self.skipped
    }

    /// Takes every tick that is due, and returns whether any was. For work where twice at once is no use.
    pub fn take_due(&mut self, now: Instant) -> bool {
        let mut was_due = false;
        while self.tick(now).is_some() {
            was_due = true;
        }
        was_due
    }

    pub fn next_deadline(&self) -> Instant {
        self.next_at
    }

    pub fn period(&self) -> Duration {
        self.period
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(step: &mut FixedStep, now: Instant) -> usize {
        std::iter::from_fn(|| step.tick(now)).count()
    }

    #[test]
    fn waking_late_does_not_slow_the_ticks() {
        let start = Instant::now();
        let mut step = FixedStep::new(Duration::from_millis(10), start);
        let total: usize = (1..=1000).map(|wake| ticks(&mut step, start + Duration::from_millis(16 * wake))).sum();
        assert_eq!(total, 1600);
    }

    #[test]
    fn a_pace_changes_how_often_it_ticks_and_skips_no_number() {
        for (pace, expected) in [(0.95, 950), (1.03, 1030), (7.0, 1100), (f64::NAN, 1000)] {
            let start = Instant::now();
            let mut step = FixedStep::new(Duration::from_millis(10), start);
            step.set_pace(pace);
            let last = (0..=10_005).filter_map(|ms| step.tick(start + Duration::from_millis(ms))).last();
            assert_eq!(last, Some(Tick(expected)));
        }
    }

    #[test]
    fn a_long_stall_is_not_made_up_for() {
        let start = Instant::now();
        let mut step = FixedStep::new(Duration::from_millis(10), start);
        assert_eq!(ticks(&mut step, start + Duration::from_secs(60)), 1 + MAX_CATCH_UP as usize);
    }
}
