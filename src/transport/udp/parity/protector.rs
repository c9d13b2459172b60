//! The sending end of parity: remember what recent packets carried, and add repairs for them to later ones.
//!
//! Each packet earns a few sums, which the next one carries. Where plain repeats would be fewer bytes, as when one
//! message is far longer than the others, those go instead.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::field;
use super::protection::Protection;
use super::weight::{REACH, weight};
use crate::transport::udp::chunk::{MAX_SUMS, Repair};
use crate::transport::udp::layout::{MAX_BODY_AND_REPAIRS, REPAIR_HEADER};

/// Packets that leave together tend to be lost together.
const SPACING: Duration = Duration::from_millis(3);
const FEW_REPAIRS: u8 = 4;

/// What one packet's repairs are for, for chapter 5's picture.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Repaired {
    /// From the first reliable chunk that they cover to the last.
    pub chunks: Range<u64>,
    /// 0 for plain repeats.
    pub sums: usize,
}

#[derive(Debug)]
struct Protected {
    packet: u64,
    chunks: Range<u64>,
    symbol: Vec<u8>,
    sent_at: Instant,
    /// How many packets have had a repair for it.
    repairs: u8,
}

/// What went into a packet.
struct Written {
    /// Which of the recent packets it is for.
    covered: Vec<usize>,
    sums: usize,
    /// How many more sums or repeats were wanted than there was room for.
    left_out: usize,
}

#[derive(Debug, Default)]
pub struct Protector {
    /// Oldest first.
    recent: VecDeque<Protected>,
    /// Sums that have been earned and not sent.
    credit: usize,
    /// Sums that did not fit in the last packet, and get one of their own.
    overflow: usize,
    last_repair: Option<Instant>,
}

impl Protector {
    /// `run` is the packet's reliable chunks, as on the wire.
    pub fn remember(&mut self, packet: u64, chunks: Range<u64>, run: &[u8], sums: u8, now: Instant) {
        let symbol = [&(chunks.start as u16).to_be_bytes(), run].concat();
        // Credit for packets that have all been settled is void.
        let unspent = if self.recent.is_empty() { 0 } else { self.credit };
        self.recent.push_back(Protected { packet, chunks, symbol, sent_at: now, repairs: 0 });
        self.credit = (unspent + usize::from(sums)).min(MAX_SUMS);
    }

    pub fn forget(&mut self, packet: u64) {
        self.recent.retain(|protected| protected.packet != packet);
    }

    pub fn forget_delivered(&mut self, delivered: u64) {
        self.recent.retain(|protected| protected.chunks.end > delivered);
    }

    pub fn owes_repairs(&self, protection: Protection) -> bool {
        self.recent.iter().any(|protected| protected.repairs < protection.repeats)
    }

    pub fn is_empty(&self) -> bool {
        self.recent.is_empty() && self.overflow == 0
    }

    pub fn has_overflow(&self) -> bool {
        self.overflow > 0
    }

    /// Appends repairs to the `body` of packet number `carrier`, which `has_reliable` chunks of its own or not.
    pub fn write_repairs(
        &mut self,
        body: &mut Vec<u8>,
        carrier: u64,
        protection: Protection,
        has_reliable: bool,
        now: Instant,
    ) -> Option<Repaired> {
        self.recent.retain(|protected| carrier - protected.packet <= REACH);
        let is_overflow = self.has_overflow();
        let ripe = self.recent.partition_point(|protected| protected.sent_at + SPACING <= now);
        let wanted = self.take_credit(ripe, protection, has_reliable, now);

        // What overflowed is part of the same round of repairs, which has been counted.
        let enough = protection.repeats + u8::from(is_overflow);
        let owed = Vec::from_iter((0..ripe).filter(|&index| self.recent[index].repairs < enough));
        let length_of = |index: &usize| self.recent[*index].symbol.len();
        let sum_length = owed.iter().map(length_of).max()?;
        // The others cost nothing to add, so long as they are no longer.
        let covered = Vec::from_iter((0..ripe).filter(|index| length_of(index) <= sum_length));
        let count = wanted.min(covered.len());

        let bytes_of_repeats: usize = owed.iter().map(|index| REPAIR_HEADER + length_of(index)).sum();
        let bytes_of_sums = REPAIR_HEADER + count * sum_length;
        let written = if protection.sums == 0 || bytes_of_repeats < bytes_of_sums {
            self.write_repeats(body, carrier, owed, count)
        } else {
            self.write_sums(body, carrier, covered, count)
        };
        self.overflow = if is_overflow { 0 } else { written.left_out };
        self.count_repairs(written, now)
    }

