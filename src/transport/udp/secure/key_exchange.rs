//! How a secure connection gets its keys. The cookie still comes first, so a forged address costs no key exchange.
//!
//! ```text
//! client                                 server
//!   Connect                       ──▶
//!                                 ◀──    Challenge (cookie)
//!   KeyOffer (cookie, offer)      ──▶      keeps the keys for a few seconds, and has no peer yet
//!                                 ◀──    KeyAnswer
//!   sealed Connect                ──▶      only the offer's maker could seal this, so now there is a peer
//!                                 ◀──    sealed Data
//! ```

use std::collections::{HashMap, VecDeque};
use std::net::SocketAddr;
use std::time::Instant;

use super::sealer::Sealer;
use crate::transport::secure::{HALF_OPEN_LASTS, HandshakeMessage, Initiator, Key};
use crate::transport::udp::handshake::Request;
use crate::transport::udp::packet::{Packet, Secret, Session};

const MAX_HALF_OPEN: usize = 10_000;

/// An offer holds for one session and one cookie, and so for one address and a minute.
fn context(session: Session, cookie: u64, secret: Secret) -> Vec<u8> {
    let mut context = b"socketlab udp".to_vec();
    context.extend(session.0.to_be_bytes());
    context.extend(cookie.to_be_bytes());
    context.extend(secret.0.to_be_bytes());
    context
}

/// How far one connection has come. A client's goes through all three, and a server's begins at the last.
#[derive(Default)]
pub enum Keys {
    #[default]
    None,
    Offered {
        cookie: u64,
        offer: HandshakeMessage,
        initiator: Initiator,
    },
    Agreed(Box<Sealer>),
}

impl Keys {
    pub fn are_agreed(&self) -> bool {
        matches!(self, Self::Agreed(_))
    }

    /// Makes an offer, unless there is one for this cookie already.
    pub fn on_challenge(&mut self, key: &Key, session: Session, cookie: u64, secret: Secret) {
        if matches!(self, Self::Offered { cookie: old, .. } if *old == cookie) {
            return;
        }
        let (initiator, offer) = key.offer(&context(session, cookie, secret));
        *self = Self::Offered { cookie, offer, initiator };
    }

    /// A false answer changes nothing.
    pub fn on_answer(&mut self, answer: &HandshakeMessage) {
        *self = match std::mem::take(self) {
            Self::Offered { cookie, offer, initiator } => match initiator.finish(answer) {
                Ok(cipher) => Self::Agreed(Sealer::new(cipher).into()),
                Err(initiator) => Self::Offered { cookie, offer, initiator },
            },
            other => other,
        };
    }

    /// Appends what goes out in place of `packet`. Until there are keys, a connection may only ask to come in.
    pub fn protect(&mut self, packet: &[u8], out: &mut Vec<u8>) {
        if let Self::Agreed(sealer) = self {
            return sealer.seal(packet, out);
        }
        let Some((session, Packet::Connect { .. })) = Packet::parse(packet) else { return };
        match *self {
            Self::Offered { cookie, offer, .. } => Packet::KeyOffer { cookie, offer }.write(session, out),
            _ => out.extend_from_slice(packet),
        }
    }
}

/// A handshake that a server has answered, whose client has sealed nothing yet.
struct HalfOpen {
    from: SocketAddr,
    offer: HandshakeMessage,
    answer: HandshakeMessage,
    sealer: Sealer,
}

/// A server's handshakes that are under way.
#[derive(Default)]
pub struct HalfOpens {
    by_session: HashMap<Session, HalfOpen>,
    /// When each runs out, the soonest first.
    expiries: VecDeque<(Instant, Session)>,
}

impl HalfOpens {
    /// The answer to an offer whose cookie was right.
    pub fn on_offer(
        &mut self,
        key: &Key,
        request: Request,
        secret: Secret,
        offer: &HandshakeMessage,
        now: Instant,
    ) -> Packet<'static> {
        let Request { from, session, cookie } = request;
        match self.by_session.get(&session) {
            // The answer was lost. A second one would have other keys, and the first may only be late.
            Some(known) if known.from == from && known.offer == *offer => return Packet::KeyAnswer(known.answer),
            None if self.by_session.len() >= MAX_HALF_OPEN => return Packet::Full,
            _ => {}
        }
        let context = context(session, cookie, secret);
        let Some((cipher, answer)) = key.answer(&context, offer) else { return Packet::WrongCode };
        let half_open = HalfOpen { from, offer: *offer, answer, sealer: Sealer::new(cipher) };
        let earlier = self.by_session.insert(session, half_open);
        if earlier.is_none() {
            self.expiries.push_back((now + HALF_OPEN_LASTS, session));
        }
        Packet::KeyAnswer(answer)
    }

    /// What can open the first sealed packet of this session, if it comes from where the offer did.
    pub fn sealer(&mut self, session: Session, from: SocketAddr) -> Option<&mut Sealer> {
        let half_open = self.by_session.get_mut(&session)?;
        (half_open.from == from).then_some(&mut half_open.sealer)
    }

    /// Hands the keys over to the connection that has now begun.
    pub fn finish(&mut self, session: Session) -> Keys {
        match self.by_session.remove(&session) {
            Some(half_open) => Keys::Agreed(half_open.sealer.into()),
            None => Keys::None,
        }
    }

    pub fn expire(&mut self, now: Instant) {
        while let Some((_, session)) = self.expiries.pop_front_if(|(expiry, _)| *expiry <= now) {
            self.by_session.remove(&session);
        }
    }

    pub fn next_expiry(&self) -> Option<Instant> {
        self.expiries.front().map(|&(expiry, _)| expiry)
    }
}
