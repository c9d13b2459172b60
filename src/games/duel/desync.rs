//! Noticing that the two games have drifted apart, and finding out where.
//!
//! ```text
//! twice a second    Checksum(frame 120)          they differ, so something went wrong since frame 90
//! once              Checksums(of each frame)     the first that differs is that of frame 97
//! once              State(after frame 97)        and only `fighters[0].vx` differs in it
//! ```
//!
//! A few frames later everything differs, so only the first frame shows the cause.

use std::collections::VecDeque;

use serde_json::Value;

use super::fighter::Input;
use super::protocol::{Checksum, ToPeer};
use super::rules::Duel;
use crate::multiplayer::to_postcard;
use crate::netcode::Frame;

const CHECK_EVERY: u32 = 30;
const FRAMES_KEPT: usize = 300;

impl Checksum {
    /// Each takes in the one before, so a difference shows for ever, even if a new round puts the games right again.
    pub fn after(self, inputs: [Input; 2], duel: &Duel) -> Self {
        // The bytes in memory would not do: they have padding, and differ between machines.
        let mut bytes = Vec::new();
        to_postcard(&(self, inputs, duel), &mut bytes);
        Self(crc32fast::hash(&bytes))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Desync {
    pub frame: Frame,
    /// Such as `fighters[0].vx is -10 here, and -9 there`.
    pub fields: Vec<String>,
}

/// A confirmed frame, and the game after it.
struct Record {
    frame: Frame,
    checksum: Checksum,
    duel: Duel,
}

#[derive(Default)]
pub struct DesyncDetector {
    /// Of the latest confirmed frame.
    pub checksum: Checksum,
    /// Oldest first. After a mismatch it stays as it is.
    recent: VecDeque<Record>,
    /// Theirs, for a frame that we may not have confirmed yet.
    awaited: Option<(Frame, Checksum)>,
    pub has_mismatch: bool,
    has_sent_state: bool,
    pub desync: Option<Desync>,
    /// For the client to take and send.
    pub outgoing: Vec<ToPeer>,
}

impl DesyncDetector {
    /// Only confirmed frames can be compared. The two ends' guesses differ all the time.
    pub fn on_confirmed(&mut self, frame: Frame, inputs: [Input; 2], duel: &Duel) {
        self.checksum = self.checksum.after(inputs, duel);
        if self.has_mismatch {
            return;
        }
        if self.recent.len() == FRAMES_KEPT {
            self.recent.pop_front();
        }
        self.recent.push_back(Record { frame, checksum: self.checksum, duel: duel.clone() });
        if frame.0.is_multiple_of(CHECK_EVERY) {
            self.outgoing.push(ToPeer::Checksum(frame, self.checksum));
        }
        self.compare();
    }

    pub fn on_checksum(&mut self, frame: Frame, theirs: Checksum) {
        if self.awaited.is_none() {
            self.awaited = Some((frame, theirs));
        }
        self.compare();
    }

    pub fn on_checksums(&mut self, first: Frame, theirs: &[Checksum]) {
        if self.has_sent_state {
            return;
        }
        let Some(ours) = self.first_difference(first, theirs) else { return };
        let state = ToPeer::State(ours.frame, ours.duel.clone());
        self.on_mismatch();
        self.outgoing.push(state);
        self.has_sent_state = true;
    }

    pub fn on_state(&mut self, frame: Frame, theirs: &Duel) {
        let is_looking = self.has_mismatch && self.desync.is_none();
        if is_looking && let Some(ours) = self.find(frame) {
            let fields = differences("", &serde_json::json!(ours.duel), &serde_json::json!(theirs));
            self.desync = Some(Desync { frame, fields });
        }
    }

    fn compare(&mut self) {
        let Some((frame, theirs)) = self.awaited else { return };
        let is_confirmed = self.recent.back().is_some_and(|newest| frame <= newest.frame);
        if !is_confirmed {
            return;
        }
        self.awaited = None;
        if self.find(frame).is_some_and(|ours| ours.checksum != theirs) {
            self.on_mismatch();
        }
    }

    fn on_mismatch(&mut self) {
        if self.has_mismatch {
            return;
        }
        self.has_mismatch = true;
        let checksums = self.recent.iter().map(|record| record.checksum).collect();
        self.outgoing.push(ToPeer::Checksums(self.recent[0].frame, checksums));
    }

    fn first_difference(&self, first: Frame, theirs: &[Checksum]) -> Option<&Record> {
        for (index, &checksum) in (0..).zip(theirs) {
            if let Some(ours) = self.find(first.plus(index))
                && ours.checksum != checksum
            {
                return Some(ours);
            }
        }
        None
    }

    fn find(&self, frame: Frame) -> Option<&Record> {
        let oldest = self.recent.front()?.frame;
        let index = frame.0.checked_sub(oldest.0)?;
        self.recent.get(index as usize)
    }
}

/// As JSON, any state can be walked field by field, and this need not change when the game does.
fn differences(path: &str, ours: &Value, theirs: &Value) -> Vec<String> {
    match (ours, theirs) {
        _ if ours == theirs => Vec::new(),
        (Value::Object(ours), Value::Object(theirs)) if ours.keys().eq(theirs.keys()) => {
            ours.iter().flat_map(|(key, ours)| differences(&format!("{path}.{key}"), ours, &theirs[key])).collect()
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            (0..ours.len()).flat_map(|at| differences(&format!("{path}[{at}]"), &ours[at], &theirs[at])).collect()
        }
        _ => vec![format!("{} is {ours} here, and {theirs} there", path.trim_start_matches('.'))],
    }
}
