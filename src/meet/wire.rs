//! What an end and a rendezvous say. All of it shares a socket with STUN and the game, so the first byte tells which.
//!
//! ```text
//! 32  Request, in postcard          to the rendezvous
//! 33  Reply, in postcard            from it, and never longer than the request
//! 34  guest:8  any datagram         passed on between that guest and its room's host
//! 35 to 37                          between the two ends, sealed: see `notes.rs`
//! ```

use serde::{Deserialize, Serialize};

use super::stun;
use crate::transport::DisconnectReason;
use crate::transport::secure::random;

const REQUEST: u8 = 32;
const REPLY: u8 = 33;
const RELAYED: u8 = 34;
pub const ADDRESSES: u8 = 35;
pub const PROBE: u8 = 36;
pub const PROBE_ACK: u8 = 37;

/// Derived from the code. The rendezvous can match two of them, and learns nothing of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RoomId(pub [u8; 16]);

/// A host's own random number. Its guests have the code, and so the room, but never this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner(pub [u8; 16]);

/// A guest's own random name for one visit. It ends in the guest's port, by which logs name a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GuestId(pub [u8; 8]);

impl GuestId {
    pub fn random(port: u16) -> Self {
        let mut bytes = random::<8>();
        bytes[6..].copy_from_slice(&port.to_be_bytes());
        Self(bytes)
    }

    pub fn port(self) -> u16 {
        u16::from_be_bytes([self.0[6], self.0[7]])
    }
}

/// As in chapter 5: sending it back proves that one can receive at that address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cookie(pub [u8; 8]);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    Host(Owner),
    Guest(GuestId),
}

/// "This is who I am, and where." It is repeated for as long as the end is there, and so also keeps its mapping alive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub cookie: Cookie,
    pub room: RoomId,
    pub role: Role,
    pub is_leaving: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    AskAgainWith(Cookie),
    Accepted,
    Refused(Refusal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Refusal {
    #[error("{}", DisconnectReason::UnknownRoom)]
    UnknownRoom,
    #[error("{}", DisconnectReason::HostLeft)]
    HostLeft,
    #[error("another host has a room with this code; one that has crashed keeps it for 15 s")]
    RoomTaken,
    #[error("{}", DisconnectReason::RendezvousFull)]
    Full,
    #[error("the rendezvous drops some of this traffic, which is over its limit")]
    TooFast,
    #[error("{}", DisconnectReason::RelayUsedUp)]
    UsedUp,
}

#[derive(Debug, PartialEq)]
pub enum Datagram<'a> {
    Request(Request),
    Reply(Reply),
    Relayed(GuestId, &'a [u8]),
}

impl<'a> Datagram<'a> {
    pub fn parse(datagram: &'a [u8]) -> Option<Self> {
        match datagram.split_first()? {
            (&REQUEST, rest) => postcard::from_bytes(rest).ok().map(Self::Request),
            (&REPLY, rest) => postcard::from_bytes(rest).ok().map(Self::Reply),
            (&RELAYED, rest) => rest.split_first_chunk().map(|(&guest, inner)| Self::Relayed(GuestId(guest), inner)),
            _ => None,
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Request(request) => postcard::to_vec(&(REQUEST, request)).expect("it is plain data"),
            Self::Reply(reply) => postcard::to_vec(&(REPLY, reply)).expect("it is plain data"),
            Self::Relayed(GuestId(guest), inner) => [&[RELAYED], &guest[..], inner].concat(),
        }
    }
}

/// Whether this is one end's addresses on their way to the other, as far as its kind and its size can show.
pub fn is_introduction(datagram: &[u8]) -> bool {
    const LONGEST_NOTE: usize = 128;
    let Some(Datagram::Relayed(_, note)) = Datagram::parse(datagram) else { return false };
    note.starts_with(&[ADDRESSES]) && note.len() <= LONGEST_NOTE
}

/// What any datagram on a meeting's socket is, in a few words, as far as someone without the code can tell.
pub fn describe(datagram: &[u8]) -> &'static str {
    match (Datagram::parse(datagram), datagram) {
        (Some(Datagram::Request(Request { is_leaving: true, .. })), _) => "I am leaving",
        (Some(Datagram::Request(Request { role: Role::Host(_), .. })), _) => "open my room",
        (Some(Datagram::Request(_)), _) => "join that room",
        (Some(Datagram::Reply(Reply::AskAgainWith(_))), _) => "a cookie",
        (Some(Datagram::Reply(Reply::Accepted)), _) => "you are in",
        (Some(Datagram::Reply(Reply::Refused(_))), _) => "refused",
        _ if is_introduction(datagram) => "sealed addresses",
        (Some(Datagram::Relayed(..)), _) => "the game, relayed",
        (None, [0, ..]) if stun::is_stun(datagram) => "STUN: who am I?",
        (None, _) if stun::is_stun(datagram) => "STUN: your address",
        (None, [PROBE, ..]) => "probe",
        (None, [PROBE_ACK, ..]) => "probe's answer",
        (None, _) => "the game",
    }
}
