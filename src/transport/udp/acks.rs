//! Which packets arrived. Every packet has a new number, and reports on the last 33 that came the other way.
//!
//! So an ack is itself sent many times over and needs no ack of its own. A packet is never sent twice: what it carried
//! may be, in a new packet. That is why an ack always says which copy arrived, and times the round trip exactly.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::header::{Ack, widen};
use super::seen::Seen;

/// How long an ack waits for a ride on a packet that is going anyway. Longer than a tick at 30 Hz.
pub const ACK_DELAY: Duration = Duration::from_millis(50);
/// An ack goes at once after this many packets, before they slide out of its 32 bits.
const ACK_EVERY: u64 = 16;
/// A packet that this many later ones have overtaken is lost, not merely out of order.
const OVERTAKEN_BY: u64 = 3;
/// With more packets unanswered than this, a 16-bit number could soon mean either of two.
const MAX_OPEN: usize = 30_000;

/// The receiving half: what we have seen, and when we must say so.
#[derive(Debug)]
pub struct Received {
    seen: Seen,
    newest_at: Instant,
    /// The newest packet that an ack has reported.
    reported: u64,
    ack_due: Option<Instant>,
}

impl Received {
    pub fn new(now: Instant) -> Self {
        Self { seen: Seen::NONE, newest_at: now, reported: 0, ack_due: None }
    }

    /// Notes a packet and returns its full number, unless it is a duplicate or too old to tell.
    pub fn insert(&mut self, number: u16, now: Instant) -> Option<u64> {
        let number = widen(number, self.seen.newest())?;
        if !self.seen.is_new(number) {
            return None;
        }
        self.seen.insert(number);
        if number == self.seen.newest() {
            self.newest_at = now;
        }
        Some(number)
    }

    pub fn ack_by(&mut self, at: Instant) {
        self.ack_due = Some(self.ack_due.map_or(at, |due| due.min(at)));
    }

    /// When the ack that we owe must leave, in a packet of its own if need be.
    pub fn ack_due(&self) -> Option<Instant> {
        self.ack_due
    }

    pub fn is_ack_urgent(&self) -> bool {
        self.ack_due.is_some() && self.seen.newest() - self.reported >= ACK_EVERY
    }

    /// The ack for a packet that is leaving now.
    pub fn take_ack(&mut self, now: Instant) -> Ack {
        self.ack_due = None;
        self.reported = self.seen.newest();
        let delay = now - self.newest_at;
        let delay_ms = delay.as_millis().try_into().unwrap_or(u8::MAX);
        Ack { newest: self.reported as u16, bits: self.seen.ack_bits(), delay_ms }
    }
}

#[derive(Clone, Debug)]
pub struct SentPacket {
    pub number: u64,
    pub at: Instant,
    /// The reliable chunks that it carried.
    pub reliable: Range<u64>,
    /// Whether the congestion window was in real use when it left.
    pub window_in_use: bool,
    pub acked: bool,
}

/// The sending half: packets whose fate is still open, oldest first.
#[derive(Debug, Default)]
pub struct Sent {
    open: VecDeque<SentPacket>,
    last_number: u64,
    /// The newest packet known to have arrived, and when it left.
    newest_acked: Option<(u64, Instant)>,
}

impl Sent {
    pub fn next_number(&self) -> u64 {
        self.last_number + 1
    }

    pub fn push(&mut self, packet: SentPacket) {
        self.last_number = packet.number;
        self.open.push_back(packet);
    }

    pub fn is_exhausted(&self) -> bool {
        self.open.len() > MAX_OPEN
    }

    /// Calls `on_acked` for each packet that `ack` is the first to report. Returns the round trip, if it shows one.
    pub fn apply(&mut self, ack: Ack, now: Instant, mut on_acked: impl FnMut(&SentPacket)) -> Option<Duration> {
        let newest = widen(ack.newest, self.last_number)?;
        if newest > self.last_number {
            return None;
        }
        // Bit `n` is packet `newest - n`.
        let arrived = (u64::from(ack.bits) << 1) | 1;
        let oldest_reported = newest.saturating_sub(u32::BITS.into());
        let too_old = oldest_reported.saturating_sub(self.open.front()?.number);
        let reported = self.open.range_mut(too_old as usize..).take_while(|packet| packet.number <= newest);

        let mut round_trip = None;
        for packet in reported {
            let has_arrived = arrived & (1 << (newest - packet.number)) != 0;
            if packet.acked || !has_arrived {
                continue;
            }
            packet.acked = true;
            on_acked(packet);
            self.newest_acked = self.newest_acked.max(Some((packet.number, packet.at)));
            if packet.number == newest && ack.delay_ms < u8::MAX {
                let held_back = Duration::from_millis(ack.delay_ms.into());
                round_trip = Some((now - packet.at).saturating_sub(held_back));
            }
        }
        round_trip
    }

    /// Takes the oldest packet once its fate is settled: it is acked, or one sent well after it is.
    pub fn pop_settled(&mut self, round_trip: Duration) -> Option<SentPacket> {
        let (newest, newest_at) = self.newest_acked?;
        let oldest = self.open.front()?;
        let is_overtaken = oldest.number + OVERTAKEN_BY <= newest;
        let is_left_behind = oldest.at + round_trip / 8 < newest_at;
        if oldest.acked || is_overtaken || is_left_behind { self.open.pop_front() } else { None }
    }

    /// Takes every packet that is not acked, with no verdict on the link.
    pub fn abandon(&mut self) -> impl Iterator<Item = SentPacket> {
        self.open.drain(..).filter(|packet| !packet.acked)
    }

    pub fn shrink(&mut self) {
        self.open.shrink_to(4);
    }
}
