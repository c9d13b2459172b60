//! Which packet numbers have come. It gives the acks their bits, and catches duplicates and chapter 12's replays.

const REMEMBERED: u64 = u128::BITS as u64;

/// The latest 128 numbers. Any older one might have come before, so it is not taken for new.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    /// Numbers start at 1, so 0 means none yet.
    newest: u64,
    /// Bit `n` is packet `newest - n`.
    bits: u128,
}

impl Seen {
    pub const NONE: Self = Self { newest: 0, bits: 1 };

    pub fn is_new(&self, number: u64) -> bool {
        if number > self.newest {
            return true;
        }
        let age = self.newest - number;
        age < REMEMBERED && self.bits & (1 << age) == 0
    }

    /// Only for a number that `is_new`.
    pub fn insert(&mut self, number: u64) {
        if number > self.newest {
            let jump = (number - self.newest).min(REMEMBERED);
            self.bits = self.bits.unbounded_shl(jump as u32);
            self.newest = number;
        }
        self.bits |= 1 << (self.newest - number);
    }

    pub fn newest(&self) -> u64 {
        self.newest
    }

    /// A bit for each of the 32 packets before the newest.
    pub fn ack_bits(&self) -> u32 {
        (self.bits >> 1) as u32
    }
}
