//! Buffers belong to the transport, and a connection borrows one only while it has bytes in it.
//!
//! That is why an idle connection costs almost nothing, however large its last message was, and why a busy one
//! does not allocate.

use std::io::{self, Write};

use super::framing::{HEADER, append_frame};

/// The most memory that is kept for reuse.
const MAX_SPARE_BYTES: usize = 2 << 20;

/// Empty buffers, waiting for their next use.
#[derive(Debug, Default)]
pub struct Spares {
    buffers: Vec<Vec<u8>>,
    capacity: usize,
}

impl Spares {
    pub fn take(&mut self) -> Vec<u8> {
        let buffer = self.buffers.pop().unwrap_or_default();
        self.capacity -= buffer.capacity();
        buffer
    }

    /// Leaves `buffer` empty and owning no memory.
    pub fn give_back(&mut self, buffer: &mut Vec<u8>) {
        let mut buffer = std::mem::take(buffer);
        if buffer.capacity() > 0 && self.capacity + buffer.capacity() <= MAX_SPARE_BYTES {
            buffer.clear();
            self.capacity += buffer.capacity();
            self.buffers.push(buffer);
        }
    }
}

/// Frames that the kernel has not taken yet, end to end, so that one `write` can carry them all.
#[derive(Debug, Default)]
pub struct SendQueue {
    bytes: Vec<u8>,
    /// How much of `bytes` is already written. A short write resumes here.
    written: usize,
}

impl SendQueue {
    #[inline]
    pub fn waiting(&self) -> usize {
        self.bytes.len() - self.written
    }

    /// Whether `payload` can be pushed without more than `limit` bytes waiting.
    #[inline]
    pub fn has_room(&self, payload: &[u8], limit: usize) -> bool {
        self.waiting() + HEADER + payload.len() <= limit
    }

    #[inline]
    pub fn push(&mut self, payload: &[u8], spares: &mut Spares) {
        if self.bytes.is_empty() {
            self.bytes = spares.take();
        }
        append_frame(&mut self.bytes, payload);
    }

    /// One `write`. It may take only some of the bytes, and the rest stay queued.
    pub fn write_to(&mut self, socket: &mut impl Write, spares: &mut Spares) -> io::Result<usize> {
        let count = socket.write(&self.bytes[self.written..])?;
        self.written += count;
        if self.waiting() == 0 {
            spares.give_back(&mut self.bytes);
            self.written = 0;
        } else if self.written > self.waiting() {
            // Moving the rest to the front only once it is the smaller half keeps the copying linear.
            self.bytes.drain(..self.written);
            self.written = 0;
        }
        Ok(count)
    }
}
