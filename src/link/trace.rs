//! A recorded link's capacity, in the format of the mahimahi project.
//!
//! ```text
//! 0  0  3  3  3  41  42 …      one number a line: at that millisecond, 1,500 bytes may leave
//! ```
//!
//! Small packets share a chance, a large one takes several, and a chance that finds nothing waiting is lost. At its
//! last time the trace starts again.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::lines::{self, FileError};

const BYTES_A_CHANCE: u64 = 1500;
/// A mobile network would rather be late than drop a packet. It buffers what it carries in this long, on average.
const BUFFER_MS: u64 = 3000;
const MIN_BUFFER_CHANCES: u64 = 8;

/// The moments at which a real link could carry a packet. A clone shares them.
///
/// ```
/// let trace: socketlab::link::Trace = "5\n5\n10\n".parse()?;
/// assert_eq!(trace.mean_bits_per_second(), 3_600_000.0);
/// # Ok::<(), socketlab::link::FileError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Trace(Arc<[u32]>);

impl Trace {
    pub fn mean_bits_per_second(&self) -> f64 {
        (self.chances() * BYTES_A_CHANCE * 8) as f64 * 1000.0 / self.length_ms() as f64
    }

    fn chances(&self) -> u64 {
        self.0.len() as u64
    }

    fn length_ms(&self) -> u64 {
        self.0[self.0.len() - 1].into()
    }

    /// Chances are numbered on through the repeats.
    fn time_of(&self, chance: u64) -> Duration {
        let lap = chance / self.chances();
        let index = chance % self.chances();
        Duration::from_millis(lap * self.length_ms() + u64::from(self.0[index as usize]))
    }

    fn first_chance_from(&self, time: Duration) -> u64 {
        let ms = time.as_nanos().div_ceil(1_000_000) as u64;
        // A lap's last millisecond is also the next one's first.
        let lap = ms.saturating_sub(1) / self.length_ms();
        let ms_into_lap = ms - lap * self.length_ms();
        let index = self.0.partition_point(|&at| u64::from(at) < ms_into_lap);
        lap * self.chances() + index as u64
    }
}

impl FromStr for Trace {
    type Err = FileError;

    fn from_str(text: &str) -> Result<Self, FileError> {
        let mut times = Vec::<u32>::new();
        lines::for_each_entry(text, |line| {
            let Ok(time) = line.parse() else {
                return Err(format!("{line:?} is not a whole number of milliseconds from 0 to {}", u32::MAX));
            };
            if let Some(before) = times.last().filter(|&&before| time < before) {
                return Err(format!("{time} comes after {before}; times must not go back"));
            }
            times.push(time);
            Ok(())
        })?;
        match times.last() {
            Some(1..) => Ok(Self(times.into())),
            _ => Err(FileError::Empty(
                "it has no time above 0; each line is a millisecond at which 1,500 bytes may leave",
            )),
        }
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a trace of {:.2} Mbit/s", self.mean_bits_per_second() / 1e6)
    }
}

/// A trace as a bottleneck, with the queue in front of it.
#[derive(Clone, Debug)]
pub(crate) struct Playback {
    trace: Trace,
    start: Instant,
    /// How many of the trace's bytes are spoken for or have gone unused.
    spent: u64,
}

impl Playback {
    pub fn new(trace: Trace, start: Instant) -> Self {
        Self { trace, start, spent: 0 }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.trace.0, &other.trace.0) && self.start == other.start
    }

    /// Queues a packet, and returns when its last byte leaves. `None` if the buffer is full.
    pub fn departure(&mut self, now: Instant, ip_bytes: usize) -> Option<Instant> {
        let unspent_from = self.trace.first_chance_from(now - self.start) * BYTES_A_CHANCE;
        let buffer = (self.trace.chances() * BUFFER_MS / self.trace.length_ms()).max(MIN_BUFFER_CHANCES);
        let queued_bytes = self.spent.saturating_sub(unspent_from);
        if queued_bytes >= buffer * BYTES_A_CHANCE {
            return None;
        }
        self.spent = self.spent.max(unspent_from) + ip_bytes.max(1) as u64;
        let last_chance = (self.spent - 1) / BYTES_A_CHANCE;
        Some(self.start + self.trace.time_of(last_chance))
    }
}
