//! The sending half of modelled TCP: what to send next, and when to decide that a segment was lost.
//!
//! It follows Linux. A segment is lost once a later one is acknowledged and a little more time has passed (RACK).
//! If no ack comes, one segment is sent as a probe after two round trips, and after that a timeout doubles.
//! A timeout is taken back if the next ack shows that the link was only slow (F-RTO).

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use super::window::Window;
use crate::sys::earliest;

/// The most data in one segment, on a link with 1,500-byte packets.
pub const MAX_SEGMENT: u64 = 1448;
const MIN_TIMEOUT: Duration = Duration::from_millis(200);
const MAX_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_DOUBLINGS: u32 = 10;
/// What a probe waits beyond its two round trips.
const PROBE_SLACK: Duration = Duration::from_millis(2);
/// A segment that was overtaken by one sent this many later is not just out of order.
const PLAINLY_OVERTAKEN: u64 = 3;
/// The smoothed round trip moves one part in this many towards each sample.
const SMOOTHING: u32 = 8;

/// A stretch of the stream on its way, and which transmission this is. Resending it takes a new `serial`.
#[derive(Clone, Debug)]
pub struct Segment {
    pub serial: u64,
    pub bytes: Range<u64>,
    pub sent_at: Instant,
    pub resent: bool,
}

impl Segment {
    pub fn data_bytes(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

/// A stretch of the stream that no ack has named yet.
#[derive(Debug)]
struct Unacked {
    latest_serial: u64,
    end: u64,
}

/// A transmission that is known to have arrived, and how long its ack took. A later one is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Acked {
    serial: u64,
    took: Duration,
}

/// A wait for an ack.
#[derive(Clone, Copy, Debug)]
struct Silence {
    since: Instant,
    /// How many waits in a row before this one were in vain.
    waits: u32,
}

/// How things stood before a timeout.
#[derive(Debug)]
struct Undo {
    flight: BTreeMap<u64, Segment>,
    window: Window,
    recovering_until: Option<u64>,
}

#[derive(Debug)]
pub struct Sender {
    pub nagle: bool,
    /// Stream positions: the end of what the program has written, and of what has been sent at least once.
    pub written: u64,
    pub sent: u64,
    next_serial: u64,
    /// Segments thought to be in flight, by serial.
    flight: BTreeMap<u64, Segment>,
    /// By where each starts.
    unacked: BTreeMap<u64, Unacked>,
    /// The starts of the segments to send again.
    lost: BTreeSet<u64>,
    newest_acked: Option<Acked>,
    round_trip: Duration,
    window: Window,
    window_was_full_at: Option<Instant>,
    /// The window is cut once for all the losses before this stream position.
    recovering_until: Option<u64>,
    /// The first resend of a recovery, and a probe, go out even if the window is full.
    may_exceed_window: bool,
    silence: Option<Silence>,
    undo: Option<Undo>,
}

impl Sender {
    pub fn new(round_trip: Duration) -> Self {
        Self {
            nagle: false,
            written: 0,
            sent: 0,
            next_serial: 0,
            flight: BTreeMap::new(),
            unacked: BTreeMap::new(),
            lost: BTreeSet::new(),
            newest_acked: None,
            round_trip,
            window: Window::new(),
            window_was_full_at: None,
            recovering_until: None,
            may_exceed_window: false,
            silence: None,
            undo: None,
        }
    }

    /// The next segment that may leave now: a lost one first, or else everything that waits, merged into one.
    pub fn next_segment(&mut self, now: Instant) -> Option<Segment> {
        let forced = std::mem::take(&mut self.may_exceed_window);
        if self.flight.len() >= self.window.segments() && !forced {
            self.window_was_full_at = Some(now);
            return None;
        }
        let (bytes, resent) = match self.lost.pop_first() {
            Some(start) => (start..self.unacked[&start].end, true),
            None => (self.new_bytes(forced)?, false),
        };
        let segment = Segment { serial: self.next_serial, bytes, sent_at: now, resent };
        self.next_serial += 1;
        self.unacked.insert(segment.bytes.start, Unacked { latest_serial: segment.serial, end: segment.bytes.end });
        self.flight.insert(segment.serial, segment.clone());
        if self.silence.is_none() {
            self.silence = Some(Silence { since: now, waits: 0 });
        }
        Some(segment)
    }

    fn new_bytes(&mut self, forced: bool) -> Option<Range<u64>> {
        let length = (self.written - self.sent).min(MAX_SEGMENT);
        if length == 0 {
            return None;
        }
        if self.nagle && !forced && length < MAX_SEGMENT && self.last_unacked_is_small() {
            return None;
        }
        let start = self.sent;
        self.sent += length;
        Some(start..self.sent)
    }

    fn last_unacked_is_small(&self) -> bool {
        self.unacked.last_key_value().is_some_and(|(start, unacked)| unacked.end - start < MAX_SEGMENT)
    }

