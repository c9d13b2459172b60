//! A secure connection's packets. Each is an ordinary one, sealed whole on its way out.
//!
//! ```text
//! data        kind + 64:1  session:4  number:2  sealed: the acks, chunks and repairs   tag:16
//! any other   kind + 64:1  session:4  number:4  sealed: its fields                     tag:16
//! ```
//!
//! The nonce is the full number and then the kind, so a change to either fails the tag. Data packets have numbers
//! already, and the others are counted by themselves.

use crate::transport::secure::Cipher;
use crate::transport::udp::header::widen;
use crate::transport::udp::layout::{MAX_DATAGRAM, take_u16, take_u32};
use crate::transport::udp::packet::DATA;
use crate::transport::udp::seen::Seen;

const SEALED: u8 = 64;
/// The kind and the session.
const OPEN_BYTES: usize = 5;

/// The check that stopped a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("tag")]
    Tag,
    #[error("replay")]
    Replay,
    #[error("unsealed")]
    Unsealed,
}

/// The two sorts of packet, which are numbered apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Series {
    Other,
    Data,
}

impl Series {
    fn of(kind: u8) -> Self {
        if kind >= DATA { Self::Data } else { Self::Other }
    }

    /// Where the part of a plain packet that is sealed begins. A data packet's number stays outside.
    fn sealed_from(self) -> usize {
        match self {
            Self::Data => OPEN_BYTES + size_of::<u16>(),
            Self::Other => OPEN_BYTES,
        }
    }
}

/// A packet that has passed, and has not been noted as seen yet.
pub struct Opened<'a> {
    pub packet: &'a [u8],
    series: Series,
    number: u64,
}

pub struct Sealer {
    cipher: Cipher,
    /// Both have one for each `Series`.
    last_sent: [u64; 2],
    seen: [Seen; 2],
}

/// Whether a datagram says that it is sealed.
pub fn is_sealed(datagram: &[u8]) -> bool {
    datagram.len() >= OPEN_BYTES && datagram[0] & SEALED != 0
}

impl Sealer {
    pub fn new(cipher: Cipher) -> Self {
        Self { cipher, last_sent: [0; 2], seen: [Seen::NONE; 2] }
    }

    /// Appends the sealed form of `packet`. The count is our own and never wraps, so no nonce is used twice.
    pub fn seal(&mut self, packet: &[u8], out: &mut Vec<u8>) {
        let kind = packet[0] | SEALED;
        let series = Series::of(kind);
        self.last_sent[series as usize] += 1;
        let number = self.last_sent[series as usize];
        out.push(kind);
        out.extend_from_slice(&packet[1..OPEN_BYTES]);
        match series {
            Series::Data => out.extend((number as u16).to_be_bytes()),
            Series::Other => out.extend((number as u32).to_be_bytes()),
        }
        self.cipher.seal(nonce(number, kind), &packet[series.sealed_from()..], out);
    }

    /// Turns a datagram that [`is_sealed`] back into the packet that it was made from, in `room`.
    pub fn open<'a>(&self, datagram: &[u8], room: &'a mut Vec<u8>) -> Result<Opened<'a>, Rejection> {
        let kind = datagram[0];
        let series = Series::of(kind);
        let seen = &self.seen[series as usize];
        let mut sealed = &datagram[OPEN_BYTES..];
        let number = match series {
            Series::Data => take_u16(&mut sealed).and_then(|low| widen(low, seen.newest())),
            Series::Other => take_u32(&mut sealed).map(u64::from),
        };
        let number = number.ok_or(Rejection::Tag)?;

        room.resize(MAX_DATAGRAM, 0);
        let start = series.sealed_from();
        let length = self.cipher.open(nonce(number, kind), sealed, &mut room[start..]).ok_or(Rejection::Tag)?;
        if !seen.is_new(number) {
            return Err(Rejection::Replay);
        }
        room[..start].copy_from_slice(&datagram[..start]);
        room[0] = kind & !SEALED;
        Ok(Opened { packet: &room[..start + length], series, number })
    }

    pub fn note_seen(&mut self, opened: &Opened<'_>) {
        self.seen[opened.series as usize].insert(opened.number);
    }
}

fn nonce(number: u64, kind: u8) -> u64 {
    number << 8 | u64::from(kind)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::transport::secure::{Code, Key, TAG};

    const GOODBYE: u8 = 5;

    /// The same bytes under the same nonce would come out the same.
    #[test]
    fn no_nonce_is_used_twice_as_the_numbers_wrap_and_an_old_packet_never_opens_again() {
        let key = Key::new(&Code::random());
        let (initiator, offer) = key.offer(b"");
        let (cipher, answer) = key.answer(b"", &offer).unwrap();
        let mut sender = Sealer::new(initiator.finish(&answer).ok().unwrap());
        let mut receiver = Sealer::new(cipher);
        let mut tags = HashSet::new();
        let mut firsts = Vec::new();
        let mut room = Vec::new();
        for (count, kind) in (0..66_000).flat_map(|count| [(count, DATA), (count, GOODBYE)]) {
            let mut sealed = Vec::new();
            sender.seal(&[kind, 0, 0, 0, 0, 0, 0][..Series::of(kind).sealed_from()], &mut sealed);
            assert!(tags.insert(*sealed.last_chunk::<TAG>().unwrap()));
            if count % 100 == 0 {
                let opened = receiver.open(&sealed, &mut room).unwrap();
                receiver.note_seen(&opened);
                if count == 0 {
                    firsts.push(sealed);
                }
                assert!(firsts.iter().all(|first| receiver.open(first, &mut room).is_err()));
            }
        }
    }
}
