//! Frames put message boundaries back into a stream.
//!
//! ```text
//! +--------------------+---------------------------+
//! | length             | payload                   |
//! | 4 bytes, big-endian| `length` bytes, to 1 MiB  |
//! +--------------------+---------------------------+
//! ```
//!
//! One read may hold many frames, or half of one. A frame with no payload is a heartbeat.

use std::io::{self, Write};

use super::buffer_pool::BufferPool;
use crate::transport::{DisconnectReason, MAX_MESSAGE};

/// The length that stands in front of each message.
pub const FRAME_HEADER: usize = 4;
/// What a secure server sends in place of a length, to a client that has no code.
pub const CODE_NEEDED: [u8; FRAME_HEADER] = *b"CODE";

/// Adds one message to a stream, with its length in front.
#[inline]
pub fn append_frame(stream: &mut Vec<u8>, payload: &[u8]) {
    stream.extend_from_slice(&(payload.len() as u32).to_be_bytes());
    stream.extend_from_slice(payload);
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
        self.waiting() + FRAME_HEADER + payload.len() <= limit
    }

    #[inline]
    pub fn push(&mut self, payload: &[u8], pool: &mut BufferPool) {
        if self.bytes.is_empty() {
            self.bytes = pool.take();
        }
        append_frame(&mut self.bytes, payload);
    }

    /// One `write`. It may take only some of the bytes, and the rest stay queued.
    pub fn write_to(&mut self, socket: &mut impl Write, pool: &mut BufferPool) -> io::Result<usize> {
        let count = socket.write(&self.bytes[self.written..])?;
        self.written += count;
        if self.waiting() == 0 {
            pool.give_back(&mut self.bytes);
            self.written = 0;
        } else if self.written > self.waiting() {
            // Moving the rest to the front only once it is the smaller half keeps the copying linear.
            self.bytes.drain(..self.written);
            self.written = 0;
        }
        Ok(count)
    }
}

/// How many bytes the frame at the start of `stream` needs, as far as can be told: until the header is whole,
/// that is the header.
#[inline]
fn frame_size(stream: &[u8]) -> Result<usize, DisconnectReason> {
    let Some(header) = stream.first_chunk() else { return Ok(FRAME_HEADER) };
    match u32::from_be_bytes(*header) as usize {
        // The length is the peer's word, so check it before any memory is spent on it.
        length if length <= MAX_MESSAGE => Ok(FRAME_HEADER + length),
        _ if *header == CODE_NEEDED => Err(DisconnectReason::CodeNeeded),
        length => Err(DisconnectReason::Oversized(length)),
    }
}

/// Cuts a stream into frames. Whole frames are lent from the bytes just read; only an unfinished one is copied.
#[derive(Debug, Default)]
pub struct Deframer {
    unfinished: Vec<u8>,
}

impl Deframer {
    /// Takes the next bytes of the stream, and calls `on_frame` with each payload that they complete.
    pub fn feed(
        &mut self,
        mut bytes: &[u8],
        pool: &mut BufferPool,
        mut on_frame: impl FnMut(&[u8]),
    ) -> Result<(), DisconnectReason> {
        // First finish the frame that the last read left open.
        while self.is_mid_frame() {
            let missing = frame_size(&self.unfinished)? - self.unfinished.len();
            if missing == 0 {
                on_frame(&self.unfinished[FRAME_HEADER..]);
                pool.give_back(&mut self.unfinished);
            } else if bytes.is_empty() {
                return Ok(());
            } else {
                let (more, rest) = bytes.split_at(missing.min(bytes.len()));
                self.unfinished.extend_from_slice(more);
                bytes = rest;
            }
        }
        while let Some((frame, rest)) = bytes.split_at_checked(frame_size(bytes)?) {
            on_frame(&frame[FRAME_HEADER..]);
            bytes = rest;
        }
        if !bytes.is_empty() {
            self.unfinished = pool.take();
            self.unfinished.extend_from_slice(bytes);
        }
        Ok(())
    }

    /// A stream that ends now was cut short.
    pub fn is_mid_frame(&self) -> bool {
        !self.unfinished.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    fn deframe<'a>(reads: impl Iterator<Item = &'a [u8]>) -> (Vec<Vec<u8>>, Result<bool, DisconnectReason>) {
        let mut deframer = Deframer::default();
        let mut pool = BufferPool::default();
        let mut frames = vec![];
        for read in reads {
            if let Err(reason) = deframer.feed(read, &mut pool, |frame| frames.push(frame.to_vec())) {
                return (frames, Err(reason));
            }
        }
        (frames, Ok(deframer.is_mid_frame()))
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn messages_survive_any_size_of_read(messages in vec(vec(any::<u8>(), 0..40), 0..20), read in 1..100usize) {
            let mut stream = vec![];
            for message in &messages {
                append_frame(&mut stream, message);
            }
            prop_assert_eq!(deframe(stream.chunks(read)), (messages, Ok(false)));
        }

        #[test]
        fn junk_means_the_same_however_it_is_cut(junk in vec(prop_oneof![9 => Just(0), 1 => 0..20u8], 0..200), read in 1..9usize) {
            prop_assert_eq!(deframe(junk.chunks(read)), deframe([&junk[..]].into_iter()));
        }
    }

    #[test]
    fn the_limit_itself_is_allowed_and_one_more_is_not() {
        let header = |length: usize| (length as u32).to_be_bytes();
        assert_eq!(frame_size(&header(MAX_MESSAGE)), Ok(FRAME_HEADER + MAX_MESSAGE));
        assert_eq!(frame_size(&header(MAX_MESSAGE + 1)), Err(DisconnectReason::Oversized(MAX_MESSAGE + 1)));
    }
}
