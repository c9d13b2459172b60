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
use std::time::{Duration, Instant};

use super::packet::{Packet, Secret, Session};
use super::sealer::Sealer;
use crate::transport::DisconnectReason;
use crate::transport::secure::{HALF_OPEN_LASTS, HandshakeMessage, Initiator, Key};

const MAX_HALF_OPEN: usize = 10_000;
/// Anyone can forge a refusal, so a client goes on trying for this long after one.
const REFUSAL_STANDS_AFTER: Duration = Duration::from_secs(3);

/// An offer holds for one session and one cookie, and so for one address and a minute.
fn context(session: Session, cookie: u64, secret: Secret) -> Vec<u8> {
    [&b"socketlab udp"[..], &session.0.to_be_bytes(), &cookie.to_be_bytes(), &secret.0.to_be_bytes()].concat()
}

/// What a secure connection has beside the rest.
#[derive(Default)]
pub struct Security {
    /// There from the moment that there are keys.
    pub sealer: Option<Sealer>,
    /// A client's, until then.
    offer: Option<(u64, HandshakeMessage, Initiator)>,
    /// A refusal that may be true, and when it will be believed.
    pub refusal: Option<(Instant, DisconnectReason)>,
}

impl Security {
    pub fn with_keys(sealer: Sealer) -> Self {
        Self { sealer: Some(sealer), ..Self::default() }
    }

    pub fn on_challenge(&mut self, key: &Key, session: Session, cookie: u64, secret: Secret) {
        if self.offer.as_ref().is_none_or(|&(old, ..)| old != cookie) {
            let (initiator, offer) = key.offer(&context(session, cookie, secret));
            self.offer = Some((cookie, offer, initiator));
        }
    }

    pub fn on_answer(&mut self, answer: &HandshakeMessage) {
        let Some((cookie, offer, initiator)) = self.offer.take() else { return };
        match initiator.finish(answer) {
            Ok(cipher) => *self = Self::with_keys(Sealer::new(cipher)),
            Err(initiator) => self.offer = Some((cookie, offer, initiator)),
        }
    }

    pub fn on_refusal(&mut self, reason: DisconnectReason, now: Instant) {
        self.refusal.get_or_insert((now + REFUSAL_STANDS_AFTER, reason));
    }

    /// Appends what goes out in place of `packet`. Until there are keys, a connection has only `Connect` to say.
    pub fn protect(&mut self, packet: &[u8], session: Session, out: &mut Vec<u8>) {
        match (&mut self.sealer, &self.offer) {
            (Some(sealer), _) => sealer.seal(packet, out),
            (None, Some((cookie, offer, _))) => Packet::KeyOffer { cookie: *cookie, offer }.write(session, out),
            (None, None) => out.extend_from_slice(packet),
        }
    }
}

/// A handshake that a server has answered, whose client has sealed nothing yet.
pub struct HalfOpen {
    pub from: SocketAddr,
    pub sealer: Sealer,
    offer: HandshakeMessage,
    answer: HandshakeMessage,
}

/// A secure transport's key, and its handshakes that are under way.
pub struct KeyExchange {
    pub key: Key,
    pub half_open: HashMap<Session, HalfOpen>,
    oldest_first: VecDeque<(Instant, Session)>,
}

impl KeyExchange {
    #[cfg(feature = "secure")]
    pub fn new(key: Key) -> Self {
        Self { key, half_open: HashMap::new(), oldest_first: VecDeque::new() }
    }

    pub fn expire(&mut self, now: Instant) {
        while let Some((_, old)) = self.oldest_first.pop_front_if(|(at, _)| now >= *at + HALF_OPEN_LASTS) {
            self.half_open.remove(&old);
        }
    }

    pub fn next_expiry(&self) -> Option<Instant> {
        self.oldest_first.front().map(|&(at, _)| at + HALF_OPEN_LASTS)
    }

    /// The answer to an offer whose cookie was right.
    pub fn on_offer(
        &mut self,
        from: SocketAddr,
        (session, cookie, secret): (Session, u64, Secret),
        offer: &HandshakeMessage,
        now: Instant,
    ) -> Result<HandshakeMessage, Packet<'static>> {
        match self.half_open.get(&session) {
            // The answer was lost. A second one would have other keys, and the first may only be late.
            Some(known) if (known.from, &known.offer) == (from, offer) => return Ok(known.answer),
            None if self.half_open.len() >= MAX_HALF_OPEN => return Err(Packet::Full),
            _ => {}
        }
        let (cipher, answer) = self.key.answer(&context(session, cookie, secret), offer).ok_or(Packet::WrongCode)?;
        let half_open = HalfOpen { from, sealer: Sealer::new(cipher), offer: *offer, answer };
        if self.half_open.insert(session, half_open).is_none() {
            self.oldest_first.push_back((now, session));
        }
        Ok(answer)
    }
}

impl std::fmt::Debug for Security {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Security")
    }
}

impl std::fmt::Debug for KeyExchange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("KeyExchange")
    }
}