    /// An ack says that `segment` arrived.
    pub fn acknowledge(&mut self, now: Instant, segment: &Segment) {
        // Only the first ack after a timeout can take it back.
        let undo = self.undo.take();
        if let Some(undo) = undo
            && undo.flight.contains_key(&segment.serial)
        {
            self.take_back_timeout(undo);
        }
        let Some(unacked) = self.unacked.remove(&segment.bytes.start) else { return };
        self.flight.remove(&unacked.latest_serial);
        self.lost.remove(&segment.bytes.start);
        let took = now - segment.sent_at;
        self.round_trip = (self.round_trip * (SMOOTHING - 1) + took) / SMOOTHING;
        self.newest_acked = self.newest_acked.max(Some(Acked { serial: segment.serial, took }));
        self.silence = if self.unacked.is_empty() { None } else { Some(Silence { since: now, waits: 0 }) };

        let first_unacked = self.unacked.first_key_value().map_or(self.sent, |(&start, _)| start);
        if self.recovering_until.is_some_and(|until| first_unacked >= until) {
            self.recovering_until = None;
        }
        let has_room_to_spare = self.window_was_full_at.is_none_or(|at| now - at > 2 * self.round_trip);
        if has_room_to_spare {
            self.window.rest();
        } else if self.recovering_until.is_none() || self.window.is_collapsed() {
            self.window.grow(now, self.round_trip);
        }
    }

    fn take_back_timeout(&mut self, undo: Undo) {
        for (serial, segment) in undo.flight {
            let was_not_resent = self.lost.remove(&segment.bytes.start);
            if was_not_resent {
                self.flight.insert(serial, segment);
            }
        }
        self.window = undo.window;
        self.recovering_until = undo.recovering_until;
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        earliest([self.overtaken_deadline(), self.silence_deadline()])
    }

    pub fn run_timers(&mut self, now: Instant) {
        while self.overtaken_deadline().is_some_and(|at| at <= now) {
            if let Some((_, oldest)) = self.flight.pop_first() {
                self.lost.insert(oldest.bytes.start);
            }
            self.begin_recovery();
        }
        if self.silence_deadline().is_none_or(|at| at > now) {
            return;
        }
        if self.probes_next() {
            self.prepare_probe();
        } else {
            self.time_out();
        }
        self.may_exceed_window = true;
        if let Some(silence) = &mut self.silence {
            silence.since = now;
            silence.waits += 1;
        }
    }

    /// A probe is new data if there is any, and otherwise the newest segment again.
    fn prepare_probe(&mut self) {
        if self.written > self.sent {
            return;
        }
        if let Some((_, newest)) = self.flight.pop_last() {
            self.lost.insert(newest.bytes.start);
        }
    }

    fn time_out(&mut self) {
        if self.undo.is_none() {
            self.undo = Some(Undo {
                flight: self.flight.clone(),
                window: self.window.clone(),
                recovering_until: self.recovering_until,
            });
        }
        for segment in self.flight.values() {
            self.lost.insert(segment.bytes.start);
        }
        self.flight.clear();
        self.begin_recovery();
        self.window.collapse();
    }

    fn begin_recovery(&mut self) {
        if self.recovering_until.is_none() {
            self.recovering_until = Some(self.sent);
            self.window.cut();
            self.may_exceed_window = true;
        }
    }

    /// When the oldest segment in flight counts as lost, given that a later one has been acknowledged.
    fn overtaken_deadline(&self) -> Option<Instant> {
        let (_, oldest) = self.flight.first_key_value()?;
        let acked = self.newest_acked.filter(|acked| acked.serial > oldest.serial)?;
        // It may only be out of order, so TCP waits a quarter of a round trip, unless the loss is already plain.
        let is_plain = self.recovering_until.is_some() || acked.serial - oldest.serial >= PLAINLY_OVERTAKEN;
        let grace = if is_plain { Duration::ZERO } else { self.round_trip / 4 };
        Some(oldest.sent_at + acked.took + grace)
    }

    fn probes_next(&self) -> bool {
        self.recovering_until.is_none() && self.silence.is_some_and(|silence| silence.waits == 0)
    }

    fn silence_deadline(&self) -> Option<Instant> {
        let Silence { since, waits } = self.silence?;
        let timeout = self.round_trip + MIN_TIMEOUT.max(self.round_trip / 2);
        // A lone segment's ack may only be delayed, so that one gets the whole timeout.
        let wait = if self.probes_next() && self.flight.len() > 1 {
            timeout.min(2 * self.round_trip + PROBE_SLACK)
        } else {
            let doublings = waits.saturating_sub(1).min(MAX_DOUBLINGS);
            timeout.saturating_mul(1 << doublings).min(MAX_TIMEOUT)
        };
        Some(since + wait)
    }
}
