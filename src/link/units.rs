//! Numbers with a unit, as people type them: `50ms`, `5%`, `1mbit`.

use std::fmt;
use std::num::NonZeroU64;
use std::ops::RangeInclusive;
use std::time::Duration;

const BITS_PER_SECOND: RangeInclusive<f64> = 1e3..=1e12;
const LONGEST_NANOS: f64 = 60e9;

/// How fast a link carries bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BitRate(NonZeroU64);

const RATE_UNITS: [(&str, f64); 8] = [
    ("gbit", 1e9),
    ("mbit", 1e6),
    ("kbit", 1e3),
    ("bit", 1.0),
    ("gbps", 1e9),
    ("mbps", 1e6),
    ("kbps", 1e3),
    ("bps", 1.0),
];

impl BitRate {
    /// `None` for zero: a link that carries nothing is `loss=100%`.
    pub fn from_bits_per_second(bits: u64) -> Option<Self> {
        NonZeroU64::new(bits).map(Self)
    }

    pub fn bits_per_second(self) -> u64 {
        self.0.get()
    }

    /// How long `bytes` occupy the link.
    pub fn time_for(self, bytes: usize) -> Duration {
        Duration::from_secs_f64(bytes as f64 * 8.0 / self.0.get() as f64)
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let bits = quantity(text, &RATE_UNITS).filter(|bits| BITS_PER_SECOND.contains(bits))?;
        Self::from_bits_per_second(bits.round() as u64)
    }
}

impl fmt::Display for BitRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = self.0.get() as f64;
        let (unit, size) = RATE_UNITS.into_iter().find(|(_, size)| bits >= *size).unwrap_or(("bit", 1.0));
        write!(f, "{}{unit}", bits / size)
    }
}

/// Reads a number that is not negative and one of `units`, in any case, and multiplies them. Zero needs no unit.
pub fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let text = text.trim();
    let unit_start = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, unit) = text.split_at(unit_start);
    let number = number.parse::<f64>().ok().filter(|number| number.is_finite())?;
    match units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim())) {
        Some((_, size)) => Some(number * size),
        None if number == 0.0 && unit.is_empty() => Some(0.0),
        None => None,
    }
}

/// Reads `50ms`, `1.5s` or `250us`, up to a minute.
pub fn duration(text: &str) -> Option<Duration> {
    let nanos = quantity(text, &[("us", 1e3), ("µs", 1e3), ("ms", 1e6), ("s", 1e9)])?;
    if nanos > LONGEST_NANOS {
        return None;
    }
    Some(Duration::from_nanos(nanos.round() as u64))
}

/// Reads `5%` as 0.05. A bare `5` is refused, since `0.5` could mean a half or a two-hundredth.
pub(super) fn share(text: &str) -> Option<f64> {
    let percent = quantity(text, &[("%", 1.0)]).filter(|&percent| percent <= 100.0)?;
    Some(round_off(percent) / 100.0)
}

/// A duration in milliseconds, for people to read.
pub fn millis(duration: Duration) -> f64 {
    duration.as_nanos() as f64 / 1e6
}

/// A share in percent, for people to read.
pub fn percent(share: f64) -> f64 {
    round_off(share * 100.0)
}

/// Without this, 0.07 would be shown as 7.000000000000001%.
fn round_off(number: f64) -> f64 {
    (number * 1e6).round() / 1e6
}
