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

/// A stretch of the stream on its way, and which transmission this is. Resending it takes a new `serial`.
#[derive(Clone, Debug)]
pub struct Segment {
    pub serial: u64,
    pub bytes: Range<u64>,
    pub sent_at: Instant,
    pub resent: bool,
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
    /// Each unacknowledged segment's latest serial and its end, by its start.
    unacked: BTreeMap<u64, (u64, u64)>,
    /// The starts of the segments to send again.
    lost: BTreeSet<u64>,
    /// The latest transmission known to have arrived, and how long its ack took.
    newest_acked: Option<(u64, Duration)>,
    round_trip: Duration,
    window: Window,
    window_was_full_at: Option<Instant>,
    /// The window is cut once for all the losses before this stream position.
    recovering_until: Option<u64>,
    /// The first resend of a recovery, and a probe, go out even if the window is full.
    may_exceed_window: bool,
    /// When the wait for an ack began, and how many such waits in a row have been in vain.
    silence: Option<(Instant, u32)>,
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
            Some(start) => (start..self.unacked[&start].1, true),
            None => (self.new_bytes(forced)?, false),
        };
        let segment = Segment { serial: self.next_serial, bytes, sent_at: now, resent };
        self.next_serial += 1;
        self.unacked.insert(segment.bytes.start, (segment.serial, segment.bytes.end));
        self.flight.insert(segment.serial, segment.clone());
        self.silence.get_or_insert((now, 0));
        Some(segment)
    }

    fn new_bytes(&mut self, forced: bool) -> Option<Range<u64>> {
        let length = (self.written - self.sent).min(MAX_SEGMENT);
        let small_one_unacked =
            || self.unacked.last_key_value().is_some_and(|(start, (_, end))| end - start < MAX_SEGMENT);
        if length == 0 || (self.nagle && !forced && length < MAX_SEGMENT && small_one_unacked()) {
            return None;
        }
        self.sent += length;
        Some(self.sent - length..self.sent)
    }

    /// An ack says that `segment` arrived.
    pub fn acknowledge(&mut self, now: Instant, segment: &Segment) {
        if let Some(undo) = self.undo.take().filter(|undo| undo.flight.contains_key(&segment.serial)) {
            self.take_back_timeout(undo);
        }
        let Some((latest_serial, _)) = self.unacked.remove(&segment.bytes.start) else { return };
        self.flight.remove(&latest_serial);
        self.lost.remove(&segment.bytes.start);
        let took = now - segment.sent_at;
        self.round_trip = (self.round_trip * 7 + took) / 8;
        self.newest_acked = self.newest_acked.max(Some((segment.serial, took)));
        self.silence = (!self.unacked.is_empty()).then_some((now, 0));

        let first_unacked = self.unacked.first_key_value().map_or(self.sent, |(&start, _)| start);
        self.recovering_until.take_if(|until| first_unacked >= *until);
        if self.window_was_full_at.is_none_or(|at| now - at > 2 * self.round_trip) {
            self.window.rest();
        } else if self.recovering_until.is_none() || self.window.segments() < 2 {
            self.window.grow(now, self.round_trip);
        }
    }

    fn take_back_timeout(&mut self, undo: Undo) {
        let not_resent = undo.flight.into_iter().filter(|(_, segment)| self.lost.remove(&segment.bytes.start));
        self.flight.extend(not_resent);
        self.window = undo.window;
        self.recovering_until = undo.recovering_until;
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        earliest([self.overtaken_deadline(), self.silence_deadline()])
    }

    pub fn run_timers(&mut self, now: Instant) {
        while self.overtaken_deadline().is_some_and(|at| at <= now) {
            self.lost.extend(self.flight.pop_first().map(|(_, oldest)| oldest.bytes.start));
            self.begin_recovery();
        }
        if self.silence_deadline().is_none_or(|at| at > now) {
            return;
        }
        if !self.probes_next() {
            self.undo.get_or_insert_with(|| Undo {
                flight: self.flight.clone(),
                window: self.window.clone(),
                recovering_until: self.recovering_until,
            });
            self.lost.extend(std::mem::take(&mut self.flight).into_values().map(|segment| segment.bytes.start));
            self.begin_recovery();
            self.window.collapse();
        } else if self.written == self.sent {
            self.lost.extend(self.flight.pop_last().map(|(_, newest)| newest.bytes.start));
        }
        self.may_exceed_window = true;
        self.silence = self.silence.map(|(_, waits)| (now, waits + 1));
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
        let (acked, took) = self.newest_acked.filter(|&(acked, _)| acked > oldest.serial)?;
        // It may only be out of order, so TCP waits a quarter of a round trip, unless the loss is already plain.
        let plain = self.recovering_until.is_some() || acked - oldest.serial >= 3;
        Some(oldest.sent_at + took + if plain { Duration::ZERO } else { self.round_trip / 4 })
    }

    fn probes_next(&self) -> bool {
        self.recovering_until.is_none() && self.silence.is_some_and(|(_, waits)| waits == 0)
    }

    fn silence_deadline(&self) -> Option<Instant> {
        let (since, waits) = self.silence?;
        let timeout = self.round_trip + MIN_TIMEOUT.max(self.round_trip / 2);
        let wait = match self.probes_next() {
            // A lone segment's ack may only be delayed, so that one gets the whole timeout.
            true if self.flight.len() > 1 => timeout.min(2 * self.round_trip + Duration::from_millis(2)),
            _ => timeout.saturating_mul(1 << waits.saturating_sub(1).min(10)).min(MAX_TIMEOUT),
        };
        Some(since + wait)
    }
}
