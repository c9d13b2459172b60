//! A link that changes at set times, for spikes and outages.
//!
//! ```text
//! 5s   delay=300ms        # a spike, both ways
//! 6s   wifi
//! 10s  down loss=100%     # an outage, one way
//! 12s  down wifi
//! ```

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use super::lines::{self, FileError};
use super::{Direction, LinkSpec, SpecError, units};

const LATEST: Duration = Duration::from_secs(24 * 3600);

/// `[up|down] SPEC`: a new link for one direction, or for both. Nothing of the old one stays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub direction: Option<Direction>,
    pub spec: LinkSpec,
}

impl FromStr for Change {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let (word, rest) = first_word(text);
        let direction = Direction::BOTH.into_iter().find(|way| word.eq_ignore_ascii_case(&way.to_string()));
        let spec = if direction.is_some() { rest } else { text };
        Ok(Self { direction, spec: spec.parse()? })
    }
}

/// Changes in the order of their times, which count from the start. A clone shares them.
///
/// It stays text, and each line is read again when its time nears. Parsed, a long one would take many times the memory.
#[derive(Clone, Debug, Default)]
pub struct Script {
    text: Arc<str>,
    /// Where the lines that are still to come begin.
    position: usize,
    /// Added to each time but zero.
    postponed_by: Duration,
}

impl Script {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Each change with its time.
    pub fn changes(&self) -> impl Iterator<Item = (Duration, Change)> + use<> {
        let mut rest = self.clone();
        std::iter::from_fn(move || rest.take_next())
    }

    /// The same changes, all this much later but for those at the very start.
    pub fn postponed(&self, by: Duration) -> Self {
        Self { postponed_by: self.postponed_by + by, ..self.clone() }
    }

    pub(super) fn take_next(&mut self) -> Option<(Duration, Change)> {
        let line = self.text[self.position..].lines().next()?;
        self.position += line.len() + "\n".len();
        let (time, change) = parse_line(line).expect("it was checked when the script was made");
        let time = if time.is_zero() { time } else { time + self.postponed_by };
        Some((time, change))
    }
}

impl PartialEq for Script {
    fn eq(&self, other: &Self) -> bool {
        self.changes().eq(other.changes())
    }
}

impl FromStr for Script {
    type Err = FileError;

    fn from_str(text: &str) -> Result<Self, FileError> {
        let mut checked = String::new();
        let mut before = Duration::ZERO;
        lines::for_each_entry(text, |line| {
            let (time, _) = parse_line(line)?;
            if time < before {
                return Err(format!("{time:?} comes after {before:?}; each time counts from the start"));
            }
            before = time;
            checked.push_str(line);
            checked.push('\n');
            Ok(())
        })?;
        if checked.is_empty() {
            return Err(FileError::Empty("it has no line such as `2s loss=100%`"));
        }
        Ok(Self { text: checked.into(), ..Self::default() })
    }
}

fn parse_line(line: &str) -> Result<(Duration, Change), String> {
    let (time, change) = split_time(line).ok_or_else(|| {
        format!("{line:?} must start with a time of up to 24 hours and its unit, as in 2s, 1500ms or 3min")
    })?;
    let change = change.parse::<Change>().map_err(|error| error.to_string())?;
    Ok((time, change))
}

fn first_word(text: &str) -> (&str, &str) {
    text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""))
}

/// The unit may stand apart, as in `2 s`.
fn split_time(line: &str) -> Option<(Duration, &str)> {
    let (number, after_number) = first_word(line);
    let (unit, after_unit) = first_word(after_number);
    if let Some(time) = parse_time(&format!("{number} {unit}")) {
        return Some((time, after_unit));
    }
    Some((parse_time(number)?, after_number))
}

fn parse_time(text: &str) -> Option<Duration> {
    let seconds = units::quantity(text, &[("ms", 1e-3), ("s", 1.0), ("min", 60.0)])?;
    Duration::try_from_secs_f64(seconds).ok().filter(|&time| time <= LATEST)
}
