//! What a run leaves behind: when each message left and arrived, and what the link saw. Every figure comes from this.
//!
//! Times count from the first message of the run.

use std::ops::Range;
use std::time::Duration;

use super::ends::Row;
use crate::transport::DisconnectReason;

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub sent: Duration,
    /// The first delivery. A duplicate counts once.
    pub delivered: Option<Duration>,
    /// A later message got there first.
    pub overtaken: bool,
}

impl Sample {
    pub fn latency(&self) -> Option<Duration> {
        Some(self.delivered? - self.sent)
    }

    /// One that never came is late too.
    pub fn is_late(&self, deadline: Duration) -> bool {
        self.latency().is_none_or(|latency| latency > deadline)
    }
}

/// One direction of one row.
#[derive(Clone, Debug, Default)]
pub struct Track {
    /// Every message by its number, those of the warm-up and the tail included.
    pub samples: Vec<Sample>,
    /// The numbers of the measured messages.
    pub measured: Range<usize>,
    /// The highest number that has arrived.
    pub newest: Option<usize>,
    /// The rest covers the measured time only.
    pub ip_bytes: u64,
    pub resent: u64,
    pub drops: Vec<Duration>,
}

impl Track {
    pub fn measured(&self) -> &[Sample] {
        let start = self.measured.start.min(self.samples.len());
        let end = self.measured.end.min(self.samples.len());
        &self.samples[start..end]
    }

    /// Notes an arrival. Returns the latency if the message is new.
    pub fn deliver(&mut self, number: usize, at: Duration) -> Option<Duration> {
        let sample = self.samples.get_mut(number).filter(|sample| sample.delivered.is_none())?;
        sample.delivered = Some(at);
        sample.overtaken = self.newest > Some(number);
        self.newest = self.newest.max(Some(number));
        sample.latency()
    }
}

/// One row in one run.
#[derive(Clone, Debug)]
pub struct Record {
    pub row: Row,
    /// Which run this is, from 0.
    pub run: usize,
    /// The link's share of loss in this run, which a sweep varies.
    pub loss: f64,
    /// The measured time.
    pub window: Range<Duration>,
    /// Up, then down.
    pub tracks: [Track; 2],
    /// Why the connection ended early, if it did.
    pub ended: Option<DisconnectReason>,
}
