//! One socket's side of a meeting, with no I/O: its registration, its peers, and which of them each datagram is for.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::candidates::Provenance;
use super::notes::{Note, NoteSealer, Size, Stamp, is_note};
use super::peer::{OwnAddresses, Peer};
use super::registration::Registration;
use super::stun;
use super::via::{PeerPath, Standing, Via};
use super::wire::{Datagram, GuestId, Owner, Role, RoomId};
use crate::netcode::TokenBucket;
use crate::sys::Path;
use crate::transport::secure::random;
use crate::transport::{DisconnectReason, earliest};

/// A host forgets a guest who has been silent for this long.
const GUEST_LASTS: Duration = Duration::from_secs(30);
const MAX_PEERS: usize = 256;
/// Whoever has the code can name any address as their own. This is all that such an address can be sent.
const PROBE_BURST: u32 = 400;
const PROBES_A_SECOND: u32 = 40;

pub struct Meeting {
    via: Via,
    role: Role,
    pub registration: Registration,
    sealer: NoteSealer,
    private: SocketAddr,
    /// `None` until the rendezvous has said what we look like.
    own: Option<OwnAddresses>,
    /// A guest has one, under its own id.
    peers: BTreeMap<GuestId, Peer>,
    probes: TokenBucket,
    started: Instant,
    reported: Standing,
    /// For the socket to take and send.
    pub outgoing: Vec<(Path, Vec<u8>)>,
    /// For the transport to take: those whose game has changed its way.
    pub rerouted: Vec<GuestId>,
}

/// Whom a datagram of the game's is from.
pub enum Sender {
    Peer(GuestId),
    /// Such as the host's own player.
    Other,
}

impl Meeting {
    pub fn new(via: &Via, is_host: bool, private: SocketAddr, now: Instant) -> Self {
        let role = if is_host { Role::Host(Owner(random())) } else { Role::Guest(GuestId::random(private.port())) };
        let room = RoomId(via.code.derive("room"));
        Self {
            via: via.clone(),
            role,
            registration: Registration::new(via.addresses(), room, role, now),
            sealer: NoteSealer::new(&via.code, is_host),
            private,
            own: None,
            peers: BTreeMap::new(),
            probes: TokenBucket::new(PROBE_BURST, PROBES_A_SECOND, now),
            started: now,
            reported: Standing::Calling,
            outgoing: Vec::new(),
            rerouted: Vec::new(),
        }
    }

    /// A guest's own id.
    pub fn guest(&self) -> Option<GuestId> {
        if let Role::Guest(guest) = self.role { Some(guest) } else { None }
    }

