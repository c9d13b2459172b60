//! What became of each recent packet, on this end's clock. The screen replays it slowly.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::protocol::{MAX_HELD, Report};
use crate::transport::udp::Repaired;

#[derive(Clone, Debug)]
pub struct PacketStory {
    pub number: u64,
    pub sent_at: Instant,
    pub messages: Range<u64>,
    /// Its messages from this number on are on their first trip.
    pub first_new: u64,
    pub purpose: Purpose,
    /// The earlier messages that it has repeats or sums of.
    pub repaired: Option<Repaired>,
    /// What the sender concluded from the acks, and when. It may be wrong: acks get lost too.
    pub verdict: Option<(Instant, Verdict)>,
    /// What really happened, by the receiver's report.
    pub arrival: Option<Arrival>,
}

impl PacketStory {
    pub fn has_sums(&self) -> bool {
        self.repaired.as_ref().is_some_and(|repaired| repaired.sums > 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// New messages, or just an ack.
    Ordinary,
    Resend,
    /// With resending off, the receiver is told to stop waiting for a lost message.
    GiveUp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Acked,
    Lost,
}

#[derive(Clone, Debug)]
pub struct Arrival {
    pub at: Instant,
    /// The first and last of the messages that it released.
    pub delivered: Option<(u64, u64)>,
    pub waiting_for: u64,
    pub held: Vec<u64>,
    pub rebuilt: Vec<u64>,
}

pub struct History {
    /// Oldest first, with no number missing.
    pub packets: VecDeque<PacketStory>,
    /// The newest packet that is known to have arrived. An older one with no report was lost.
    pub newest_arrived: u64,
    capacity: usize,
    /// From the quickest round trip so far.
    clock: Option<ClockMatch>,
}

/// One moment on both ends' clocks: the middle of a round trip.
#[derive(Clone, Copy)]
struct ClockMatch {
    round_trip: Duration,
    ours: Instant,
    theirs_us: u64,
}

impl ClockMatch {
    fn on_our_clock(self, at_us: u64) -> Option<Instant> {
        let apart = Duration::from_micros(at_us.abs_diff(self.theirs_us));
        if at_us >= self.theirs_us { self.ours.checked_add(apart) } else { self.ours.checked_sub(apart) }
    }
}

impl Arrival {
    fn new(report: &Report, at: Instant) -> Self {
        let first = report.delivered.first().copied();
        let last = report.delivered.last().copied();
        let held = report.held.iter().copied().take(MAX_HELD).collect();
        let mut rebuilt: Vec<u64> = report.rebuilt.iter().copied().take(MAX_HELD).collect();
        rebuilt.sort_unstable();
        Self { at, delivered: first.zip(last), waiting_for: report.waiting_for, held, rebuilt }
    }
}

impl History {
    pub fn new(capacity: usize) -> Self {
        Self { packets: VecDeque::new(), newest_arrived: 0, capacity, clock: None }
    }

    pub fn push(&mut self, packet: PacketStory) {
        if self.packets.len() == self.capacity {
            self.packets.pop_front();
        }
        self.packets.push_back(packet);
    }

    pub fn get_mut(&mut self, number: u64) -> Option<&mut PacketStory> {
        let index = number.checked_sub(self.packets.front()?.number)?;
        self.packets.get_mut(index.try_into().ok()?)
    }

    /// Files a report that came `now`, and returns when its packet arrived.
    ///
    /// Two machines' clocks never agree. But the server read its clock about halfway through the round trip, and the
    /// quickest round trip leaves the least room for error.
    pub fn on_report(&mut self, report: &Report, now: Instant) -> Option<Instant> {
        let sent_at = self.get_mut(report.packet)?.sent_at;
        let round_trip = now - sent_at;
        if self.clock.is_none_or(|quickest| round_trip <= quickest.round_trip) {
            self.clock = Some(ClockMatch { round_trip, ours: sent_at + round_trip / 2, theirs_us: report.at_us });
        }
        let at = self.clock?.on_our_clock(report.at_us)?;
        let at = at.clamp(sent_at, now);
        self.get_mut(report.packet)?.arrival = Some(Arrival::new(report, at));
        self.newest_arrived = self.newest_arrived.max(report.packet);
        Some(at)
    }

    /// The packets that had left by `time`, newest first.
    pub fn sent_by(&self, time: Instant) -> impl Iterator<Item = &PacketStory> {
        let count = self.packets.partition_point(|packet| packet.sent_at <= time);
        self.packets.range(..count).rev()
    }
}
