//! Messages waiting to leave, already cut into chunks and laid out as on the wire.
//!
//! They share one buffer, so queueing a message allocates nothing and filling a packet is a copy.

use std::ops::Range;

use super::chunk::Chunk;
use super::layout::MAX_CHUNK;
use crate::transport::Delivery;

/// A position counts bytes since the connection began, so it stays valid when the front is discarded.
#[derive(Debug, Default)]
pub struct ChunkQueue {
    buffer: Vec<u8>,
    /// The position of `buffer[0]`.
    base: u64,
    /// The position of the first byte that is still needed.
    front: u64,
}

impl ChunkQueue {
    #[inline]
    pub fn push(&mut self, delivery: Delivery, number: u16, message: &[u8]) {
        let count = message.len().div_ceil(MAX_CHUNK) as u16;
        for (bytes, index) in message.chunks(MAX_CHUNK).zip(0..) {
            Chunk { delivery, number, index, count, bytes }.write(&mut self.buffer);
        }
    }

    /// Where the chunk that starts at `position` lies, if there is one.
    #[inline]
    pub fn chunk_at(&self, position: u64) -> Option<Range<u64>> {
        let mut rest = self.bytes(position..self.end());
        Chunk::take(&mut rest)?;
        Some(position..self.end() - rest.len() as u64)
    }

    /// Whether the chunk at `place` is a whole message, or the last fragment of one.
    #[inline]
    pub fn ends_message(&self, place: Range<u64>) -> bool {
        Chunk::take(&mut self.bytes(place)).is_some_and(Chunk::ends_message)
    }

    #[inline]
    pub fn bytes(&self, place: Range<u64>) -> &[u8] {
        &self.buffer[(place.start - self.base) as usize..(place.end - self.base) as usize]
    }

    pub fn discard_to(&mut self, position: u64) {
        self.front = position;
        // Moving the rest down only when it is the smaller part keeps the cost for each byte constant.
        let spent = (self.front - self.base) as usize;
        if spent >= self.len() {
            self.buffer.drain(..spent);
            self.base = self.front;
        }
    }

    /// Gives back the memory that a burst left behind.
    pub fn shrink(&mut self) {
        self.buffer.shrink_to_fit();
    }

    pub fn front(&self) -> u64 {
        self.front
    }

    #[inline]
    pub fn end(&self) -> u64 {
        self.base + self.buffer.len() as u64
    }

    #[inline]
    pub fn len(&self) -> usize {
        (self.end() - self.front) as usize
    }
}
