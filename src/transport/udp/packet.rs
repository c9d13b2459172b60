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
//! 128 + flags Data  header  chunk…  repair…                    see header.rs and chunk.rs
//! ```

use super::chunk::{Chunk, Chunks, Repair};
use super::header::{ALL_FLAGS, Header};
use super::layout::{MAX_DATAGRAM, take, take_u8, take_u32, take_u64};
use crate::transport::secure::HandshakeMessage;
use crate::transport::{Delivery, DisconnectReason};

/// Names the protocol, so that another program's datagram is not taken for a client.
const MAGIC: [u8; 3] = *b"SLB";
/// On the wire it is a digit.
pub const VERSION: u8 = 2;
/// It makes a `Connect` as long as its answer.
const PADDING: [u8; 4] = [0; 4];

const CONNECT: u8 = 1;
const CHALLENGE: u8 = 2;
const FULL: u8 = 3;
const NOT_LISTENING: u8 = 4;
const GOODBYE: u8 = 5;
const GONE: u8 = 6;
const WRONG_VERSION: u8 = 7;
const PATH_CHALLENGE: u8 = 8;
const PATH_RESPONSE: u8 = 9;
const KEY_OFFER: u8 = 10;
const KEY_ANSWER: u8 = 11;
const CODE_NEEDED: u8 = 12;
const WRONG_CODE: u8 = 13;
const NOT_SECURE: u8 = 14;
pub const DATA: u8 = 128;
const LAST_DATA: u8 = DATA + ALL_FLAGS;

/// The client's random name for one connection. It keeps an old connection's packets out of a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Session(pub u32);

impl Session {
    /// Whose datagram this says it is, which can be read before anything else is known of it.
    pub fn of(datagram: &[u8]) -> Option<Self> {
        let mut after_kind = datagram.get(1..)?;
        take_u32(&mut after_kind).map(Self)
    }
}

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
        offer: HandshakeMessage,
    },
    KeyAnswer(HandshakeMessage),
    CodeNeeded,
    WrongCode,
    NotSecure,
    /// The repairs are what is left when the chunks have been read.
    Data(Header, Chunks<'a>),
}

impl<'a> Packet<'a> {
    /// `None` for anything but a whole, well-formed packet, so that junk is never half applied.
    pub fn parse(datagram: &'a [u8]) -> Option<(Session, Self)> {
        let rest = &mut &*datagram;
        let kind = take_u8(rest)?;
        let session = Session(take_u32(rest)?);
        let packet = match kind {
            CONNECT => Self::take_connect(rest)?,
            CHALLENGE => Self::Challenge { cookie: take_u64(rest)?, secret: Secret(take_u64(rest)?) },
            FULL => Self::Full,
            NOT_LISTENING => Self::NotListening,
            GOODBYE => Self::Goodbye { secret: Secret(take_u64(rest)?) },
            GONE => Self::Gone,
            WRONG_VERSION => Self::WrongVersion { version: take_version(rest)? },
            PATH_CHALLENGE => Self::PathChallenge { challenge: take_u32(rest)? },
            PATH_RESPONSE => Self::PathResponse { challenge: take_u32(rest)?, secret: Secret(take_u64(rest)?) },
            KEY_OFFER => Self::KeyOffer { cookie: take_u64(rest)?, offer: take(rest)? },
            KEY_ANSWER => Self::KeyAnswer(take(rest)?),
            CODE_NEEDED => Self::CodeNeeded,
            WRONG_CODE => Self::WrongCode,
            NOT_SECURE => Self::NotSecure,
            DATA..=LAST_DATA if datagram.len() <= MAX_DATAGRAM => Self::take_data(kind - DATA, rest)?,
            _ => return None,
        };
        rest.is_empty().then_some((session, packet))
    }

    fn take_connect(input: &mut &[u8]) -> Option<Self> {
        if take(input)? != MAGIC {
            return None;
        }
        let version = take_version(input)?;
        if version != VERSION {
            // What follows is that version's own affair.
            *input = &[];
            return Some(Self::Connect { version, cookie: 0 });
        }
        let cookie = take_u64(input)?;
        input.split_off(..PADDING.len())?;
        Some(Self::Connect { version, cookie })
    }

    fn take_data(flags: u8, input: &mut &'a [u8]) -> Option<Self> {
        let header = Header::take(flags, input)?;
        let body = Chunks(input);
        // Walk the body now, so that a datagram with bytes left over is refused whole.
        while let Some(chunk) = Chunk::take(input) {
            if chunk.delivery == Delivery::Reliable && header.first_reliable.is_none() {
                return None;
            }
        }
        while Repair::take(input).is_some() {}
        Some(Self::Data(header, body))
    }

    /// The cookie, if this is a client's request to come in.
    pub fn cookie_of_request(self) -> Option<u64> {
        match self {
            Self::Connect { cookie, .. } | Self::KeyOffer { cookie, .. } => Some(cookie),
            _ => None,
        }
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
            for field in fields {
                out.extend_from_slice(field);
            }
        };
        match self {
            Self::Connect { version, cookie } => {
                write(CONNECT, &[&MAGIC, &[b'0' + version], &cookie.to_be_bytes(), &PADDING]);
            }
            Self::Challenge { cookie, secret } => write(CHALLENGE, &[&cookie.to_be_bytes(), &secret.0.to_be_bytes()]),
            Self::Full => write(FULL, &[]),
            Self::NotListening => write(NOT_LISTENING, &[]),
            Self::Goodbye { secret } => write(GOODBYE, &[&secret.0.to_be_bytes()]),
            Self::Gone => write(GONE, &[]),
            Self::WrongVersion { version } => write(WRONG_VERSION, &[&[b'0' + version]]),
            Self::PathChallenge { challenge } => write(PATH_CHALLENGE, &[&challenge.to_be_bytes()]),
            Self::PathResponse { challenge, secret } => {
                write(PATH_RESPONSE, &[&challenge.to_be_bytes(), &secret.0.to_be_bytes()]);
            }
            Self::KeyOffer { cookie, offer } => write(KEY_OFFER, &[&cookie.to_be_bytes(), &offer]),
            Self::KeyAnswer(answer) => write(KEY_ANSWER, &[&answer]),
            Self::CodeNeeded => write(CODE_NEEDED, &[]),
            Self::WrongCode => write(WRONG_CODE, &[]),
            Self::NotSecure => write(NOT_SECURE, &[]),
            Self::Data(header, body) => {
                write(DATA + header.flags(), &[]);
                header.write(out);
                out.extend_from_slice(body.0);
            }
        }
    }
}

fn take_version(input: &mut &[u8]) -> Option<u8> {
    take_u8(input)?.checked_sub(b'0')
}
