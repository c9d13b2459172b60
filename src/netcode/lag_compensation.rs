//! Lag compensation: judge a shot against the world that the shooter saw.
//!
//! ```text
//! server time  ----+-------------------+---------------+------------+--->
//!                  the moment on the   that snapshot   the shot     the server
//!                  shooter's screen    arrives         is fired     hears of it
//!                  |<-------------------- rewind ------------------>|
//! ```
//!
//! The target pays for this: it can be hit just after it has reached cover. And the moment is the shooter's word. For
//! both reasons the rewind has a cap.

use std::time::Duration;

use super::{Blend, History, Tick};

/// Kept beyond the cap's whole ticks: the newest, the one that the oldest blend starts from, and one for rounding.
const SPARE_TICKS: usize = 3;

/// Where the targets were at each recent tick. The server's clock reads `period` times the tick.
///
/// ```
/// use socketlab::netcode::{Rewinder, Tick};
/// use std::time::Duration;
///
/// let ms = Duration::from_millis;
/// let mut past = Rewinder::new(ms(50), ms(500));
/// // The target moves one unit a tick.
/// for tick in 1..=20 {
///     past.record(Tick(tick), tick as f32);
/// }
///
/// // At tick 20 a shot comes from a screen that showed the moment 900 ms, which is tick 18.
/// let seen = past.rewound(past.rewind_for(Tick(20), ms(900))).unwrap();
/// assert_eq!((seen.from + (seen.to - seen.from) * seen.fraction).round(), 18.0);
/// ```
#[derive(Clone, Debug)]
pub struct Rewinder<T> {
    past: History<T>,
    period: Duration,
    cap: Duration,
}

impl<T> Rewinder<T> {
    pub fn new(period: Duration, cap: Duration) -> Self {
        let ticks_in_cap = cap.div_duration_f32(period) as usize;
        Self { past: History::new(ticks_in_cap + SPARE_TICKS), period, cap }
    }

    /// Call it every tick.
    pub fn record(&mut self, tick: Tick, targets: T) {
        self.past.push(tick, targets);
    }

    /// Changes every recorded tick. Take a target out of them before its id is reused, or a shot at it hits its heir.
    pub fn amend(&mut self, mut change: impl FnMut(&mut T)) {
        for targets in self.past.values_mut() {
            change(targets);
        }
    }

    /// How far to go back at tick `now` for a shooter who says that the screen showed the moment `saw`.
    pub fn rewind_for(&self, now: Tick, saw: Duration) -> Duration {
        (self.period * now.0).saturating_sub(saw).min(self.cap)
    }

    /// The targets `rewind` before the newest tick. It is between two ticks, as the shooter's screen was.
    pub fn rewound(&self, rewind: Duration) -> Option<Blend<'_, T>> {
        let (now, _) = self.past.newest()?;
        let ticks_back = rewind.div_duration_f32(self.period);
        let later = now.0.checked_sub(ticks_back as u32)?;
        let to = self.past.get(Tick(later))?;
        let from = self.past.get(Tick(later.saturating_sub(1))).unwrap_or(to);
        let server_time = (self.period * now.0).saturating_sub(rewind);
        Some(Blend { from, to, fraction: 1.0 - ticks_back.fract(), server_time })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_goes_back_to_what_was_seen_but_not_past_the_cap_nor_into_the_future() {
        let mut rewinder = Rewinder::new(Duration::from_millis(10), Duration::from_millis(200));
        for tick in 1..=100 {
            rewinder.record(Tick(tick), 10.0 * tick as f32);
        }
        for (saw, judged) in [(925, 925.0), (1000, 1000.0), (0, 800.0), (u64::MAX, 1000.0)] {
            let blend = rewinder.rewound(rewinder.rewind_for(Tick(100), Duration::from_millis(saw))).unwrap();
            assert!((blend.from + (blend.to - blend.from) * blend.fraction - judged).abs() < 0.01, "{saw}");
        }
    }
}
