//! What every data packet starts with, after its kind and its session. The flags are added to the kind.
//!
//! ```text
//! number:2  ack:2  ack_bits:4  ack_delay:1  [first_reliable:2]  [delivered:2]
//! ```

use super::layout::{take_u8, take_u16, take_u32};

const ACK_NOW: u8 = 1;
const ANY_ORDER: u8 = 2;
const HAS_RELIABLE: u8 = 4;
const HAS_DELIVERED: u8 = 8;
const PROTECTED: u8 = 16;
pub const ALL_FLAGS: u8 = ACK_NOW | ANY_ORDER | HAS_RELIABLE | HAS_DELIVERED | PROTECTED;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub number: u16,
    pub ack: Ack,
    /// The number of its first reliable chunk, if it has any. The others count up from that.
    pub first_reliable: Option<u16>,
    /// Every reliable chunk before this one has been delivered, even if the packet that carried it is not acked.
    pub delivered: Option<u16>,
    /// The sender is waiting for the ack, so it should not be held back for a ride.
    pub ack_now: bool,
    /// Later packets may have sums of this one's reliable chunks, so keep them.
    pub is_protected: bool,
    /// The sender has its `order` switch off.
    pub is_any_order: bool,
}

/// Which of the other end's last 33 packets arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ack {
    pub newest: u16,
    /// Bit 0 is the packet before `newest`, bit 1 the one before that, and so on.
    pub bits: u32,
    /// How long ago `newest` arrived, which is no part of the round trip. 255 means that long or longer.
    pub delay_ms: u8,
}

impl Ack {
    /// Whether any of the packets that it reports on is missing.
    pub fn has_gaps(self) -> bool {
        self.bits != u32::MAX
    }
}

impl Header {
    pub fn flags(self) -> u8 {
        let flag = |flag: u8, is_set: bool| if is_set { flag } else { 0 };
        flag(ACK_NOW, self.ack_now)
            | flag(ANY_ORDER, self.is_any_order)
            | flag(HAS_RELIABLE, self.first_reliable.is_some())
            | flag(HAS_DELIVERED, self.delivered.is_some())
            | flag(PROTECTED, self.is_protected)
    }

    pub fn write(self, out: &mut Vec<u8>) {
        out.extend(self.number.to_be_bytes());
        out.extend(self.ack.newest.to_be_bytes());
        out.extend(self.ack.bits.to_be_bytes());
        out.push(self.ack.delay_ms);
        if let Some(first_reliable) = self.first_reliable {
            out.extend(first_reliable.to_be_bytes());
        }
        if let Some(delivered) = self.delivered {
            out.extend(delivered.to_be_bytes());
        }
    }

    /// Takes the header that `flags` describe off the front of `input`.
    pub fn take(flags: u8, input: &mut &[u8]) -> Option<Self> {
        let has = |flag: u8| flags & flag != 0;
        let number = take_u16(input)?;
        let newest = take_u16(input)?;
        let bits = take_u32(input)?;
        let delay_ms = take_u8(input)?;
        let first_reliable = if has(HAS_RELIABLE) { Some(take_u16(input)?) } else { None };
        let delivered = if has(HAS_DELIVERED) { Some(take_u16(input)?) } else { None };
        Some(Self {
            number,
            ack: Ack { newest, bits, delay_ms },
            first_reliable,
            delivered,
            ack_now: has(ACK_NOW),
            is_protected: has(PROTECTED),
            is_any_order: has(ANY_ORDER),
        })
    }
}

/// The full number whose low 16 bits are `low`: the one nearest to `near`.
///
/// Only the wire wraps from 65,535 to 0. Both ends count in 64 bits, where `<` means what it says.
#[inline]
pub fn widen(low: u16, near: u64) -> Option<u64> {
    let distance = low.wrapping_sub(near as u16) as i16;
    near.checked_add_signed(distance.into())
}
