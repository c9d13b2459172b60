//! The bytes of a datagram. Numbers are big-endian, and docs/wire/udp.md has the rules that go with them.
//!
//! ```text
//! every datagram    kind:1  session:4
//!
//! 1 Connect         "SLB"  version:1  cookie:8  padding:4      the cookie is 0 until the server has handed one out
//! 2 Challenge       cookie:8  secret:8
//! 3 Full   4 NotListening   6 Gone
//! 5 Goodbye         secret:8
//! 7 WrongVersion    version:1
//! 8 PathChallenge   challenge:4
//! 9 PathResponse    challenge:4  secret:8
//! 10 KeyOffer       cookie:8  offer:48                         10 to 14 are for chapter 12's secure connections
//! 11 KeyAnswer      answer:48
//! 12 CodeNeeded   13 WrongCode   14 NotSecure
//! 128 + flags Data  number:2  ack:2  ack_bits:4  ack_delay:1  [first_reliable:2]  [delivered:2]  chunk…  repair…
//! ```

use super::chunk::{Chunk, Chunks, Repair};
use crate::transport::secure::{HandshakeMessage, TAG};
use crate::transport::{Delivery, DisconnectReason};

/// Small enough to cross any real path without IP having to split it.
pub const MAX_DATAGRAM: usize = 1200;
/// What fits after a data packet's longest header, with room left for a secure connection's tag.
pub const MAX_BODY_AND_REPAIRS: usize = MAX_DATAGRAM - 18 - TAG;
/// The most bytes of chunks. It is a little less, so that a sum of full packets still fits in one.
pub const MAX_BODY: usize = MAX_BODY_AND_REPAIRS - 6;

/// Names the protocol, so that another program's datagram is not taken for a client.
const MAGIC: [u8; 3] = *b"SLB";
/// On the wire it is a digit.
pub const VERSION: u8 = 2;

pub const DATA: u8 = 128;
const ACK_NOW: u8 = 1;
/// Only chapter 5's bench heeds this one.
pub const ANY_ORDER: u8 = 2;
const HAS_RELIABLE: u8 = 4;
const HAS_DELIVERED: u8 = 8;
const PROTECTED: u8 = 16;
const LAST_DATA: u8 = DATA + 31;

/// The client's random name for one connection. It keeps an old connection's packets out of a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Session(pub u32);

/// What only a connection's two ends know, and so what proves that a packet from a new address is the client's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Secret(pub u64);

/// What is new about a client's address. It is a path challenge's lowest bit, as the client cannot see for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathChange {
    /// Its router has picked another, and the way is the same.
    Port,
    /// It is on another network, of which we know nothing (RFC 9000, section 9.4).
    Address,
}

impl PathChange {
    pub fn mark(self, challenge: u32) -> u32 {
        challenge & !1 | u32::from(self == Self::Address)
    }

