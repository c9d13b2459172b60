//! A reliable channel: one line of numbered chunks each way. `resend.rs` is its sending half, and `reorder.rs` its
//! receiving half. It knows nothing of timers, parity or the link.

use std::ops::Range;

use super::chunk::Chunk;
use super::reorder::Reorderer;
use super::resend::Resender;
use super::switches::{Switches, blank_chunks};
use crate::transport::DisconnectReason;

/// The reliable chunks of one packet. Their numbers follow each other, so the header needs only the first.
#[derive(Debug)]
pub struct Run {
    pub numbers: Range<u64>,
    /// Where they lie in the packet's body.
    pub place: Range<usize>,
    /// Whether the first has been sent before.
    pub is_resend: bool,
    /// How many bytes are left behind that have never been sent.
    pub backlog: usize,
}

impl Run {
    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    /// As it goes in the header.
    pub fn first_number(&self) -> Option<u16> {
        if self.is_empty() { None } else { Some(self.numbers.start as u16) }
    }
}

#[derive(Debug, Default)]
pub struct ReliableChannel {
    pub resender: Resender,
    pub reorderer: Reorderer,
}

impl ReliableChannel {
    /// Adds chunks to the `body` of packet number `packet`: lost ones first, and no more than the `window` allows.
    pub fn fill(&mut self, body: &mut Vec<u8>, packet: u64, window: usize, switches: Switches) -> Run {
        let start = body.len();
        let first_new = self.resender.next_number();
        let numbers = self.resender.fill(body, packet, window);
        let is_resend = !numbers.is_empty() && numbers.start < first_new;
        if is_resend && !switches.resend {
            blank_chunks(body, start, first_new - numbers.start);
        }
        Run { numbers, place: start..body.len(), is_resend, backlog: self.resender.backlog() }
    }

    /// Takes in chunk `number`, and delivers each message that this completes.
    #[inline]
    pub fn receive(
        &mut self,
        number: u16,
        mut chunk: Chunk<'_>,
        is_any_order: bool,
        deliver: &mut impl FnMut(&[u8]),
    ) -> Result<(), DisconnectReason> {
        if is_any_order && self.reorderer.awaited(number).is_some() {
            deliver(chunk.bytes);
            // A blank waits in its place, so that a copy is still known for one.
            chunk.bytes = &[];
        }
        self.reorderer.receive(number, chunk, deliver)
    }

    /// The first chunk that has not been delivered, as it goes in a header.
    pub fn delivered(&self) -> u16 {
        self.reorderer.next() as u16
    }
}
