//! A link with two directions that may differ and change, and where it has got to. No I/O and no clock.

use std::fmt;
use std::time::{Duration, Instant};

use super::trace::Playback;
use super::{Change, Conditions, Direction, LinkSpec, Script, Trace};

/// All that there is to say about a bad network. Its pairs are up, and then down.
///
/// ```
/// use socketlab::link::Link;
///
/// let specs = ["delay=80ms".parse()?, "lan".parse()?];
/// let link = Link { specs, script: "2s loss=100%".parse()?, ..Link::default() };
/// assert_eq!(link.to_string(), "up delay=80ms; down delay=1ms; a script");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link {
    pub specs: [LinkSpec; 2],
    /// A bottleneck that comes after the spec's own `rate`.
    pub traces: [Option<Trace>; 2],
    pub script: Script,
}

impl From<LinkSpec> for Link {
    fn from(spec: LinkSpec) -> Self {
        Self { specs: [spec; 2], ..Self::default() }
    }
}

impl Link {
    /// Just these two, and without their seeds, as a screen or a log shows them.
    pub fn of(specs: [LinkSpec; 2]) -> Self {
        Self { specs, ..Self::default() }.with_seed(None)
    }

    /// One seed serves both directions.
    pub fn seed(&self) -> Option<u64> {
        self.specs[0].seed.or(self.specs[1].seed)
    }

    pub fn with_seed(&self, seed: Option<u64>) -> Self {
        Self { specs: self.specs.map(|spec| LinkSpec { seed, ..spec }), ..self.clone() }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.specs {
            [up, down] if up == down => write!(f, "{up}")?,
            [up, down] => write!(f, "up {up}; down {down}")?,
        }
        for (direction, trace) in Direction::BOTH.iter().zip(&self.traces) {
            if let Some(trace) = trace {
                write!(f, "; {direction} {trace}")?;
            }
        }
        if !self.script.is_empty() {
            f.write_str("; a script")?;
        }
        Ok(())
    }
}

/// A [`Link`] that has started.
#[derive(Debug)]
pub(crate) struct Schedule {
    pub ways: [Conditions; 2],
    start: Instant,
    next: Option<(Duration, Change)>,
    after_that: Script,
}

impl Schedule {
    pub fn new(link: &Link, start: Instant) -> Self {
        let ways = [0, 1].map(|way| Conditions {
            spec: link.specs[way],
            playback: link.traces[way].clone().map(|trace| Playback::new(trace, start)),
        });
        let mut script = link.script.clone();
        let next = script.take_next();
        let mut schedule = Self { ways, start, next, after_that: script };
        schedule.advance(start);
        schedule
    }

    pub fn specs(&self) -> [LinkSpec; 2] {
        self.ways.each_ref().map(|way| way.spec)
    }

    pub fn apply(&mut self, Change { direction, spec }: Change) {
        for way in Direction::BOTH {
            if direction.is_none_or(|only| only == way) {
                self.ways[way as usize].spec = spec;
            }
        }
    }

    /// Makes the changes that are due, and returns whether any was.
    pub fn advance(&mut self, now: Instant) -> bool {
        let mut has_changed = false;
        while let Some((at, change)) = self.next
            && self.start + at <= now
        {
            self.apply(change);
            self.next = self.after_that.take_next();
            has_changed = true;
        }
        has_changed
    }

    pub fn next_change(&self) -> Option<Instant> {
        self.next.map(|(at, _)| self.start + at)
    }
}
