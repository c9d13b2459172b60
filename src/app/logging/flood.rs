//! Each kind of log line has an allowance of its own, so a broken client cannot fill the log.
//!
//! What is left out is counted, so that `socketlab logs` can still add a run up.

use std::collections::BTreeMap;
use std::time::Instant;

use log::Record;

use crate::netcode::TokenBucket;

const BURST_LINES: u32 = 2_000;
const LINES_PER_SECOND: u32 = 50;

#[derive(Default)]
pub struct FloodGate {
    kinds: BTreeMap<String, Kind>,
}

struct Kind {
    allowance: TokenBucket,
    skipped: Vec<Skipped>,
}

/// Lines of one kind that were left out, and that add up in the same way.
pub struct Skipped {
    pub what: String,
    pub by: String,
    /// The link's lines have a direction.
    pub dir: Option<String>,
    pub lines: u64,
    /// The sum of their `len`. `None` for lines that carried no data, such as a call that would have blocked.
    pub bytes: Option<u64>,
}

impl Kind {
    fn skip(&mut self, what: &str, record: &Record) {
        let value = |key: &str| record.key_values().get(key.into());
        let by = record.target();
        let dir = value("dir").map(|dir| dir.to_string());
        let len = value("len").and_then(|len| len.to_u64());
        let is_end_of_stream = what == "read" && len == Some(0);
        let bytes = if is_end_of_stream { None } else { len };
        let is_alike = |other: &Skipped| other.by == by && other.dir == dir && other.bytes.is_some() == bytes.is_some();
        match self.skipped.iter_mut().find(|other| is_alike(other)) {
            Some(alike) => {
                alike.lines += 1;
                if let Some(sum) = &mut alike.bytes {
                    *sum += bytes.unwrap_or(0);
                }
            }
            None => self.skipped.push(Skipped { what: what.to_owned(), by: by.to_owned(), dir, lines: 1, bytes }),
        }
    }
}

impl FloodGate {
    /// `None` if this line must be skipped. Otherwise, those of its kind that were skipped just before it.
    pub fn admit(&mut self, what: &str, record: &Record) -> Option<Vec<Skipped>> {
        let now = Instant::now();
        let new = || Kind { allowance: TokenBucket::new(BURST_LINES, LINES_PER_SECOND, now), skipped: Vec::new() };
        let kind = self.kinds.entry(what.to_owned()).or_insert_with(new);
        // A line that ends a gap pays for a second's worth, so that a flood is sampled once a second.
        let cost = if kind.skipped.is_empty() { 1 } else { LINES_PER_SECOND as usize };
        if kind.allowance.spend(cost, now) {
            return Some(std::mem::take(&mut kind.skipped));
        }
        kind.skip(what, record);
        None
    }

    pub fn take_skipped(&mut self) -> Vec<Skipped> {
        std::mem::take(&mut self.kinds).into_values().flat_map(|kind| kind.skipped).collect()
    }
}
