//! What a game sends in one direction, as people type it: `64B@60hz`.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::link::units::quantity;

/// A message ends with its number, and must fit one datagram for the sake of the `udp` row.
const SIZES: std::ops::RangeInclusive<f64> = 4.0..=65_507.0;
const RATES: std::ops::RangeInclusive<f64> = 0.5..=1000.0;
/// Past this, the figures would be those of the machine and not of the link.
const MAX_BYTES_A_SECOND: f64 = 4e6;
/// A number this near a whole one is off only by floating point's rounding.
const ROUNDING: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traffic {
    pub bytes: usize,
    pub per_second: f64,
}

impl Default for Traffic {
    fn default() -> Self {
        Self { bytes: 64, per_second: 60.0 }
    }
}

impl Traffic {
    /// When message `number` is due, counted from the first so that errors do not add up.
    pub fn time_of(self, number: usize) -> Duration {
        Duration::from_secs_f64(number as f64 / self.per_second)
    }

    /// How many messages are due before `time`.
    pub fn count_before(self, time: Duration) -> usize {
        (time.as_secs_f64() * self.per_second - ROUNDING).ceil() as usize
    }

    pub fn bytes_a_second(self) -> f64 {
        self.bytes as f64 * self.per_second
    }
}

impl FromStr for Traffic {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (size, rate) = text.split_once('@').ok_or("give a size and a rate joined by @, as in 64B@60hz")?;
        let bytes = quantity(size, &[("", 1.0), ("b", 1.0), ("kb", 1000.0), ("kib", 1024.0)])
            .filter(|bytes| SIZES.contains(bytes) && (bytes - bytes.round()).abs() < ROUNDING)
            .ok_or_else(|| format!("the size {size:?} is wrong: it takes whole bytes from 4B to 65507B, as in 64B"))?;
        let per_second = quantity(rate, &[("", 1.0), ("hz", 1.0)])
            .filter(|per_second| RATES.contains(per_second))
            .ok_or_else(|| format!("the rate {rate:?} is wrong: it takes 0.5hz to 1000hz, as in 60hz"))?;
        let traffic = Self { bytes: bytes.round() as usize, per_second };
        if traffic.bytes_a_second() > MAX_BYTES_A_SECOND {
            return Err(format!("{traffic} is over the limit of {} MB a second", MAX_BYTES_A_SECOND / 1e6));
        }
        Ok(traffic)
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}B@{}hz", self.bytes, self.per_second)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn mistyped_traffic_names_the_wrong_part() {
        assert_eq!(" 1.2 KB @ 20Hz".parse(), Ok(Traffic { bytes: 1200, per_second: 20.0 }));
        for (text, wrong) in [("64B", "@"), ("2B@60hz", "2B"), ("64B@0hz", "0hz"), ("60kb@1000hz", "limit")] {
            assert!(text.parse::<Traffic>().unwrap_err().contains(wrong), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn traffic_prints_as_it_parses_and_counts_as_it_is_timed(
            text in "[0-9]{1,5}B?@[0-9]{1,3}(\\.[0-9]{1,3})?hz|\\PC*",
            number in 0..100_000usize,
        ) {
            if let Ok(traffic) = text.parse::<Traffic>() {
                prop_assert_eq!(traffic.to_string().parse(), Ok(traffic));
                prop_assert_eq!(traffic.count_before(traffic.time_of(number)), number);
            }
        }
    }
}