    pub fn marked_in(challenge: u32) -> Self {
        if challenge & 1 == 1 { Self::Address } else { Self::Port }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packet<'a> {
    /// Of another version, only this much is understood.
    Connect {
        version: u8,
        cookie: u64,
    },
    Challenge {
        cookie: u64,
        secret: Secret,
    },
    Full,
    NotListening,
    Goodbye {
        secret: Secret,
    },
    /// "I know no such session": the answer to a goodbye, and to data for a connection that is over.
    Gone,
    WrongVersion {
        version: u8,
    },
    PathChallenge {
        challenge: u32,
    },
    PathResponse {
        challenge: u32,
        secret: Secret,
    },
    KeyOffer {
        cookie: u64,
        offer: &'a HandshakeMessage,
    },
    KeyAnswer(&'a HandshakeMessage),
    CodeNeeded,
    WrongCode,
    NotSecure,
    /// The repairs are what is left when the chunks have been read.
    Data(Header, Chunks<'a>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub number: u16,
    pub ack: Ack,
    pub first_reliable: Option<u16>,
    /// Every reliable chunk before this one has been delivered, even if the packet that carried it is not acked.
    pub delivered: Option<u16>,
    /// The sender is waiting for the ack, so it should not be held back for a ride.
    pub ack_now: bool,
    /// Later packets may have sums of this one's reliable chunks, so keep them.
    pub is_protected: bool,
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

impl<'a> Packet<'a> {
    /// `None` for anything but a whole, well-formed packet, so that junk is never half applied.
    pub fn parse(datagram: &'a [u8]) -> Option<(Session, Self)> {
        let rest = &mut &*datagram;
        let [kind] = take(rest)?;
        let session = Session(u32::from_be_bytes(take(rest)?));
        let packet = match kind {
            1 if take(rest)? == MAGIC => match take_version(rest)? {
                VERSION => {
                    Self::Connect { version: VERSION, cookie: take_u64(rest).filter(|_| take::<4>(rest).is_some())? }
                }
                version => return Some((session, Self::Connect { version, cookie: 0 })),
            },
            2 => Self::Challenge { cookie: take_u64(rest)?, secret: Secret(take_u64(rest)?) },
            3 => Self::Full,
            4 => Self::NotListening,
            5 => Self::Goodbye { secret: Secret(take_u64(rest)?) },
            6 => Self::Gone,
            7 => Self::WrongVersion { version: take_version(rest)? },
            8 => Self::PathChallenge { challenge: u32::from_be_bytes(take(rest)?) },
            9 => Self::PathResponse { challenge: u32::from_be_bytes(take(rest)?), secret: Secret(take_u64(rest)?) },
            10 => Self::KeyOffer { cookie: take_u64(rest)?, offer: take_handshake(rest)? },
            11 => Self::KeyAnswer(take_handshake(rest)?),
            12 => Self::CodeNeeded,
            13 => Self::WrongCode,
            14 => Self::NotSecure,
            DATA..=LAST_DATA if datagram.len() <= MAX_DATAGRAM => {
                let (header, chunks) = (Header::take(kind, rest)?, Chunks(rest));
                // Walk the body now, so that a datagram with bytes left over is refused whole.
                while let Some(chunk) = Chunk::take(rest) {
                    if chunk.delivery == Delivery::Reliable && header.first_reliable.is_none() {
                        return None;
                    }
                }
                while Repair::take(rest).is_some() {}
                Self::Data(header, chunks)
            }
            _ => return None,
        };
        rest.is_empty().then_some((session, packet))
    }

    /// Why a server will not have us, if that is what this says.
    pub fn refusal(self) -> Option<DisconnectReason> {
        Some(match self {
            Self::Full => DisconnectReason::ServerFull,
            Self::NotListening => DisconnectReason::Refused,
            Self::WrongVersion { version } => DisconnectReason::WrongVersion(version),
            Self::CodeNeeded => DisconnectReason::CodeNeeded,
            Self::WrongCode => DisconnectReason::WrongCode,
            Self::NotSecure => DisconnectReason::NotSecure,
            _ => return None,
        })
    }

    /// Appends this packet to `out`.
    pub fn write(self, session: Session, out: &mut Vec<u8>) {
        let mut write = |kind: u8, fields: &[&[u8]]| {
            out.push(kind);
            out.extend(session.0.to_be_bytes());
            fields.iter().for_each(|field| out.extend_from_slice(field));
        };
        match self {
            // The padding makes it as long as its answer.
            Self::Connect { version, cookie } => write(1, &[&MAGIC, &[b'0' + version], &cookie.to_be_bytes(), &[0; 4]]),
            Self::Challenge { cookie, secret } => write(2, &[&cookie.to_be_bytes(), &secret.0.to_be_bytes()]),
            Self::Full => write(3, &[]),
            Self::NotListening => write(4, &[]),
            Self::Goodbye { secret } => write(5, &[&secret.0.to_be_bytes()]),
            Self::Gone => write(6, &[]),
            Self::WrongVersion { version } => write(7, &[&[b'0' + version]]),
            Self::PathChallenge { challenge } => write(8, &[&challenge.to_be_bytes()]),
            Self::PathResponse { challenge, secret } => write(9, &[&challenge.to_be_bytes(), &secret.0.to_be_bytes()]),
            Self::KeyOffer { cookie, offer } => write(10, &[&cookie.to_be_bytes(), offer]),
            Self::KeyAnswer(answer) => write(11, &[answer]),
            Self::CodeNeeded => write(12, &[]),
            Self::WrongCode => write(13, &[]),
            Self::NotSecure => write(14, &[]),
            Self::Data(header, chunks) => {
                write(header.kind(), &[]);
                header.write(out);
                out.extend_from_slice(chunks.0);
            }
        }
    }
}

impl Header {
    fn kind(self) -> u8 {
        DATA + ACK_NOW * u8::from(self.ack_now)
            + HAS_RELIABLE * u8::from(self.first_reliable.is_some())
            + HAS_DELIVERED * u8::from(self.delivered.is_some())
            + PROTECTED * u8::from(self.is_protected)
    }

    fn write(self, out: &mut Vec<u8>) {
        out.extend(self.number.to_be_bytes());
        out.extend(self.ack.newest.to_be_bytes());
        out.extend(self.ack.bits.to_be_bytes());
        out.push(self.ack.delay_ms);
        [self.first_reliable, self.delivered].into_iter().flatten().for_each(|field| out.extend(field.to_be_bytes()));
    }

    fn take(kind: u8, input: &mut &[u8]) -> Option<Self> {
        let (number, newest, bits, [delay_ms]) = (take_u16(input)?, take_u16(input)?, take(input)?, take(input)?);
        let mut optional = |flag| if kind & flag == 0 { Some(None) } else { take_u16(input).map(Some) };
        Some(Self {
            number,
            ack: Ack { newest, bits: u32::from_be_bytes(bits), delay_ms },
            first_reliable: optional(HAS_RELIABLE)?,
            delivered: optional(HAS_DELIVERED)?,
            ack_now: kind & ACK_NOW != 0,
            is_protected: kind & PROTECTED != 0,
        })
    }
}

/// The full number whose low 16 bits are `low`: the one nearest to `near`.
///
/// Only the wire wraps from 65,535 to 0. Both ends count in 64 bits, where `<` means what it says.
#[inline]
pub fn widen(low: u16, near: u64) -> Option<u64> {
    near.checked_add_signed(i64::from(low.wrapping_sub(near as u16) as i16))
}

#[inline]
fn take<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    input.split_off(..N)?.try_into().ok()
}

#[inline]
pub fn take_u16(input: &mut &[u8]) -> Option<u16> {
    take(input).map(u16::from_be_bytes)
}

fn take_u64(input: &mut &[u8]) -> Option<u64> {
    take(input).map(u64::from_be_bytes)
}

fn take_handshake<'a>(input: &mut &'a [u8]) -> Option<&'a HandshakeMessage> {
    input.split_off(..size_of::<HandshakeMessage>())?.try_into().ok()
}

fn take_version(input: &mut &[u8]) -> Option<u8> {
    take(input).and_then(|[digit]| digit.checked_sub(b'0'))
}
