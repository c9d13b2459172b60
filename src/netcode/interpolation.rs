//! Smooth motion from snapshots that come seldom and unevenly: show the past.
//!
//! ```text
//! server time    0       200      400      600   now
//! snapshots      A--------B--------C--------D.....|
//!                                     ^ shown: a little in the past, so there is a snapshot on each side
//! ```
//!
//! Snapshots are placed by when they were *sent*. Placing them by when they arrived would turn jitter into stutter.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::jitter_buffer::JitterBuffer;

/// Enough for a second of delay at 60 snapshots a second.
const KEPT_SNAPSHOTS: usize = 64;
/// The shown clock runs at most this much fast or slow while it finds its place, which the eye does not notice.
const MAX_SLEW: f64 = 0.1;
/// Further off than this, in seconds, it jumps.
const MAX_DRIFT: f64 = 1.0;
/// The least delayed snapshot of about this long is the best guess at the server's clock.
const MEMORY: Duration = Duration::from_secs(2);

/// The last snapshots, and a clock that runs `delay` behind the newest that could have arrived.
///
/// ```
/// use socketlab::netcode::Interpolator;
/// use std::time::{Duration, Instant};
///
/// let ms = Duration::from_millis;
/// let start = Instant::now();
/// let mut others = Interpolator::new(ms(100));
/// others.push(ms(0), 10.0, start);
/// others.push(ms(100), 20.0, start + ms(100));
///
/// // Each frame: 150 ms in, it shows the moment 50 ms.
/// let blend = others.sample(start + ms(150)).unwrap();
/// assert_eq!((blend.from + (blend.to - blend.from) * blend.fraction).round(), 15.0);
/// ```
#[derive(Clone, Debug)]
pub struct Interpolator<T> {
    delay: Duration,
    least_delay: Duration,
    most_delay: Duration,
    jitter: JitterBuffer,
    snapshots: VecDeque<Stamped<T>>,
    /// What the shown clock read when the last snapshot arrived, in the server's seconds, and how fast it runs.
    shown_then: f64,
    speed: f64,
}

#[derive(Clone, Debug)]
struct Stamped<T> {
    sent: Duration,
    arrived: Instant,
    state: T,
}

/// Draw `fraction` of the way from one snapshot to the next.
///
/// ```
/// use socketlab::netcode::Blend;
/// use std::time::Duration;
///
/// let blend = Blend { from: &10.0, to: &20.0, fraction: 0.25, server_time: Duration::ZERO };
/// assert_eq!(blend.from + (blend.to - blend.from) * blend.fraction, 12.5);
/// ```
#[derive(Debug)]
pub struct Blend<'a, T> {
    pub from: &'a T,
    pub to: &'a T,
    pub fraction: f32,
    /// The moment shown, on the server's clock.
    pub server_time: Duration,
}

impl<T> Interpolator<T> {
    /// A `delay` of a little over two snapshot intervals rides out one lost snapshot.
    pub fn new(delay: Duration) -> Self {
        Self {
            delay,
            least_delay: delay,
            most_delay: delay,
            jitter: JitterBuffer::default(),
            snapshots: VecDeque::new(),
            shown_then: 0.0,
            speed: 1.0,
        }
    }

    /// Lets the delay grow as far as `most` when snapshots come unevenly. With zero it goes back to what `new` was given.
    pub fn adapt_up_to(&mut self, most: Duration) {
        self.most_delay = most.max(self.least_delay);
    }

    /// How far behind it is aiming to be.
    pub fn delay(&self) -> Duration {
        self.delay
    }

    /// `sent` is on the server's clock, which may start anywhere. A snapshot that is not the newest is dropped.
    pub fn push(&mut self, sent: Duration, state: T, now: Instant) {
        if self.snapshots.back().is_some_and(|newest| sent <= newest.sent) {
            return;
        }
        let shown = self.shown(now);
        self.make_room(now);
        self.snapshots.push_back(Stamped { sent, arrived: now, state });

        let newest_possible = self.newest_possible(now);
        self.adapt(newest_possible, now);
        let ideal = newest_possible - self.delay.as_secs_f64();
        // After a stall of the server the clock has run past every snapshot, where setting it back cannot be seen.
        let latest = sent.as_secs_f64().max(ideal);
        let shown = shown.map(|shown| shown.min(latest));
        // Setting the clock would make everything twitch, so it is steered instead.
        self.shown_then = match shown {
            Some(shown) if (ideal - shown).abs() < MAX_DRIFT => shown,
            _ => ideal,
        };
        self.speed = 1.0 + (ideal - self.shown_then).clamp(-MAX_SLEW, MAX_SLEW);
    }

    fn make_room(&mut self, now: Instant) {
        let is_past = |next: &Stamped<T>| now - next.arrived > MEMORY + self.delay;
        while self.snapshots.len() == KEPT_SNAPSHOTS || self.snapshots.get(1).is_some_and(is_past) {
            self.snapshots.pop_front();
        }
    }

    /// When a snapshot was sent that arrives now with the least delay seen lately, in the server's seconds.
    fn newest_possible(&self, now: Instant) -> f64 {
        let recent = self.snapshots.iter().rev().take_while(|snapshot| now - snapshot.arrived < MEMORY);
        let guesses = recent.map(|snapshot| snapshot.sent.as_secs_f64() + (now - snapshot.arrived).as_secs_f64());
        guesses.fold(f64::MIN, f64::max)
    }

