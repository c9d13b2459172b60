//! How large a datagram and its parts may be, and how a field is read. Numbers are big-endian.

use crate::transport::secure::TAG;

/// Small enough to cross any real path without IP having to split it.
pub const MAX_DATAGRAM: usize = 1200;
const LONGEST_HEADER: usize = 18;
/// What fits after a data packet's header, with room left for chapter 12's tag.
pub const MAX_BODY_AND_REPAIRS: usize = MAX_DATAGRAM - LONGEST_HEADER - TAG;

pub const REPAIR_HEADER: usize = 4;
/// A sum has the number of a packet's first reliable chunk in it, before the chunks.
pub const CHUNK_NUMBER: usize = 2;
/// The most bytes of chunks. It leaves so much that a sum of full packets still fits in one.
pub const MAX_BODY: usize = MAX_BODY_AND_REPAIRS - REPAIR_HEADER - CHUNK_NUMBER;

const LONGEST_CHUNK_HEADER: usize = 8;
/// The most bytes of a message in one chunk.
pub const MAX_CHUNK: usize = MAX_BODY - LONGEST_CHUNK_HEADER;

/// Takes `N` bytes off the front of `input`, if it has that many.
#[inline]
pub fn take<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    input.split_off(..N)?.try_into().ok()
}

#[inline]
pub fn take_u8(input: &mut &[u8]) -> Option<u8> {
    take(input).map(u8::from_be_bytes)
}

#[inline]
pub fn take_u16(input: &mut &[u8]) -> Option<u16> {
    take(input).map(u16::from_be_bytes)
}

#[inline]
pub fn take_u32(input: &mut &[u8]) -> Option<u32> {
    take(input).map(u32::from_be_bytes)
}

pub fn take_u64(input: &mut &[u8]) -> Option<u64> {
    take(input).map(u64::from_be_bytes)
}