    /// Takes any datagram. If it is the game's, returns that part of it.
    pub fn receive<'a>(&mut self, from: Path, datagram: &'a [u8], now: Instant) -> Option<(Sender, &'a [u8])> {
        if from.remote == self.registration.address() {
            // This machine may have moved to another network since we began.
            if let Some(local) = from.local {
                self.private.set_ip(local);
            }
            return self.receive_from_rendezvous(datagram, now);
        }
        if is_note(datagram) {
            self.receive_probe(from, datagram, now);
            return None;
        }
        Some((self.sender_at(from.remote), datagram))
    }

    fn sender_at(&self, address: SocketAddr) -> Sender {
        // An address may have passed from a guest who has gone to a new one.
        let claimants = self.peers.iter().filter(|(_, peer)| peer.puncher.candidates.sources.contains(&address));
        match claimants.max_by_key(|(_, peer)| peer.last_heard) {
            Some((&guest, _)) => Sender::Peer(guest),
            None => Sender::Other,
        }
    }

    fn receive_from_rendezvous<'a>(&mut self, datagram: &'a [u8], now: Instant) -> Option<(Sender, &'a [u8])> {
        match Datagram::parse(datagram) {
            Some(Datagram::Reply(reply)) => self.registration.on_reply(reply, now),
            Some(Datagram::Relayed(guest, inner)) => {
                self.peer(guest, now)?.last_heard = now;
                if !is_note(inner) {
                    return Some((Sender::Peer(guest), inner));
                }
                let (about, note) = self.sealer.open(inner)?;
                if about == guest {
                    self.peer(guest, now)?.on_relayed_note(note, now);
                }
            }
            _ if stun::is_stun(datagram) => self.registration.on_stun(datagram),
            _ => {}
        }
        None
    }

    fn receive_probe(&mut self, from: Path, datagram: &[u8], now: Instant) {
        let clock = self.clock(now);
        let size = Size::of(datagram);
        let Some((guest, note)) = self.sealer.open(datagram) else { return };
        let Some(peer) = self.peers.get_mut(&guest) else { return };
        match note {
            Note::Probe(stamp) => {
                match peer.puncher.on_probe(from.remote, stamp, now) {
                    Provenance::Doubtful => return,
                    Provenance::Old => {}
                    Provenance::Fresh | Provenance::FreshFromNewAddress => peer.last_heard = now,
                }
                let ack = self.sealer.seal(guest, Note::ProbeAck(stamp), size);
                self.outgoing.push((from, ack));
            }
            Note::ProbeAck(stamp) => peer.puncher.on_ack(from.remote, stamp, size, clock, now),
            Note::Addresses { .. } => {}
        }
    }

    /// Makes it, if that may be.
    fn peer(&mut self, guest: GuestId, now: Instant) -> Option<&mut Peer> {
        let has_room = self.peers.len() < MAX_PEERS || self.peers.contains_key(&guest);
        let is_another_guest = self.guest().is_some_and(|own| own != guest);
        if !has_room || is_another_guest {
            return None;
        }
        Some(self.peers.entry(guest).or_insert_with(|| Peer::new(now)))
    }

    /// Queues a datagram of the game's, by the best way that there is now.
    pub fn send(&mut self, guest: GuestId, datagram: &[u8]) {
        if let Some(peer) = self.peers.get_mut(&guest) {
            peer.puncher.size_check.on_game_datagram(datagram.len());
        }
        match self.peers.get(&guest).and_then(Peer::direct_address) {
            Some(address) => self.outgoing.push((address.into(), datagram.to_vec())),
            None => self.send_to_rendezvous(Datagram::Relayed(guest, datagram).to_bytes()),
        }
    }

    fn send_to_rendezvous(&mut self, datagram: Vec<u8>) {
        self.outgoing.push((self.registration.address().into(), datagram));
    }

    /// Does what is due.
    pub fn poll(&mut self, now: Instant) {
        for question in self.registration.poll(now) {
            self.send_to_rendezvous(question);
        }
        self.notice_own_address(now);
        match self.guest() {
            Some(own) if self.registration.was_accepted => {
                self.peer(own, now);
            }
            Some(_) => {}
            None => self.peers.retain(|_, peer| now < peer.last_heard + GUEST_LASTS),
        }
        self.probe(now);
        self.tell_addresses(now);
        self.report_standing(now);
        self.choose_paths(now);
    }

    fn notice_own_address(&mut self, now: Instant) {
        let Some(public) = self.registration.public else { return };
        let private = self.private;
        if self.own.is_some_and(|own| own.public == public && own.private == private) {
            return;
        }
        let edition = self.own.map_or(1, |own| own.edition.saturating_add(1));
        self.own = Some(OwnAddresses { public, private, edition });
        for peer in self.peers.values_mut() {
            peer.puncher.try_again(now);
        }
        log::info!(target: self.who(), public:%, private:%; "address");
        self.via.tell(format!("from outside, this machine is {public}"));
    }

    fn probe(&mut self, now: Instant) {
        let clock = self.clock(now);
        for (&guest, peer) in &mut self.peers {
            for probe in peer.puncher.poll(clock, now) {
                let has_answered = peer.puncher.last_way == Some(probe.to);
                if has_answered || self.probes.spend(1, now) {
                    let sealed = self.sealer.seal(guest, Note::Probe(clock), probe.size);
                    self.outgoing.push((probe.to.into(), sealed));
                }
            }
        }
    }

    fn tell_addresses(&mut self, now: Instant) {
        let Some(own) = self.own else { return };
        let role = self.role;
        for (&guest, peer) in self.peers.iter_mut().filter(|(_, peer)| is_met(role, peer)) {
            if let Some(note) = peer.tell(own, now) {
                let sealed = self.sealer.seal(guest, note, Size::Small);
                let relayed = Datagram::Relayed(guest, &sealed).to_bytes();
                self.outgoing.push((self.registration.address().into(), relayed));
            }
        }
    }

    fn report_standing(&mut self, now: Instant) {
        let standing = match self.registration.trouble(now) {
            Some(trouble) => Standing::Problem(trouble.to_string()),
            None if self.registration.was_accepted => Standing::Accepted,
            None => Standing::Calling,
        };
        if standing != self.reported {
            self.via.set_standing(standing.clone(), self.registration.address(), self.who());
            self.reported = standing;
        }
    }

    fn choose_paths(&mut self, now: Instant) {
        let who = self.who();
        let role = self.role;
        let has_relay = self.registration.trouble(now).is_none();
        for (&guest, peer) in self.peers.iter_mut().filter(|(_, peer)| is_met(role, peer)) {
            let path = match peer.puncher.open_way() {
                // A narrow way is better than none.
                Some(address) if !has_relay => PeerPath::Direct(address),
                _ => peer.puncher.path(),
            };
            let way_before = peer.direct_address();
            if peer.path != Some(path) {
                peer.path = Some(path);
                self.via.set_path(path, who, guest.port());
            }
            if peer.direct_address() != way_before {
                self.rerouted.push(guest);
            }
        }
    }

    pub fn deadline(&self, now: Instant) -> Option<Instant> {
        let mut deadline = Some(self.registration.next_ask);
        for peer in self.peers.values().filter(|peer| is_met(self.role, peer)) {
            let next_tell = self.own.and_then(|own| peer.next_tell(own));
            deadline = earliest([deadline, peer.puncher.deadline(now), next_tell]);
        }
        deadline
    }

    /// Why a guest's connection would get no answer, if the rendezvous is to blame.
    pub fn problem(&self, now: Instant) -> Option<DisconnectReason> {
        let reason = self.registration.trouble(now)?.as_reason()?;
        let had_no_need_of_it = self.peers.values().any(|peer| peer.puncher.last_way.is_some());
        (reason == DisconnectReason::HostLeft || !had_no_need_of_it).then_some(reason)
    }

    /// Its connection is over, so its silence from now on says nothing of the routers.
    pub fn forget(&mut self, guest: GuestId) {
        self.peers.remove(&guest);
    }

    pub fn leave(&mut self) {
        self.send_to_rendezvous(self.registration.goodbye());
    }

    fn clock(&self, now: Instant) -> Stamp {
        Stamp((now - self.started).as_millis() as u64)
    }

    fn who(&self) -> &'static str {
        if self.guest().is_some() { "client" } else { "server" }
    }
}

/// The guest speaks first, so a last packet from one who has left starts nothing at the host.
fn is_met(own_role: Role, peer: &Peer) -> bool {
    matches!(own_role, Role::Guest(_)) || peer.has_told_us()
}
