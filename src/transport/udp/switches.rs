//! Which of the protocol's techniques an exchange uses. A connection has them all, and chapter 5 turns them off.

use super::chunk::{Chunk, Chunks};
use super::parity::Protection;

/// All four are the sender's. A receiver with `order` off does what each packet says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Switches {
    /// Send a message again when its packet turns out to be lost.
    pub resend: bool,
    /// Hold a message back until all those before it are delivered.
    pub order: bool,
    /// Copy recent messages into the following packets, without waiting to hear of a loss.
    pub repeat: bool,
    /// Send sums of them in place of the copies.
    pub parity: bool,
}

impl Switches {
    pub(super) const ALL_ON: Self = Self { resend: true, order: true, repeat: true, parity: true };

    /// What they allow of the protection that the link calls for.
    pub(super) fn allow(self, protection: Protection) -> Protection {
        match self {
            Self { parity: true, .. } => protection,
            Self { repeat: true, .. } => Protection { sums: 0, ..protection },
            _ => Protection::default(),
        }
    }
}

/// With `resend` off, a lost chunk goes again as a blank. That fills its number's place, and delivers nothing.
///
/// This blanks the first `count` of the chunks that begin at `start` in `body`.
pub fn blank_chunks(body: &mut Vec<u8>, start: usize, count: u64) {
    let chunks = body.split_off(start);
    for (index, chunk) in (0..).zip(Chunks(&chunks)) {
        let bytes = if index < count { &[] } else { chunk.bytes };
        Chunk { bytes, ..chunk }.write(body);
    }
}
