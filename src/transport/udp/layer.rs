//! The one place at which something can stand between the connections and the sockets.
//!
//! Each method's body here is what the plain transport does, which is next to nothing. Chapter 12 puts another layer in
//! its place, and no other file changes for that.

use std::fmt::Debug;
use std::time::Instant;

use super::handshake::{Decision, Request};
use super::packet::{Packet, Secret};
use super::peer::Peer;
use super::port::Arrival;
use crate::transport::DisconnectReason;

/// What a datagram turns out to be.
pub enum Inbound<'a> {
    Packet(Packet<'a>),
    /// The last step of a handshake of the layer's own. Its sender may come in, if there is room.
    #[cfg_attr(not(feature = "secure"), expect(dead_code))]
    Vetted,
}

pub trait Layer: Debug + Send + Sync {
    /// Reads a datagram. `peer` is the one whose session it names, and `room` may hold the packet that is in it.
    fn open<'a>(
        &mut self,
        datagram: &'a [u8],
        _room: &'a mut Vec<u8>,
        _peer: Option<&mut Peer>,
        _at: Arrival,
    ) -> Option<Inbound<'a>> {
        let (_, packet) = Packet::parse(datagram)?;
        Some(Inbound::Packet(packet))
    }

    /// Turns the peer's packet at `out[start..]` into the datagram that is to go, or takes it away.
    fn wrap(&mut self, _peer: &mut Peer, _out: &mut Vec<u8>, _start: usize, _now: Instant) {}

    /// The last word on a request that the handshake would admit.
    fn vet(&mut self, packet: Packet<'_>, _request: Request, _secret: Secret, _now: Instant) -> Decision {
        match packet {
            Packet::Connect { .. } => Decision::Admit,
            _ => Decision::Answer(Packet::NotSecure),
        }
    }

    fn on_added(&mut self, _peer: &Peer) {}

    /// The system says that nothing listens at this server's address.
    fn on_refused(&mut self, peer: &mut Peer, _now: Instant) {
        peer.connection.end(DisconnectReason::Refused);
    }

    /// Returns the reason that the game is to be told.
    fn on_removed(&mut self, _peer: &Peer, reason: DisconnectReason) -> DisconnectReason {
        reason
    }

    /// Runs the layer's own timers.
    fn advance(&mut self, _now: Instant) {}

    fn next_deadline(&self) -> Option<Instant> {
        None
    }
}

#[derive(Debug)]
pub struct Plain;

impl Layer for Plain {}