    /// Appends a copy of each of the `owed` that fits, those with the fewest repairs first.
    fn write_repeats(&self, body: &mut Vec<u8>, carrier: u64, mut owed: Vec<usize>, count: usize) -> Written {
        let wanted = count.min(owed.len());
        owed.sort_by_key(|&index| self.recent[index].repairs);
        let mut covered = Vec::new();
        for index in owed.into_iter().take(MAX_SUMS) {
            if self.write(body, carrier, &[index], 1) {
                covered.push(index);
            }
        }
        Written { left_out: wanted.saturating_sub(covered.len()), covered, sums: 0 }
    }

    /// Appends `count` sums, or as many as fit.
    fn write_sums(&self, body: &mut Vec<u8>, carrier: u64, covered: Vec<usize>, count: usize) -> Written {
        for sums in (1..=count).rev() {
            if self.write(body, carrier, &covered, sums) {
                return Written { covered, sums, left_out: count - sums };
            }
        }
        Written { covered: Vec::new(), sums: 0, left_out: count }
    }

    fn count_repairs(&mut self, written: Written, now: Instant) -> Option<Repaired> {
        let first = written.covered.iter().map(|&index| self.recent[index].chunks.start).min()?;
        let end = written.covered.iter().map(|&index| self.recent[index].chunks.end).max()?;
        for index in written.covered {
            self.recent[index].repairs += 1;
        }
        self.last_repair = Some(now);
        Some(Repaired { chunks: first..end, sums: written.sums })
    }

    /// How many sums this packet should have. The first `ripe` of the recent packets are old enough for one.
    fn take_credit(&mut self, ripe: usize, protection: Protection, has_reliable: bool, now: Instant) -> usize {
        if self.has_overflow() {
            return std::mem::take(&mut self.overflow);
        }
        let wanted = match self.last_repair {
            _ if ripe == 0 => 0,
            _ if has_reliable && self.credit == 0 => 0,
            _ if has_reliable => (self.credit + self.overdue(protection.round_trip)).min(MAX_SUMS),
            Some(last) if now < last + SPACING => 0,
            // An ack, a snapshot or a lull is one more chance. It gets a sum for each packet that has had none.
            _ => {
                let unrepaired = self.recent.range(..ripe).filter(|protected| protected.repairs == 0).count();
                unrepaired.min(protection.sums.into()).max(1)
            }
        };
        self.credit = self.credit.saturating_sub(wanted);
        wanted
    }

    /// How many packets should have been acked by the time that the latest left, and have had few repairs.
    ///
    /// On a short link that is how a burst shows while it lasts, in time for a sum more to help.
    fn overdue(&self, round_trip: Duration) -> usize {
        let Some(latest) = self.recent.back() else { return 0 };
        let late = self.recent.iter().filter(|protected| protected.sent_at + round_trip < latest.sent_at);
        late.filter(|protected| protected.repairs <= FEW_REPAIRS).count()
    }

    /// Appends one repair, with `count` sums of those `covered`. Returns whether there was room.
    fn write(&self, body: &mut Vec<u8>, carrier: u64, covered: &[usize], count: usize) -> bool {
        let terms = || covered.iter().map(|&index| &self.recent[index]);
        let sum_length = terms().map(|term| term.symbol.len()).max().unwrap_or(0);
        if body.len() + REPAIR_HEADER + count * sum_length > MAX_BODY_AND_REPAIRS {
            return false;
        }
        let covers = terms().map(|term| 1 << (carrier - term.packet - 1)).sum();
        let mut sums = vec![0; count * sum_length];
        for (index, sum) in sums.chunks_mut(sum_length).enumerate() {
            for term in terms() {
                let weight = weight(carrier, index, covers, term.packet);
                field::add_scaled(sum, weight, &term.symbol);
            }
        }
        Repair { covers, sum_length, sums: &sums }.write(body);
        true
    }
}
