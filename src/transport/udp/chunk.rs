//! What a data packet carries after its header: chunks, and then repairs.
//!
//! ```text
//! chunk    head:2  [number:2]  [index:2  count:2]  bytes      head = delivery:2 bits  fragment:1 bit  length:13 bits
//! repair   head:2  covers:2  sum…                             head = 0:2 bits  sums − 1:3 bits  length of each:11 bits
//! ```
//!
//! A chunk is a message, or a fragment of one that is too long for a datagram. Reliable chunks carry no number: they
//! count up from the header's `first_reliable`. `parity/` explains repairs.

use super::layout::take_u16;
use crate::transport::Delivery;

/// The most sums in one packet. A receiver ignores any more, which caps the work that a datagram can cause.
pub const MAX_SUMS: usize = 8;

const DELIVERY_BITS: u16 = 3 << 14;
const UNRELIABLE: u16 = 1 << 14;
const NEWEST: u16 = 2 << 14;
const RELIABLE: u16 = 3 << 14;
const FRAGMENT_BIT: u16 = 1 << 13;
const LENGTH_BITS: u16 = FRAGMENT_BIT - 1;
/// How much of a repair's head is the length of each sum.
const SUM_LENGTH_WIDTH: u32 = 11;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunk<'a> {
    pub delivery: Delivery,
    /// Which unreliable message this is, or is part of. Reliable chunks have none on the wire.
    pub number: u16,
    /// This is fragment `index` of `count`. A whole message is 0 of 1.
    pub index: u16,
    pub count: u16,
    pub bytes: &'a [u8],
}

impl<'a> Chunk<'a> {
    #[inline]
    pub fn write(self, out: &mut Vec<u8>) {
        let delivery = match self.delivery {
            Delivery::Unreliable => UNRELIABLE,
            Delivery::Newest => NEWEST,
            Delivery::Reliable => RELIABLE,
        };
        let fragment = if self.count > 1 { FRAGMENT_BIT } else { 0 };
        let head = delivery | fragment | self.bytes.len() as u16;
        out.extend(head.to_be_bytes());
        if self.delivery != Delivery::Reliable {
            out.extend(self.number.to_be_bytes());
        }
        if self.count > 1 {
            out.extend(self.index.to_be_bytes());
            out.extend(self.count.to_be_bytes());
        }
        out.extend_from_slice(self.bytes);
    }

    /// Takes one chunk off the front of `input`, or leaves it as it was.
    #[inline]
    pub fn take(input: &mut &'a [u8]) -> Option<Self> {
        let mut rest = *input;
        let head = take_u16(&mut rest)?;
        let delivery = match head & DELIVERY_BITS {
            UNRELIABLE => Delivery::Unreliable,
            NEWEST => Delivery::Newest,
            RELIABLE => Delivery::Reliable,
            _ => return None,
        };
        let is_fragment = head & FRAGMENT_BIT != 0;
        let number = if delivery == Delivery::Reliable { 0 } else { take_u16(&mut rest)? };
        let index = if is_fragment { take_u16(&mut rest)? } else { 0 };
        let count = if is_fragment { take_u16(&mut rest)? } else { 1 };
        let bytes = rest.split_off(..usize::from(head & LENGTH_BITS))?;
        if index >= count {
            return None;
        }
        *input = rest;
        Some(Self { delivery, number, index, count, bytes })
    }

    /// Whether it is a whole message, or the last fragment of one.
    #[inline]
    pub fn ends_message(self) -> bool {
        self.index + 1 == self.count
    }
}

/// Chunks as they lie on the wire, one after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunks<'a>(pub &'a [u8]);

impl<'a> Iterator for Chunks<'a> {
    type Item = Chunk<'a>;

    #[inline]
    fn next(&mut self) -> Option<Chunk<'a>> {
        Chunk::take(&mut self.0)
    }
}

/// Sums of the reliable chunks of some earlier packets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repair<'a> {
    /// Bit 0 is the packet before this one, bit 1 the one before that, and so on.
    pub covers: u16,
    pub sum_length: usize,
    /// From one to eight, end to end.
    pub sums: &'a [u8],
}

impl<'a> Repair<'a> {
    pub fn write(self, out: &mut Vec<u8>) {
        let count = self.sums.len() / self.sum_length;
        let head = ((count - 1) << SUM_LENGTH_WIDTH) | self.sum_length;
        out.extend((head as u16).to_be_bytes());
        out.extend(self.covers.to_be_bytes());
        out.extend_from_slice(self.sums);
    }

    /// Takes one repair off the front of `input`, or leaves it as it was.
    pub fn take(input: &mut &'a [u8]) -> Option<Self> {
        let mut rest = *input;
        let head = usize::from(take_u16(&mut rest)?);
        let covers = take_u16(&mut rest)?;
        let count = (head >> SUM_LENGTH_WIDTH) + 1;
        let sum_length = head % (1 << SUM_LENGTH_WIDTH);
        let sums = rest.split_off(..count * sum_length)?;
        if count > MAX_SUMS || sum_length == 0 || covers == 0 {
            return None;
        }
        *input = rest;
        Some(Self { covers, sum_length, sums })
    }
}
