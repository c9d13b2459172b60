//! Watching a server or a client at work, for a log or a debug screen of your own.

use std::net::SocketAddr;
use std::time::Instant;

use super::hello::Hello;
use super::name::Name;
use super::player::PlayerId;
use crate::transport::{Delivery, DisconnectReason, PeerId, Stats};

/// Is told of all that happens on one network, and can change none of it. Give it to [`super::NetworkBuilder::observer`].
pub trait Observer: Send + Sync {
    /// It is called in the middle of a turn, so it must be quick.
    fn see(&mut self, happening: Happening<'_>, now: Instant);
}

/// One thing that an [`Observer`] sees. Pings and pongs are left out.
#[non_exhaustive]
pub enum Happening<'a> {
    Connected {
        peer: PeerId,
        /// Both ends know it, so it can name the connection in the logs of both.
        client_port: u16,
        remote: SocketAddr,
    },
    /// One of a client's tries has failed before it had a connection.
    Unreached(DisconnectReason),
    /// A client is about to send its hello, or a server has read one.
    Hello(PeerId, &'a Hello),
    Admitted(PeerId, PlayerId, &'a Name),
    /// The message has been queued, and is the last in that peer's queue.
    Sent(PeerId, Glimpse<'a>, StatsOf<'a>),
    Received(PeerId, Glimpse<'a>),
    /// A server is about to say goodbye, for this reason.
    Dismissed(PeerId, &'a str),
    Closed(PeerId, DisconnectReason),
    /// A turn has ended.
    Flushed(StatsOf<'a>),
}

/// Asks the transport for a peer's figures.
pub type StatsOf<'a> = &'a dyn Fn(PeerId) -> Option<Stats>;

/// A message in passing.
#[derive(Clone, Copy)]
pub struct Glimpse<'a> {
    /// As they are on the wire.
    pub bytes: &'a [u8],
    /// What it asked for. Over TCP it got `Reliable` whatever this says.
    pub delivery: Delivery,
    /// Gives its [`super::Message::describe`]. `None` for a hello, a welcome, a goodbye, and what did not decode.
    pub describe: Option<&'a dyn Fn() -> Option<String>>,
}

impl<'a> Glimpse<'a> {
    pub(super) fn of_other(bytes: &'a [u8], delivery: Delivery) -> Self {
        Self { bytes, delivery, describe: None }
    }
}

/// A network's observer, if it has one.
#[derive(Default)]
pub(super) struct Watcher(pub Option<Box<dyn Observer>>);

impl Watcher {
    #[inline]
    pub fn tell(&mut self, happening: Happening<'_>, now: Instant) {
        if let Some(observer) = &mut self.0 {
            observer.see(happening, now);
        }
    }
}
