//! The loop that drives every game: wait, receive, advance, flush.
//!
//! A server, your seat and a crowd of bots each run it on one thread. It blocks in one place only, so no peer can
//! hold up another, and with nothing to do it uses no processor at all.

use std::io;
use std::time::Instant;

use jiff::Timestamp;
use mio::Events;

use super::Network;
use crate::cli::reactor::Reactor;
use crate::transport::{Event, earliest};

/// One side of a game: a [`super::Host`], or some [`super::Seats`].
pub trait Node {
    fn handle(&mut self, event: Event, now: Now);

    /// Does what is due and empties the outbox into the network. Returns when something will next be due.
    fn advance(&mut self, network: &mut Network, now: Now) -> Option<Instant>;
}

/// One turn. Returns when the next must come, even if no socket is ready.
pub fn turn(node: &mut impl Node, network: &mut Network, ready: &Events, now: Now) -> Option<Instant> {
    network.receive(ready, now.instant, &mut |event| node.handle(event, now));
    let due = node.advance(network, now);
    network.flush(now.instant);
    earliest([due, network.next_deadline()])
}

/// The time, read once a turn. Timers use `instant`, which never jumps. `wall` is only for people to read.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    pub instant: Instant,
    pub wall: Timestamp,
}

impl Now {
    pub fn read() -> Self {
        Self { instant: Instant::now(), wall: Timestamp::now() }
    }
}

/// Turns on real sockets and the real clock. The simulator calls [`turn`] with neither.
pub struct GameLoop {
    pub reactor: Reactor,
    pub network: Network,
    next_turn: Option<Instant>,
}

impl GameLoop {
    /// `network` must be registered with `reactor`.
    pub fn new(reactor: Reactor, network: Network) -> Self {
        Self { reactor, network, next_turn: Some(Instant::now()) }
    }

    /// Blocks until the next turn is needed, or until `deadline` if that is sooner.
    pub fn wait(&mut self, deadline: Option<Instant>) -> io::Result<Now> {
        self.reactor.wait(earliest([self.next_turn, deadline]))?;
        Ok(Now::read())
    }

    /// Makes the next wait return at once.
    pub fn hurry(&mut self) {
        self.next_turn = Some(Instant::now());
    }

    pub fn turn(&mut self, node: &mut impl Node, now: Now) {
        self.next_turn = turn(node, &mut self.network, self.reactor.ready(), now);
    }
}