    /// Moves the delay towards what the arrivals call for, and no faster than the clock can follow unseen.
    fn adapt(&mut self, newest_possible: f64, now: Instant) {
        let Some(before) = self.snapshots.iter().rev().nth(1) else { return };
        self.jitter.record(newest_possible - before.sent.as_secs_f64(), now);
        let best = self.jitter.best_delay(self.least_delay.as_secs_f64(), self.most_delay.as_secs_f64());
        let delay = self.delay.as_secs_f64();
        let step = MAX_SLEW * (now - before.arrived).as_secs_f64();
        self.delay = Duration::from_secs_f64(best.clamp(delay - step, delay + step));
    }

    fn shown(&self, now: Instant) -> Option<f64> {
        let newest = self.snapshots.back()?;
        let since_then = now.saturating_duration_since(newest.arrived);
        Some(self.shown_then + since_then.as_secs_f64() * self.speed)
    }

    /// What to draw. When snapshots run out it holds the newest: a freeze is honest, and a guess may be wrong.
    pub fn sample(&self, now: Instant) -> Option<Blend<'_, T>> {
        let shown = Duration::try_from_secs_f64(self.shown(now)?).unwrap_or_default();
        let server_time = shown.clamp(self.snapshots.front()?.sent, self.snapshots.back()?.sent);
        let next = self.snapshots.partition_point(|snapshot| snapshot.sent < server_time);
        let from = &self.snapshots[next.saturating_sub(1)];
        let to = &self.snapshots[next];
        let fraction = if next == 0 { 1.0 } else { (server_time - from.sent).div_duration_f32(to.sent - from.sent) };
        Some(Blend { from: &from.state, to: &to.state, fraction, server_time })
    }

    /// The newest snapshot and when it was sent: what you would draw without interpolation.
    pub fn newest(&self) -> Option<(Duration, &T)> {
        self.snapshots.back().map(|snapshot| (snapshot.sent, &snapshot.state))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    fn position(interpolator: &Interpolator<f32>, now: Instant) -> Option<f32> {
        interpolator.sample(now).map(|blend| blend.from + (blend.to - blend.from) * blend.fraction)
    }

    #[test]
    fn it_shows_the_past_between_two_snapshots_and_freezes_when_they_run_out() {
        let start = Instant::now();
        let mut interpolator = Interpolator::new(ms(200));
        for step in 0..3 {
            interpolator.push(ms(5000 + 100 * step), step as f32, start + ms(100 * step));
        }
        interpolator.push(ms(5050), 99.0, start + ms(210));
        assert!((position(&interpolator, start + ms(250)).unwrap() - 0.5).abs() < 1e-3);
        assert_eq!(position(&interpolator, start + ms(9000)), Some(2.0));
    }

    struct Watched {
        /// The share of frames with no snapshot left to show.
        dry: f64,
        longest_delay_ms: u128,
    }

    /// A minute of snapshots at 30 Hz.
    fn watch(link: &str, most: Duration, seed: u64) -> Watched {
        let start = Instant::now();
        let mut link = crate::link::LinkQueue::new(link.parse().unwrap(), seed);
        let mut interpolator = Interpolator::new(ms(100));
        interpolator.adapt_up_to(most);
        let mut dry_frames = 0;
        let mut longest = Duration::ZERO;
        let mut last: Option<Duration> = None;
        for time in 0..60_000 {
            let now = start + ms(time);
            if matches!(time % 100, 0 | 33 | 66) {
                link.push(now, 100, ms(time));
            }
            while let Some(sent) = link.pop(now) {
                interpolator.push(sent, (), now);
            }
            let Some(shown) = interpolator.sample(now).map(|blend| blend.server_time) else { continue };
            longest = longest.max(interpolator.delay());
            if interpolator.newest().is_some_and(|(sent, _)| sent == shown) {
                dry_frames += 1;
                last = None;
                continue;
            }
            // While there are snapshots to show, a millisecond of ours is never far from one of the server's.
            if let Some(last) = last
                && time > 1000
            {
                let moved = (shown - last).as_secs_f64();
                assert!((0.00089..0.00111).contains(&moved), "it moved {moved} s at {time} ms");
            }
            last = Some(shown);
        }
        Watched { dry: f64::from(dry_frames) / 60_000.0, longest_delay_ms: longest.as_millis() }
    }

    #[test]
    fn a_delay_that_adapts_seldom_runs_dry_and_costs_nothing_on_a_good_link() {
        for seed in 0..3 {
            assert!(watch("awful", Duration::ZERO, seed).dry > 0.15);
            let dry = watch("awful", ms(1000), seed).dry;
            assert!(dry < 0.05, "{dry}");
            assert_eq!(watch("awful", ms(200), seed).longest_delay_ms, 200);
            assert_eq!(watch("lan", ms(1000), seed).longest_delay_ms, 100);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn steady_motion_looks_steady_whatever_the_jitter(jitter in proptest::collection::vec(0..80u64, 50)) {
            let start = Instant::now();
            let mut interpolator = Interpolator::new(ms(220));
            let mut arrivals = (0..50).zip(jitter).map(|(step, late)| (100 * step, 100 * step + late)).peekable();
            let mut last = None;
            for frame in (0..4900).step_by(10) {
                if let Some((sent, arrived)) = arrivals.next_if(|&(_, arrived)| arrived <= frame) {
                    interpolator.push(ms(sent), sent as f32, start + ms(arrived));
                }
                let shown = position(&interpolator, start + ms(frame));
                if let (Some(before), Some(shown), 400..) = (last, shown, frame) {
                    prop_assert!((8.9..11.1).contains(&(shown - before)), "moved {} at {frame}", shown - before);
                }
                last = shown;
            }
        }
    }
}
