//! One direction of modelled TCP, with no I/O and no clock. No byte is ever dropped; it is held up instead.
//!
//! The bytes stay in one buffer. What crosses the two [`LinkQueue`]s is only bookkeeping: segments that name a stretch
//! of the stream, and acks. Bytes can be read once every segment before them has arrived, which is the head-of-line
//! blocking that makes TCP late. `docs/link.md` compares the result with the Linux kernel.

mod sender;
mod window;

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use super::{Conditions, Fate, LinkQueue, LinkSpec};
use crate::sys::earliest;
use sender::{MAX_SEGMENT, Segment, Sender};

/// IP and TCP headers, with the timestamp option.
const HEADERS: usize = 52;
/// What an ack grows by when it reports a gap.
const SACK_OPTION: usize = 12;

/// A game talks both ways, and every packet carries an ack. So a lost ack is made good about this much later.
const ACK_REPEAT: Duration = Duration::from_millis(30);

/// One packet that modelled TCP put on the link.
#[derive(Clone, Copy, Debug)]
pub struct Transmission {
    pub at: Instant,
    /// Where its data starts in the stream.
    pub offset: u64,
    /// Bytes of data. A bare ack has none, and travels against the stream.
    pub len: usize,
    pub ip_bytes: usize,
    pub resent: bool,
    pub fate: Fate,
}

/// It holds whatever is written, so the caller caps it: stop writing while [`Self::pending_bytes`] is large.
#[derive(Debug)]
pub struct StreamModel {
    /// Written and not yet read.
    buffer: VecDeque<u8>,
    sender: Sender,
    segments: LinkQueue<Segment>,
    /// An ack is the number of segments that had arrived when it left, so a later one makes up for a lost one.
    acks: LinkQueue<u64>,
    arrivals: u64,
    repeat_ack_at: Option<Instant>,
    /// The latest arrivals, which the sender has not heard of yet.
    unreported: VecDeque<Segment>,
    /// The stream has arrived up to here without a gap.
    in_order: u64,
    /// The start and end of each segment that waits behind a gap.
    behind_gap: BTreeMap<u64, u64>,
    /// The time of the latest step, which never goes back.
    clock: Option<Instant>,
    record: Option<Vec<Transmission>>,
}

impl StreamModel {
    pub fn new(spec: LinkSpec, seed: u64) -> Self {
        Self::under(&spec.into(), &spec.into(), seed)
    }

    /// The data goes one way, and its acks the other.
    pub(crate) fn under(data: &Conditions, acks: &Conditions, seed: u64) -> Self {
        Self {
            buffer: VecDeque::new(),
            sender: Sender::new(data.spec.delay + acks.spec.delay),
            segments: LinkQueue::under(data, seed),
            acks: LinkQueue::under(acks, !seed),
            arrivals: 0,
            repeat_ack_at: None,
            unreported: VecDeque::new(),
            in_order: 0,
            behind_gap: BTreeMap::new(),
            clock: None,
            record: None,
        }
    }

    /// Models a sender without `TCP_NODELAY`: a small write waits until the small one before it is acknowledged.
    pub fn with_nagle(mut self, nagle: bool) -> Self {
        self.set_nagle(nagle);
        self
    }

    pub fn set_nagle(&mut self, nagle: bool) {
        self.sender.nagle = nagle;
    }

    /// Keeps a record of every packet until [`Self::take_transmissions`] collects it.
    pub fn recording(mut self) -> Self {
        self.record = Some(Vec::new());
        self
    }

    pub fn take_transmissions(&mut self) -> impl Iterator<Item = Transmission> {
        self.record.iter_mut().flat_map(|record| record.drain(..))
    }

    pub fn set_spec(&mut self, spec: LinkSpec) {
        self.segments.set_spec(spec);
        self.acks.set_spec(spec);
    }

    pub(crate) fn set_conditions(&mut self, data: &Conditions, acks: &Conditions) {
        self.segments.set_conditions(data);
        self.acks.set_conditions(acks);
    }

    /// Bytes that the window has not let onto the link yet.
    pub(crate) fn unsent_bytes(&self) -> usize {
        (self.sender.written - self.sender.sent) as usize
    }

