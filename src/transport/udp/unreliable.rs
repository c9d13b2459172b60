//! Messages that are sent once: `Unreliable` and `Newest`.
//!
//! Nothing here waits. A long message is delivered when its last fragment comes, and if one never does, the rest are
//! thrown away when their place is needed.

use std::ops::Range;

use super::chunk::Chunk;
use super::header::widen;
use super::layout::{MAX_BODY, MAX_CHUNK, MAX_DATAGRAM};
use super::queue::ChunkQueue;
use crate::transport::{Delivery, MAX_MESSAGE};

/// How many long messages may be half received at once.
const MAX_PARTIAL: usize = 3;
const MAX_FRAGMENTS: usize = MAX_MESSAGE.div_ceil(MAX_CHUNK);
/// No more packets than this can hold half of all 16-bit message numbers.
const PACKETS_TO_WRAP: u64 = 128;
const HALF_OF_ALL_NUMBERS: u64 = 1 << 15;

/// Each of the two deliveries numbers its messages by itself, from 1.
fn lane(delivery: Delivery) -> usize {
    usize::from(delivery == Delivery::Newest)
}

#[derive(Debug, Default)]
pub struct UnreliableChannel {
    pub sender: UnreliableSender,
    pub receiver: UnreliableReceiver,
}

#[derive(Debug, Default)]
pub struct UnreliableSender {
    queue: ChunkQueue,
    last_number: [u16; 2],
}

impl UnreliableSender {
    pub fn push(&mut self, delivery: Delivery, message: &[u8]) {
        let number = &mut self.last_number[lane(delivery)];
        *number = number.wrapping_add(1);
        self.queue.push(delivery, *number, message);
    }

    /// Moves as many chunks as fit into a packet's `body`.
    pub fn fill(&mut self, body: &mut Vec<u8>) {
        while let Some(place) = self.queue.chunk_at(self.queue.front()) {
            let bytes = self.queue.bytes(place.clone());
            if body.len() + bytes.len() > MAX_BODY {
                break;
            }
            body.extend_from_slice(bytes);
            self.queue.discard_to(place.end);
        }
    }

    #[inline]
    pub fn queued_bytes(&self) -> usize {
        self.queue.len()
    }

    pub fn shrink(&mut self) {
        self.queue.shrink();
    }
}

/// The fragments of one message, in the order they came. It takes no more memory than has really arrived.
#[derive(Debug, Default)]
struct Partial {
    /// The lane and number of the message, or `None` while this place is free.
    message: Option<(usize, u64)>,
    fragments: Vec<(u16, Range<usize>)>,
    bytes: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct UnreliableReceiver {
    highest_seen: [u64; 2],
    /// The newest packet that had a chunk of each lane.
    newest_packet: [u64; 2],
    newest_delivered: u64,
    /// The most recently begun comes last.
    partials: [Partial; MAX_PARTIAL],
}

impl UnreliableReceiver {
    /// Duplicates never get this far: a packet that was seen before is dropped whole.
    pub fn receive(&mut self, chunk: Chunk<'_>, packet: u64, deliver: &mut impl FnMut(&[u8])) {
        let lane = lane(chunk.delivery);
        // After a long gap the nearest full number may lie behind us. The packet's own number says that it cannot.
        let is_after_gap = packet > self.newest_packet[lane] + PACKETS_TO_WRAP;
        let near = self.highest_seen[lane] + if is_after_gap { HALF_OF_ALL_NUMBERS } else { 0 };
        let Some(number) = widen(chunk.number, near) else { return };
        self.newest_packet[lane] = self.newest_packet[lane].max(packet);
        self.highest_seen[lane] = self.highest_seen[lane].max(number);
        if chunk.delivery == Delivery::Newest && number <= self.newest_delivered {
            return;
        }
        let is_delivered = if chunk.count == 1 {
            deliver(chunk.bytes);
            true
        } else {
            self.partial_for((lane, number)).add(chunk, deliver)
        };
        if is_delivered && chunk.delivery == Delivery::Newest {
            self.newest_delivered = number;
        }
    }

    fn partial_for(&mut self, message: (usize, u64)) -> &mut Partial {
        let find = |wanted| self.partials.iter().rposition(|partial| partial.message == wanted);
        if let Some(index) = find(Some(message)) {
            return &mut self.partials[index];
        }
        let free_or_oldest = find(None).unwrap_or(0);
        self.partials[free_or_oldest..].rotate_left(1);
        let [.., partial] = &mut self.partials;
        partial.reset(Some(message));
        partial
    }
}

impl Partial {
    /// Returns whether this fragment completed the message.
    fn add(&mut self, chunk: Chunk<'_>, deliver: &mut impl FnMut(&[u8])) -> bool {
        let place = self.bytes.len()..self.bytes.len() + chunk.bytes.len();
        if place.end > MAX_MESSAGE || usize::from(chunk.count) > MAX_FRAGMENTS {
            return false;
        }
        self.bytes.extend_from_slice(chunk.bytes);
        self.fragments.push((chunk.index, place));
        if self.fragments.len() < usize::from(chunk.count) {
            return false;
        }
        if !self.fragments.is_sorted_by_key(|(index, _)| *index) {
            self.fragments.sort_unstable_by_key(|(index, _)| *index);
            let in_order: Vec<_> = self.fragments.iter().map(|(_, place)| &self.bytes[place.clone()]).collect();
            self.bytes = in_order.concat();
        }
        let is_whole = self.fragments.iter().map(|(index, _)| *index).eq(0..chunk.count);
        if is_whole {
            deliver(&self.bytes);
        }
        self.reset(None);
        is_whole
    }

    fn reset(&mut self, message: Option<(usize, u64)>) {
        self.message = message;
        self.fragments.clear();
        self.bytes.clear();
        self.bytes.shrink_to(16 * MAX_DATAGRAM);
    }
}
