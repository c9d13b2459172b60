//! The rendezvous: a machine that both players can reach, which introduces them and relays for them. It has no I/O.
//!
//! It forwards only between a room's host and a guest of that room, and each has proved its address with a cookie. So it
//! cannot be made to send a stream of packets at anyone who did not ask for one.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::budget::{Budget, Limits, Traffic};
use super::rooms::Rooms;
use super::stun;
use super::wire::{Cookie, Datagram, GuestId, Reply, Request, Role, is_introduction};
use crate::transport::udp::{MAX_DATAGRAM, Path};

const COOKIE_SECONDS: u64 = 120;
const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// How busy a rendezvous is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Load {
    /// Those whose host has lately left are among them.
    pub rooms: usize,
    pub guests: usize,
    pub relayed_bytes: u64,
    pub refusals: u64,
}

/// A rendezvous with no socket. [`super::RendezvousServer`] gives it one.
pub struct Rendezvous {
    rooms: Rooms,
    /// Where those in the rooms are. No flood from strangers takes what is kept for their answers.
    members: HashSet<SocketAddr>,
    /// Those who have been told since the last sweep that they send too much.
    warned: HashSet<SocketAddr>,
    budget: Budget,
    cookie_key: RandomState,
    started: Instant,
    next_sweep: Instant,
    load: Load,
}

impl Rendezvous {
    /// With no rooms, and the usual limits.
    pub fn new(now: Instant) -> Self {
        Self::with_limits(Limits::default(), now)
    }

    /// With no rooms.
    pub fn with_limits(limits: Limits, now: Instant) -> Self {
        Self {
            rooms: Rooms::new(limits.rooms_of_one_address),
            members: HashSet::new(),
            warned: HashSet::new(),
            budget: Budget::new(limits),
            cookie_key: RandomState::new(),
            started: now,
            next_sweep: now,
            load: Load::default(),
        }
    }

    /// Takes one datagram, and returns the one that it sets off, if any.
    pub fn receive(&mut self, from: Path, datagram: &[u8], now: Instant) -> Option<(Path, Vec<u8>)> {
        self.sweep(now);
        match Datagram::parse(datagram) {
            Some(Datagram::Relayed(guest, inner)) if inner.len() <= MAX_DATAGRAM => {
                self.relay(from, guest, datagram, now)
            }
            Some(Datagram::Request(request)) => {
                let reply = self.answer(from, request, now)?;
                self.reply(from, reply, now)
            }
            _ => {
                let answer = stun::answer(datagram, from.remote)?;
                self.pay_for(Traffic::Stun, from, answer, now)
            }
        }
    }

    /// Its figures.
    pub fn load(&self) -> Load {
        Load { rooms: self.rooms.room_count(), guests: self.rooms.guest_count(), ..self.load }
    }

    fn answer(&mut self, from: Path, request: Request, now: Instant) -> Option<Reply> {
        let period = (now - self.started).as_secs() / COOKIE_SECONDS;
        let current = self.cookie(from.remote, period);
        let last = self.cookie(from.remote, period.saturating_sub(1));
        if request.cookie != current && request.cookie != last {
            return Some(Reply::AskAgainWith(current));
        }
        if request.is_leaving {
            self.rooms.leave(request.room, request.role, now);
            return None;
        }
        let outcome = match request.role {
            Role::Host(owner) => self.rooms.open(request.room, owner, from, now),
            Role::Guest(guest) => self.rooms.join(request.room, guest, from, now),
        };
        if let Err(refusal) = outcome {
            return Some(Reply::Refused(refusal));
        }
        self.members.insert(from.remote);
        Some(Reply::Accepted)
    }

    fn cookie(&self, address: SocketAddr, period: u64) -> Cookie {
        Cookie(self.cookie_key.hash_one((address, period)).to_be_bytes())
    }

    /// A stranger gets no answer, and one who sends too much is told so once a second.
    fn relay(&mut self, from: Path, guest: GuestId, datagram: &[u8], now: Instant) -> Option<(Path, Vec<u8>)> {
        let to = self.rooms.other_end(from.remote, guest)?;
        let mut paid = self.budget.spend(Traffic::Relayed, from.remote, datagram.len(), now);
        // With the relay used up, two ends can still be introduced, and then play directly.
        if paid.is_err() && is_introduction(datagram) {
            paid = self.budget.spend(Traffic::ToMember, from.remote, datagram.len(), now);
        }
        match paid {
            Ok(()) => {
                self.load.relayed_bytes += datagram.len() as u64;
                Some((to, datagram.to_vec()))
            }
            Err(refusal) => {
                let is_news = self.warned.insert(from.remote);
                if is_news { self.reply(from, Reply::Refused(refusal), now) } else { None }
            }
        }
    }

    fn reply(&mut self, to: Path, reply: Reply, now: Instant) -> Option<(Path, Vec<u8>)> {
        if let Reply::Refused(_) = reply {
            self.load.refusals += 1;
        }
        let traffic = if let Reply::AskAgainWith(_) = reply { Traffic::Cookie } else { Traffic::ToMember };
        self.pay_for(traffic, to, Datagram::Reply(reply).to_bytes(), now)
    }

    fn pay_for(&mut self, traffic: Traffic, to: Path, answer: Vec<u8>, now: Instant) -> Option<(Path, Vec<u8>)> {
        let traffic = if self.members.contains(&to.remote) { Traffic::ToMember } else { traffic };
        self.budget.spend(traffic, to.remote, answer.len(), now).ok()?;
        Some((to, answer))
    }

    fn sweep(&mut self, now: Instant) {
        if now >= self.next_sweep {
            self.next_sweep = now + SWEEP_EVERY;
            self.rooms.sweep(now);
            self.members = self.rooms.addresses().collect();
            self.warned.clear();
        }
    }
}
