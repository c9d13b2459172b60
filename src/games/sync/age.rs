//! How old a view is: the time since the server sent the newest snapshot that the client holds.
//!
//! It is sampled evenly in time. Sampling on arrival would miss the point, since nothing arrives during a freeze.
//! It needs the server's clock, so it can be measured only when both ends are in one process.

use std::time::{Duration, Instant};

use hdrhistogram::Histogram;

const SAMPLE_EVERY: Duration = Duration::from_millis(1);
/// The start is left out, while connections are still being made.
const WARM_UP: Duration = Duration::from_secs(2);

pub struct AgeMeter {
    /// The zero of the server's clock.
    epoch: Instant,
    newest_sent: Option<Duration>,
    next_sample: Instant,
    micros: Histogram<u64>,
}

impl AgeMeter {
    pub fn new(epoch: Instant) -> Self {
        let micros = Histogram::new(3).expect("three significant figures are allowed");
        Self { epoch, newest_sent: None, next_sample: epoch + WARM_UP, micros }
    }

    /// From `now` on, this is the newest snapshot held.
    pub fn hold(&mut self, sent: Duration, now: Instant) {
        self.sample_until(now);
        self.newest_sent = self.newest_sent.max(Some(sent));
    }

    /// Takes every sample up to `now`. No timer is needed, as nothing has changed since the last arrival.
    fn sample_until(&mut self, now: Instant) {
        while self.next_sample < now {
            if let Some(age) = self.age_at(self.next_sample) {
                let _ = self.micros.record(age.as_micros() as u64);
            }
            self.next_sample += SAMPLE_EVERY;
        }
    }

    pub fn age_at(&self, now: Instant) -> Option<Duration> {
        Some((now - self.epoch).saturating_sub(self.newest_sent?))
    }

    /// The age that this share of the samples did not exceed.
    pub fn quantile(&self, share: f64) -> Option<Duration> {
        (!self.micros.is_empty()).then(|| Duration::from_micros(self.micros.value_at_quantile(share)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_freeze_counts_for_as_long_as_it_lasts() {
        let epoch = Instant::now();
        let ms = Duration::from_millis;
        let mut meter = AgeMeter::new(epoch);
        // Ten measured seconds with a snapshot every 10 ms, each 50 ms old, and none for one of those seconds.
        for sent in (0..12_000).step_by(10).filter(|sent| !(5_000..6_000).contains(sent)) {
            meter.hold(ms(sent), epoch + ms(sent + 50));
        }
        assert!((50..60).contains(&meter.quantile(0.5).unwrap().as_millis()));
        assert!((950..970).contains(&meter.quantile(0.99).unwrap().as_millis()));
    }
}
