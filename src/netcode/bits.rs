//! Numbers packed without regard for where bytes end, lowest bit first.
//!
//! A number that is usually small is written in an exponential Golomb code. With `usual_bits` of 2:
//!
//! ```text
//! 0 to 3     1 xx         3 bits
//! 4 to 11    01 xxx       5 bits        the zeros say how many more bits follow
//! 12 to 27   001 xxxx     7 bits
//! ```

/// The most bits in one number.
pub const MAX_BITS: u32 = 24;
/// Bits are moved to the bytes a word at a time, which is quicker than a byte at a time.
const WORD_BITS: u32 = u32::BITS;

/// Packs numbers into as few bits as you say.
///
/// ```
/// use socketlab::netcode::BitWriter;
///
/// let mut writer = BitWriter::default();
/// writer.put(700, 10);
/// writer.put(45, 6);
/// assert_eq!(writer.finish().len(), 2);
/// ```
#[derive(Debug, Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    /// Bits that have not been moved to `bytes` yet, and how many they are.
    pending: u64,
    count: u32,
}

impl BitWriter {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ..Self::default() }
    }

    /// Writes the lowest `bits` of `value`.
    #[inline]
    pub fn put(&mut self, value: u32, bits: u32) {
        self.pending |= (u64::from(value) & mask(bits)) << self.count;
        self.count += bits;
        if self.count >= WORD_BITS {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= WORD_BITS;
            self.count -= WORD_BITS;
        }
    }

    /// Writes any `value` of up to [`MAX_BITS`], most cheaply one that fits in `usual_bits`.
    #[inline]
    pub fn put_small(&mut self, value: u32, usual_bits: u32) {
        let raised = value + (1 << usual_bits);
        let zeros = raised.ilog2() - usual_bits;
        self.put(1 << zeros, zeros + 1);
        self.put(raised, raised.ilog2());
    }

    /// Fills the last byte with zeros.
    pub fn finish(mut self) -> Vec<u8> {
        let pending_bytes = self.count.div_ceil(8) as usize;
        self.bytes.extend_from_slice(&self.pending.to_le_bytes()[..pending_bytes]);
        self.bytes
    }
}

/// Reads back what a [`BitWriter`] wrote, in the same order and sizes.
/// Each read gives `None` if the bytes end too soon.
///
/// ```
/// use socketlab::netcode::BitReader;
///
/// let mut reader = BitReader::new(&[0b1010_0111]);
/// assert_eq!([reader.take(4), reader.take(4), reader.take(4)], [Some(7), Some(10), None]);
/// ```
#[derive(Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// At least the next 57 bits, with zeros past the end.
    #[inline]
    fn peek(&self) -> u64 {
        let rest = &self.bytes[self.position / 8..];
        let word = match rest.first_chunk() {
            Some(&eight) => u64::from_le_bytes(eight),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (self.position % 8)
    }

    #[inline]
    pub fn take(&mut self, bits: u32) -> Option<u32> {
        let value = self.peek() & mask(bits);
        let end = self.position + bits as usize;
        if end > self.bytes.len() * 8 {
            return None;
        }
        self.position = end;
        Some(value as u32)
    }

    #[inline]
    pub fn take_small(&mut self, usual_bits: u32) -> Option<u32> {
        let zeros = self.peek().trailing_zeros();
        let bits = zeros + usual_bits;
        if bits > MAX_BITS {
            return None;
        }
        self.take(zeros + 1)?;
        let raised = (1 << bits) + self.take(bits)?;
        Some(raised - (1 << usual_bits))
    }

    /// Whether no whole byte is left.
    pub fn is_finished(&self) -> bool {
        self.position.div_ceil(8) == self.bytes.len()
    }
}

fn mask(bits: u32) -> u64 {
    (1 << bits) - 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn numbers_come_back_as_they_were_written(
            numbers in proptest::collection::vec((0..1u32 << MAX_BITS, 0..=MAX_BITS, 0..12u32), 0..40),
        ) {
            let mut writer = BitWriter::default();
            for &(value, bits, usual_bits) in &numbers {
                writer.put(value, bits);
                writer.put_small(value >> bits, usual_bits);
            }
            let bytes = writer.finish();
            let mut reader = BitReader::new(&bytes);
            for &(value, bits, usual_bits) in &numbers {
                prop_assert_eq!(reader.take(bits), Some(value % (1 << bits)));
                prop_assert_eq!(reader.take_small(usual_bits), Some(value >> bits));
            }
            prop_assert!(reader.is_finished());
            prop_assert_eq!((reader.take(8), reader.take_small(0)), (None, None));
        }
    }
}
