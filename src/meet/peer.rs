//! All that a meeting knows of one other end: the swap of addresses through the relay, and the way that its game takes.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::notes::Note;
use super::punch::Puncher;
use super::via::PeerPath;

const TELL_EVERY: Duration = Duration::from_millis(200);

/// Where we are. The `edition` counts the changes, from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OwnAddresses {
    pub public: SocketAddr,
    pub private: SocketAddr,
    pub edition: u32,
}

pub struct Peer {
    pub puncher: Puncher,
    /// Which edition of each end's addresses the other has.
    ours_heard: u32,
    theirs_heard: u32,
    next_tell: Instant,
    owes_reply: bool,
    pub last_heard: Instant,
    /// The way that the game's datagrams take, as it was last reported.
    pub path: Option<PeerPath>,
}

impl Peer {
    pub fn new(now: Instant) -> Self {
        Self {
            puncher: Puncher::new(now),
            ours_heard: 0,
            theirs_heard: 0,
            next_tell: now,
            owes_reply: false,
            last_heard: now,
            path: None,
        }
    }

    pub fn has_told_us(&self) -> bool {
        self.theirs_heard > 0
    }

    pub fn on_relayed_note(&mut self, note: Note, now: Instant) {
        let Note::Addresses { public, private, edition, heard, wants_reply } = note else { return };
        self.puncher.on_relayed_note(now);
        self.ours_heard = self.ours_heard.max(heard);
        if edition > self.theirs_heard {
            self.theirs_heard = edition;
            self.puncher.candidates.on_told(public, private);
            self.puncher.try_again(now);
        }
        self.owes_reply |= wants_reply;
    }

    /// The note to send through the relay now, if one is due.
    pub fn tell(&mut self, own: OwnAddresses, now: Instant) -> Option<Note> {
        let wants_reply = self.next_tell(own).is_some_and(|due| due <= now);
        if wants_reply {
            self.next_tell = now + TELL_EVERY;
        }
        let is_due = self.owes_reply || wants_reply;
        self.owes_reply = false;
        let OwnAddresses { public, private, edition } = own;
        is_due.then_some(Note::Addresses { public, private, edition, heard: self.theirs_heard, wants_reply })
    }

    /// Notes go on while probes do. Their replies show that the network is there, and so that a lost probe means something.
    pub fn next_tell(&self, own: OwnAddresses) -> Option<Instant> {
        let is_behind = self.ours_heard < own.edition;
        (is_behind || self.puncher.is_probing()).then_some(self.next_tell)
    }

    /// `None` while the game goes through the relay.
    pub fn direct_address(&self) -> Option<SocketAddr> {
        if let Some(PeerPath::Direct(address)) = self.path { Some(address) } else { None }
    }
}
