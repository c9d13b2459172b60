//! The receiving end of reliable delivery: drop copies, hold what came early, and join fragments.
//!
//! One missing chunk holds up everything behind it, exactly as in TCP. The sender's job is to make that rare.

use std::collections::BTreeMap;

use super::chunk::Chunk;
use super::header::widen;
use super::layout::MAX_DATAGRAM;
use crate::transport::{DisconnectReason, MAX_MESSAGE};

/// How far past a missing chunk a sender may go, in chunks and in bytes. This is all that a receiver has to hold.
pub const WINDOW_CHUNKS: u64 = 4096;
pub const WINDOW_BYTES: u64 = 1 << 20;

#[derive(Debug)]
struct Held {
    is_last: bool,
    bytes: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct Reorderer {
    /// The chunk that everything is waiting for.
    next: u64,
    held: BTreeMap<u64, Held>,
    held_bytes: u64,
    /// The fragments so far of a long message.
    joined: Vec<u8>,
}

impl Reorderer {
    #[inline]
    pub fn receive(
        &mut self,
        number: u16,
        chunk: Chunk<'_>,
        deliver: &mut impl FnMut(&[u8]),
    ) -> Result<(), DisconnectReason> {
        let Some(number) = self.awaited(number) else { return Ok(()) };
        let is_last = chunk.ends_message();
        if number == self.next {
            self.release(chunk.bytes, is_last, deliver)?;
            while let Some(held) = self.held.remove(&self.next) {
                self.held_bytes -= held.bytes.len() as u64;
                self.release(&held.bytes, held.is_last, deliver)?;
            }
        } else {
            self.held_bytes += chunk.bytes.len() as u64;
            self.held.insert(number, Held { is_last, bytes: chunk.bytes.to_vec() });
        }
        if self.held_bytes > WINDOW_BYTES { Err(DisconnectReason::Protocol) } else { Ok(()) }
    }

    /// The full number of a chunk that has not come yet, and `None` for a copy of one that has.
    #[inline]
    pub fn awaited(&self, number: u16) -> Option<u64> {
        let number = widen(number, self.next)?;
        let window = self.next..self.next + WINDOW_CHUNKS;
        let is_awaited = window.contains(&number) && !self.held.contains_key(&number);
        is_awaited.then_some(number)
    }

    /// The chunk that everything is waiting for.
    pub fn next(&self) -> u64 {
        self.next
    }

    /// The chunks that wait behind it with something to deliver.
    pub fn held(&self) -> impl Iterator<Item = u64> {
        self.held.iter().filter(|(_, held)| !held.bytes.is_empty()).map(|(&number, _)| number)
    }

    #[inline]
    fn release(
        &mut self,
        bytes: &[u8],
        is_last: bool,
        deliver: &mut impl FnMut(&[u8]),
    ) -> Result<(), DisconnectReason> {
        self.next += 1;
        if is_last && self.joined.is_empty() {
            deliver(bytes);
            return Ok(());
        }
        if self.joined.len() + bytes.len() > MAX_MESSAGE {
            return Err(DisconnectReason::Oversized(self.joined.len() + bytes.len()));
        }
        self.joined.extend_from_slice(bytes);
        if is_last {
            deliver(&self.joined);
            self.joined.clear();
            self.joined.shrink_to(16 * MAX_DATAGRAM);
        }
        Ok(())
    }
}
