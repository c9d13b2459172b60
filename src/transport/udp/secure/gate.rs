//! What a secure transport does with each datagram on its way in and out. Only a sealed one reaches a connection.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::key_exchange::{HalfOpens, Keys};
use super::sealer::{Rejection, is_sealed};
use crate::transport::secure::Key;
use crate::transport::udp::handshake::{Decision, Request};
use crate::transport::udp::layer::{Inbound, Layer};
use crate::transport::udp::packet::{Packet, Secret, Session};
use crate::transport::udp::peer::{Peer, Side};
use crate::transport::udp::port::Arrival;
use crate::transport::{DisconnectReason, PeerId};

/// Anyone can forge a refusal, so a client goes on trying for this long after one.
const REFUSAL_STANDS_AFTER: Duration = Duration::from_secs(3);

pub struct Gate {
    key: Key,
    half_opens: HalfOpens,
    guards: FxHashMap<PeerId, Guard>,
    /// The packet that is being sealed.
    plain: Vec<u8>,
}

/// What a secure connection has beside the rest.
struct Guard {
    keys: Keys,
    /// A refusal that nothing has proved false yet.
    refusal: Option<Refusal>,
}

#[derive(Clone, Copy)]
struct Refusal {
    reason: DisconnectReason,
    believed_at: Instant,
}

impl Gate {
    pub fn new(key: Key) -> Self {
        Self { key, half_opens: HalfOpens::default(), guards: FxHashMap::default(), plain: Vec::new() }
    }

    fn open_sealed<'a>(
        &mut self,
        datagram: &[u8],
        room: &'a mut Vec<u8>,
        peer: &Peer,
        at: Arrival,
    ) -> Option<Packet<'a>> {
        let guard = self.guards.get_mut(&peer.id)?;
        let Keys::Agreed(sealer) = &mut guard.keys else { return None };
        let opened = match sealer.open(datagram, room) {
            Ok(opened) => opened,
            Err(check) => return reject(peer, check),
        };
        // A copy that someone races to us from elsewhere must not make the true one look like a replay.
        if !peer.is_elsewhere(at.path) {
            sealer.note_seen(&opened);
        }
        guard.refusal = None;
        let (_, packet) = Packet::parse(opened.packet)?;
        Some(packet)
    }

    /// An unsealed packet is good only for the steps of the handshake that come before there are keys.
    fn open_unsealed<'a>(&mut self, datagram: &'a [u8], peer: &mut Peer, now: Instant) -> Option<Packet<'a>> {
        let (session, packet) = Packet::parse(datagram)?;
        let guard = self.guards.get_mut(&peer.id)?;
        let needs_keys = !guard.keys.are_agreed();
        match packet {
            Packet::Challenge { cookie, secret } if needs_keys => {
                guard.keys.on_challenge(&self.key, session, cookie, secret);
                Some(packet)
            }
            Packet::KeyAnswer(answer) if needs_keys => {
                guard.keys.on_answer(&answer);
                if !guard.keys.are_agreed() {
                    return None;
                }
                guard.refusal = None;
                peer.connection.retry_at_once(now);
                Some(packet)
            }
            // These are late copies from the handshake.
            Packet::Connect { .. } | Packet::Challenge { .. } | Packet::KeyOffer { .. } | Packet::KeyAnswer(_) => None,
            _ => match packet.refusal() {
                Some(reason) if peer.connection.is_connecting() => {
                    guard.suspect(reason, now);
                    None
                }
                _ => reject(peer, Rejection::Unsealed),
            },
        }
    }

    /// A datagram of no connection may ask for one, or finish the handshake of a half-open one.
    fn open_from_stranger<'a>(&mut self, datagram: &'a [u8], room: &mut Vec<u8>, at: Arrival) -> Option<Inbound<'a>> {
        if !is_sealed(datagram) {
            let (_, packet) = Packet::parse(datagram)?;
            let is_request = packet.cookie_of_request().is_some();
            return is_request.then_some(Inbound::Packet(packet));
        }
        let session = Session::of(datagram)?;
        let sealer = self.half_opens.sealer(session, at.path.remote)?;
        let opened = sealer.open(datagram, room).ok()?;
        sealer.note_seen(&opened);
        let (_, packet) = Packet::parse(opened.packet)?;
        matches!(packet, Packet::Connect { .. }).then_some(Inbound::Vetted)
    }
}

impl Layer for Gate {
    fn open<'a>(
        &mut self,
        datagram: &'a [u8],
        room: &'a mut Vec<u8>,
        peer: Option<&mut Peer>,
        at: Arrival,
    ) -> Option<Inbound<'a>> {
        match peer {
            Some(peer) if is_sealed(datagram) => self.open_sealed(datagram, room, peer, at).map(Inbound::Packet),
            Some(peer) => self.open_unsealed(datagram, peer, at.now).map(Inbound::Packet),
            None => self.open_from_stranger(datagram, room, at),
        }
    }

    fn wrap(&mut self, peer: &mut Peer, out: &mut Vec<u8>, start: usize, now: Instant) {
        self.plain.clear();
        self.plain.extend_from_slice(&out[start..]);
        out.truncate(start);
        let Some(guard) = self.guards.get_mut(&peer.id) else { return };
        match guard.refusal {
            Some(refusal) if refusal.believed_at <= now && peer.connection.is_connecting() => {
                peer.connection.end(refusal.reason);
            }
            _ => guard.keys.protect(&self.plain, out),
        }
    }

    fn vet(&mut self, packet: Packet<'_>, request: Request, secret: Secret, now: Instant) -> Decision {
        let answer = match packet {
            Packet::KeyOffer { offer, .. } => self.half_opens.on_offer(&self.key, request, secret, &offer, now),
            _ => Packet::CodeNeeded,
        };
        Decision::Answer(answer)
    }

    fn on_added(&mut self, peer: &Peer) {
        let keys = match peer.side {
            Side::Client => Keys::None,
            Side::Server => self.half_opens.finish(peer.connection.session),
        };
        self.guards.insert(peer.id, Guard { keys, refusal: None });
    }

    /// The system has it from a packet that anyone could forge.
    fn on_refused(&mut self, peer: &mut Peer, now: Instant) {
        if let Some(guard) = self.guards.get_mut(&peer.id)
            && peer.connection.is_connecting()
        {
            guard.suspect(DisconnectReason::Refused, now);
        }
    }

    /// Whoever gives up on a connect has no time to see a refusal proved false, so it stands.
    fn on_removed(&mut self, peer: &Peer, reason: DisconnectReason) -> DisconnectReason {
        let refusal = self.guards.remove(&peer.id).and_then(|guard| guard.refusal);
        match (reason, refusal) {
            (DisconnectReason::NoAnswer | DisconnectReason::Local, Some(refusal)) => refusal.reason,
            _ => reason,
        }
    }

    fn advance(&mut self, now: Instant) {
        self.half_opens.expire(now);
    }

    fn next_deadline(&self) -> Option<Instant> {
        self.half_opens.next_expiry()
    }
}

impl Guard {
    fn suspect(&mut self, reason: DisconnectReason, now: Instant) {
        self.refusal.get_or_insert(Refusal { reason, believed_at: now + REFUSAL_STANDS_AFTER });
    }
}

/// Logs which check has stopped one of this peer's packets.
fn reject<'a>(peer: &Peer, check: Rejection) -> Option<Packet<'a>> {
    let who = match peer.side {
        Side::Client => "client",
        Side::Server => "server",
    };
    log::info!(target: who, conn = peer.client_port, check:%; "rejected");
    None
}

/// It shows no keys.
impl std::fmt::Debug for Gate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Gate")
    }
}