    pub fn write(&mut self, now: Instant, bytes: &[u8]) {
        self.catch_up(now);
        self.buffer.extend(bytes);
        self.sender.written += bytes.len() as u64;
        self.step(now);
    }

    /// Appends the bytes that have arrived by `now`, in order.
    pub fn read(&mut self, now: Instant, out: &mut Vec<u8>) {
        self.catch_up(now);
        let readable = self.readable();
        let (front, back) = self.buffer.as_slices();
        out.extend_from_slice(&front[..readable.min(front.len())]);
        out.extend_from_slice(&back[..readable.saturating_sub(front.len())]);
        self.buffer.drain(..readable);
    }

    /// Bytes written and not yet read.
    pub fn pending_bytes(&self) -> usize {
        self.buffer.len()
    }

    /// When to call [`Self::read`] next. That may bring no bytes: an ack or a timer may be all that was due.
    pub fn next_deadline(&self) -> Option<Instant> {
        if self.readable() > 0 { self.clock } else { self.next_step() }
    }

    fn readable(&self) -> usize {
        let still_to_arrive = (self.sender.written - self.in_order) as usize;
        self.buffer.len() - still_to_arrive
    }

    fn next_step(&self) -> Option<Instant> {
        earliest([
            self.segments.next_deadline(),
            self.acks.next_deadline(),
            self.repeat_ack_at,
            self.sender.next_deadline(),
        ])
    }

    /// Each step runs at its own time, so the outcome does not depend on how often the caller looks.
    fn catch_up(&mut self, now: Instant) {
        while let Some(at) = self.next_step().filter(|&at| at <= now) {
            self.step(at);
        }
    }

    fn step(&mut self, at: Instant) {
        let now = self.clock.map_or(at, |clock| clock.max(at));
        self.clock = Some(now);
        while let Some(segment) = self.segments.pop(now) {
            self.arrive(now, segment);
        }
        if self.repeat_ack_at.is_some_and(|at| at <= now) {
            self.send_ack(now, HEADERS);
        }
        while let Some(arrivals) = self.acks.pop(now) {
            let arrived_since = (self.arrivals - arrivals) as usize;
            let news = self.unreported.len().saturating_sub(arrived_since);
            for segment in self.unreported.drain(..news) {
                self.sender.acknowledge(now, &segment);
            }
        }
        self.sender.run_timers(now);
        while let Some(segment) = self.sender.next_segment(now) {
            let offset = segment.bytes.start;
            let len = segment.data_bytes() as usize;
            let ip_bytes = HEADERS + len;
            let resent = segment.resent;
            let fate = self.segments.push(now, ip_bytes, segment);
            self.note(Transmission { at: now, offset, len, ip_bytes, resent, fate });
        }
    }

    fn arrive(&mut self, now: Instant, segment: Segment) {
        let expected = segment.bytes.start == self.in_order && self.behind_gap.is_empty();
        let full = segment.data_bytes() == MAX_SEGMENT;
        if segment.bytes.start >= self.in_order {
            self.behind_gap.insert(segment.bytes.start, segment.bytes.end);
        }
        while let Some(end) = self.behind_gap.remove(&self.in_order) {
            self.in_order = end;
        }
        self.unreported.push_back(segment);
        self.arrivals += 1;
        let ip_bytes = HEADERS + if self.behind_gap.is_empty() { 0 } else { SACK_OPTION };
        let fate = self.send_ack(now, ip_bytes);
        // In a game the other acks ride on data that goes the other way, and cost nothing.
        if !expected || (full && self.arrivals.is_multiple_of(2)) {
            self.note(Transmission { at: now, offset: self.in_order, len: 0, ip_bytes, resent: false, fate });
        }
    }

    fn send_ack(&mut self, now: Instant, ip_bytes: usize) -> Fate {
        let fate = self.acks.push(now, ip_bytes, self.arrivals);
        // With the cable pulled, repeating would only keep the caller awake.
        let is_worth_repeating = fate != Fate::Queued && self.acks.spec().loss < 1.0;
        self.repeat_ack_at = if is_worth_repeating { Some(now + ACK_REPEAT) } else { None };
        fate
    }

    fn note(&mut self, transmission: Transmission) {
        if let Some(record) = &mut self.record {
            record.push(transmission);
        }
    }
}
