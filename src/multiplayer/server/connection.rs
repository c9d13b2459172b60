//! One client as its server knows it: how far it has got, how much it may send, and what its bytes mean.

use std::net::SocketAddr;
use std::time::Instant;

use crate::multiplayer::envelope::{self, Contents};
use crate::multiplayer::hello::{Control, Hello};
use crate::multiplayer::observer::{Glimpse, Happening, Watcher};
use crate::multiplayer::{Ending, Message, PlayerId, Protocol, rate_limit};
use crate::netcode::TokenBucket;
use crate::transport::{Delivery, DisconnectReason, PeerId};

pub struct Connection {
    peer: PeerId,
    pub remote: SocketAddr,
    pub stage: Stage,
    /// After a fault, nothing more of theirs is queued.
    pub is_muted: bool,
    pub rate_limit: TokenBucket,
    /// The cost of its messages that have not been pulled yet.
    pub waiting: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    OwesHello,
    Guest,
    Playing(PlayerId),
    Dismissed,
}

/// All of these wait in one queue, so that a pong or a goodbye comes after the answers to what was sent before it.
pub enum Arrival<P: Protocol> {
    Hello(Box<Hello>),
    Message {
        message: P::ToServer,
        cost: usize,
    },
    Ping {
        number: u32,
        cost: usize,
    },
    /// The reason to send that client away.
    Fault(String),
    Disconnected(DisconnectReason),
    Left(PlayerId, Ending),
}

impl Connection {
    pub fn new(peer: PeerId, remote: SocketAddr, now: Instant) -> Self {
        Self {
            peer,
            remote,
            stage: Stage::OwesHello,
            is_muted: false,
            rate_limit: rate_limit::at_server(now),
            waiting: 0,
        }
    }

    /// Turns the client's bytes into what waits for the game.
    pub fn decode<P: Protocol>(
        &mut self,
        delivery: Delivery,
        bytes: &[u8],
        watcher: &mut Watcher,
        now: Instant,
    ) -> Arrival<P> {
        let glimpse = Glimpse::of_other(bytes, delivery);
        let decoded = match self.stage {
            Stage::OwesHello => self.decode_hello(glimpse, watcher, now),
            _ => self.decode_message(glimpse, watcher, now),
        };
        self.is_muted = decoded.is_err();
        decoded.unwrap_or_else(Arrival::Fault)
    }

    fn decode_hello<P: Protocol>(
        &mut self,
        glimpse: Glimpse,
        watcher: &mut Watcher,
        now: Instant,
    ) -> Result<Arrival<P>, String> {
        self.stage = Stage::Guest;
        watcher.tell(Happening::Received(self.peer, glimpse), now);
        let hello = Hello::check::<P>(glimpse.bytes)?;
        watcher.tell(Happening::Hello(self.peer, &hello), now);
        Ok(Arrival::Hello(hello.into()))
    }

    fn decode_message<P: Protocol>(
        &mut self,
        glimpse: Glimpse,
        watcher: &mut Watcher,
        now: Instant,
    ) -> Result<Arrival<P>, String> {
        let cost = rate_limit::cost(glimpse.bytes);
        self.charge(cost, now)?;
        match envelope::open::<P::ToServer>(glimpse.bytes) {
            Ok(Contents::Game(message)) => {
                let describe = || message.describe();
                let glimpse = Glimpse { delivery: message.delivery(), describe: Some(&describe), ..glimpse };
                watcher.tell(Happening::Received(self.peer, glimpse), now);
                Ok(Arrival::Message { message, cost })
            }
            Ok(Contents::Control(Control::Ping { number })) => Ok(Arrival::Ping { number, cost }),
            Ok(Contents::Control(_)) => Err("that message is one that only a server sends".to_owned()),
            Err(cause) => {
                watcher.tell(Happening::Received(self.peer, glimpse), now);
                Err(format!("that is not a {} message: {cause}", P::NAME))
            }
        }
    }

    /// Counts a message against the limits.
    fn charge(&mut self, cost: usize, now: Instant) -> Result<(), String> {
        if !self.rate_limit.spend(cost, now) {
            return Err(format!("too many messages: the limit is {} a second", rate_limit::PER_SECOND));
        }
        if self.waiting > rate_limit::MAX_WAITING {
            return Err("too many of your messages are waiting for the server's game to take them".to_owned());
        }
        self.waiting += cost;
        Ok(())
    }
}
