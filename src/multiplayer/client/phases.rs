//! A client's way through its phases: try each address, say hello, play, and leave once all has been delivered.

use std::io;
use std::time::{Duration, Instant};

use super::{Client, ClientEvent, Phase};
use crate::multiplayer::{Ending, Happening, Protocol, rate_limit};
use crate::transport::{Delivery, DisconnectReason, TransportKind, earliest};

impl<P: Protocol> Client<P> {
    /// Takes the next step that is due, and returns when to be called again.
    pub(in crate::multiplayer) fn advance(&mut self) -> Option<Instant> {
        let now = self.now();
        let timeout = self.network().timeout;
        if self.waiting > rate_limit::MAX_WAITING {
            self.fail("too many of the server's messages are waiting for the game to take them");
        }
        self.due = match self.phase {
            Phase::Idle if self.ending.is_none() => self.try_next_address(now),
            Phase::Connecting | Phase::Greeting => self.greet(timeout, now),
            Phase::Playing => self.play(timeout, now),
            _ => None,
        };
        if let Some(ending) = self.ending.clone() {
            self.wind_up(ending, now);
        }
        self.due
    }

    fn try_next_address(&mut self, now: Instant) -> Option<Instant> {
        self.phase = Phase::Connecting;
        let started = match self.attempts.start_next() {
            Some(address) => self.network().connect(self.transport(), address),
            None => Err(io::ErrorKind::NotFound.into()),
        };
        match started {
            Ok(peer) => {
                self.peer = Some(peer);
                None
            }
            Err(error) => {
                let reason = DisconnectReason::from(error);
                self.network().tell(Happening::Unreached(reason));
                self.on_unreached(reason);
                // The next address need not wait.
                Some(now)
            }
        }
    }

    fn greet(&mut self, timeout: Duration, now: Instant) -> Option<Instant> {
        if self.phase == Phase::Connecting {
            let peer = self.connected_peer()?;
            self.network().tell(Happening::Hello(peer, &self.hello));
            self.network().send_control(peer, &self.hello);
            self.phase = Phase::Greeting;
            self.receipts.last_progress = now;
        }
        let give_up = self.receipts.last_progress + timeout;
        if now >= give_up {
            self.end(Ending::Unanswered);
        }
        Some(give_up)
    }

    fn play(&mut self, timeout: Duration, now: Instant) -> Option<Instant> {
        for held in std::mem::take(&mut self.held) {
            self.transmit(Delivery::Reliable, &held.bytes, &|| held.words.clone());
        }
        if self.transport() == TransportKind::Udp && self.unconfirmed() > 0 {
            self.receipts.on_unacked(self.stats().unacked_messages?);
        }
        let leaving_due = if self.wants_to_leave { self.leave_when_confirmed(timeout, now) } else { None };
        if self.ending.is_none()
            && let Some(ping) = self.receipts.take_ping(self.wants_to_leave, now)
        {
            self.network().send_control(self.connected_peer()?, &ping);
        }
        earliest([leaving_due, self.receipts.next_ping()])
    }

    /// A closing connection hears no more, and would miss the goodbye of a server that stopped before it had read
    /// everything. So the close waits until all is confirmed.
    fn leave_when_confirmed(&mut self, timeout: Duration, now: Instant) -> Option<Instant> {
        let until = self.receipts.wait_until(timeout, now);
        if self.unconfirmed() == 0 || !self.receipts.uses_pings {
            self.end(Ending::Left);
        } else if now >= until {
            self.end(Ending::Lost(DisconnectReason::Stalled));
        }
        Some(until)
    }

    /// Closes the connection, and tells the game when that has gone.
    fn wind_up(&mut self, ending: Ending, now: Instant) {
        match (self.phase, self.peer) {
            (Phase::Gone, _) | (Phase::Closing, Some(_)) => self.due = None,
            (_, Some(peer)) => {
                self.phase = Phase::Closing;
                self.network().disconnect(peer);
            }
            (_, None) => {
                self.phase = Phase::Gone;
                self.events.push_back((ClientEvent::Left(ending), 0));
                self.due = Some(now);
            }
        }
    }
}
