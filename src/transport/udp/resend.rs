//! The sending end of reliable delivery: keep each chunk until it is acked, and send it again if need be.
//!
//! A resend follows news of a loss, which takes a round trip to come. `parity/` is what makes that wait rare.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use super::acks::SentPacket;
use super::layout::MAX_BODY;
use super::queue::ChunkQueue;
use super::reorder::{WINDOW_BYTES, WINDOW_CHUNKS};
use crate::transport::Delivery;

/// A chunk that has been sent at least once.
#[derive(Debug)]
struct Tracked {
    place: Range<u64>,
    state: State,
    last_packet: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    InFlight,
    Lost,
    Acked,
}

impl Tracked {
    fn size(&self) -> usize {
        (self.place.end - self.place.start) as usize
    }
}

#[derive(Debug, Default)]
pub struct Resender {
    queue: ChunkQueue,
    /// From the oldest chunk that is not acked to the newest that was sent.
    tracked: VecDeque<Tracked>,
    /// The number of `tracked[0]`.
    pub oldest: u64,
    /// Where the chunks that were never sent begin.
    unsent: u64,
    /// Chunks to send again.
    again: BTreeSet<u64>,
    bytes_in_flight: usize,
    pub resent: u64,
    pub unacked_messages: u64,
}

impl Resender {
    #[inline]
    pub fn push(&mut self, message: &[u8]) {
        self.queue.push(Delivery::Reliable, 0, message);
        self.unacked_messages += 1;
    }

    /// Adds a run of consecutive chunks to the `body` of packet number `packet`, and returns their numbers.
    pub fn fill(&mut self, body: &mut Vec<u8>, packet: u64, window: usize) -> Range<u64> {
        let first = self.first_to_send();
        let mut number = first;
        while let Some(place) = self.sendable(number, window) {
            let bytes = self.queue.bytes(place.clone());
            if body.len() + bytes.len() > MAX_BODY {
                break;
            }
            body.extend_from_slice(bytes);
            if number == self.next_number() {
                self.bytes_in_flight += bytes.len();
                self.unsent = place.end;
                self.tracked.push_back(Tracked { place, state: State::InFlight, last_packet: packet });
            } else {
                self.again.remove(&number);
                self.put_in_flight(number);
                self.tracked[(number - self.oldest) as usize].last_packet = packet;
            }
            number += 1;
        }
        first..number
    }

    pub fn has_work(&self, window: usize) -> bool {
        self.sendable(self.first_to_send(), window).is_some()
    }

    /// What was lost goes before anything new.
    fn first_to_send(&self) -> u64 {
        self.again.first().copied().unwrap_or(self.next_number())
    }

    /// Where chunk `number` lies, if it needs sending and both the link and the receiver have room for it.
    #[inline]
    fn sendable(&self, number: u64, window: usize) -> Option<Range<u64>> {
        let link_has_room = self.bytes_in_flight < window;
        if let Some(chunk) = self.tracked.get((number - self.oldest) as usize) {
            let may_go = self.again.contains(&number) && (chunk.state == State::InFlight || link_has_room);
            return may_go.then(|| chunk.place.clone());
        }
        let place = self.queue.chunk_at(self.unsent)?;
        let receiver_has_room = number - self.oldest < WINDOW_CHUNKS && place.end - self.queue.front() <= WINDOW_BYTES;
        (link_has_room && receiver_has_room).then_some(place)
    }

    /// These chunks have got across. Returns how many bytes of them were still thought to be on their way.
    pub fn on_acked(&mut self, chunks: Range<u64>) -> usize {
        let mut bytes = 0;
        for number in chunks.start.max(self.oldest)..chunks.end.min(self.next_number()) {
            let chunk = &mut self.tracked[(number - self.oldest) as usize];
            if chunk.state == State::InFlight {
                bytes += chunk.size();
            }
            chunk.state = State::Acked;
            self.again.remove(&number);
        }
        self.bytes_in_flight -= bytes;
        while let Some(chunk) = self.tracked.pop_front_if(|chunk| chunk.state == State::Acked) {
            self.oldest += 1;
            if self.queue.ends_message(chunk.place.clone()) {
                self.unacked_messages -= 1;
            }
            self.queue.discard_to(chunk.place.end);
        }
        bytes
    }

    /// Marks what the packet carried to go again.
    pub fn on_lost(&mut self, packet: &SentPacket) {
        for number in packet.reliable.start.max(self.oldest)..packet.reliable.end {
            let chunk = &mut self.tracked[(number - self.oldest) as usize];
            // If a timeout has sent it again already, that copy may yet arrive.
            if chunk.state == State::InFlight && chunk.last_packet == packet.number {
                chunk.state = State::Lost;
                self.bytes_in_flight -= chunk.size();
                self.again.insert(number);
                self.resent += 1;
            }
        }
    }

    /// No ack has come for too long. Sends the oldest packet's worth again: its ack will show what else is missing.
    pub fn on_timeout(&mut self) {
        let end = self.queue.front() + MAX_BODY as u64;
        let fitting = self.tracked.partition_point(|chunk| chunk.place.end <= end);
        for index in 0..fitting {
            if self.tracked[index].state == State::Acked {
                continue;
            }
            let number = self.oldest + index as u64;
            if self.again.insert(number) {
                self.resent += 1;
            }
            self.put_in_flight(number);
        }
    }

    fn put_in_flight(&mut self, number: u64) {
        let chunk = &mut self.tracked[(number - self.oldest) as usize];
        if chunk.state == State::Lost {
            self.bytes_in_flight += chunk.size();
        }
        chunk.state = State::InFlight;
    }

    /// Bytes that have never been sent.
    pub fn backlog(&self) -> usize {
        (self.queue.end() - self.unsent) as usize
    }

    /// Whether only the `window` keeps new chunks from leaving.
    pub fn is_held_back(&self, window: usize) -> bool {
        self.bytes_in_flight >= window && self.backlog() > 0
    }

    /// Whether we shall soon have to stop and wait for acks: half of the link's window or of the receiver's is taken.
    pub fn is_pressed(&self, window: usize) -> bool {
        self.bytes_in_flight * 2 >= window.min(WINDOW_BYTES as usize)
            || self.tracked.len() as u64 * 2 >= WINDOW_CHUNKS
            || (self.unsent - self.queue.front()) * 2 >= WINDOW_BYTES
    }

    /// Whether there is enough to send, now or in flight, to put `window` to the test.
    pub fn would_fill(&self, window: usize) -> bool {
        self.queue.len().min(WINDOW_BYTES as usize) * 2 >= window
    }

    pub fn awaits_ack(&self) -> bool {
        !self.tracked.is_empty()
    }

    #[inline]
    pub fn queued_bytes(&self) -> usize {
        self.queue.len()
    }

    pub fn shrink(&mut self) {
        self.queue.shrink();
        self.tracked.shrink_to_fit();
    }

    /// The number that the next new chunk will get.
    #[inline]
    pub fn next_number(&self) -> u64 {
        self.oldest + self.tracked.len() as u64
    }
}
