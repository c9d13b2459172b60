//! What the two ends tell each other while they look for a way. It is sealed under the code, so neither the rendezvous
//! nor anyone else can read a note, change one or make one up.
//!
//! ```text
//! kind:1  nonce:12  sealed: guest, whether the host sent it, the note in postcard, and any padding   tag:16
//! ```
//!
//! A seal cannot vouch for where a note came from, or for what an end was told of itself. `candidates.rs` has what
//! follows from that.

use std::net::SocketAddr;

use aes_gcm::Aes256Gcm;
use aes_gcm::aead::{Aead, KeyInit};
use serde::{Deserialize, Serialize};

use super::wire::{ADDRESSES, GuestId, PROBE, PROBE_ACK};
use crate::transport::Code;
use crate::transport::secure::{TAG, random};
use crate::transport::udp::MAX_DATAGRAM;

const KIND: usize = 1;
const NONCE: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Note {
    /// Through the rendezvous. `edition` counts the sender's changes of address, and `heard` is the latest of ours.
    Addresses { public: SocketAddr, private: SocketAddr, edition: u32, heard: u32, wants_reply: bool },
    /// Straight across.
    Probe(Stamp),
    /// As large as its probe.
    ProbeAck(Stamp),
}

/// When a probe left, in milliseconds on its sender's clock. So an old probe or an old answer shows its age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Small,
    /// Padded to the game's largest datagram.
    Full,
}

impl Size {
    pub fn of(datagram: &[u8]) -> Self {
        if datagram.len() < MAX_DATAGRAM { Self::Small } else { Self::Full }
    }
}

/// What is under the seal.
#[derive(Serialize, Deserialize)]
struct Contents {
    guest: GuestId,
    is_from_host: bool,
    note: Note,
}

pub struct NoteSealer {
    cipher: Aes256Gcm,
    is_host: bool,
}

pub fn is_note(datagram: &[u8]) -> bool {
    matches!(datagram, [ADDRESSES | PROBE | PROBE_ACK, ..])
}

impl NoteSealer {
    pub fn new(code: &Code, is_host: bool) -> Self {
        Self { cipher: Aes256Gcm::new(&code.derive::<32>("notes").into()), is_host }
    }

    /// Every end of a room has this one key, and no count to share. So each nonce is random.
    pub fn seal(&self, guest: GuestId, note: Note, size: Size) -> Vec<u8> {
        let contents = Contents { guest, is_from_host: self.is_host, note };
        let mut plain = postcard::to_vec(&contents).expect("it is plain data");
        if size == Size::Full {
            plain.resize(MAX_DATAGRAM - KIND - NONCE - TAG, 0);
        }
        let nonce = random::<NONCE>();
        let sealed = self.cipher.encrypt(&nonce.into(), &plain[..]).expect("it is short");
        let kind = match note {
            Note::Addresses { .. } => ADDRESSES,
            Note::Probe(_) => PROBE,
            Note::ProbeAck(_) => PROBE_ACK,
        };
        [&[kind], &nonce[..], &sealed].concat()
    }

    /// One of our own that comes back is refused. A probe of the other's private address may well reach ourselves.
    pub fn open(&self, datagram: &[u8]) -> Option<(GuestId, Note)> {
        let (&nonce, sealed) = datagram.get(KIND..)?.split_first_chunk::<NONCE>()?;
        let plain = self.cipher.decrypt(&nonce.into(), sealed).ok()?;
        let Contents { guest, is_from_host, note } = postcard::from_bytes(&plain).ok()?;
        (is_from_host != self.is_host).then_some((guest, note))
    }
}
