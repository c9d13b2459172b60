//! A client's way through its phases: try each address, say hello, play, and leave once all has been delivered.

use std::io;
use std::time::{Duration, Instant};

use super::{Client, ClientEvent, Phase};
use crate::multiplayer::{Ending, Protocol, rate_limit};
use crate::transport::{Delivery, DisconnectReason, TransportKind, earliest};

impl<P: Protocol> Client<P> {
    pub(super) fn disconnected(&mut self, reason: DisconnectReason) {
        self.peer = None;
        let reason = match self.conversation.take() {
            Some(conversation) => {
                log::info!(target: self.who, conn = conversation.conn, reason:%; "close");
                reason
            }
            None => {
                log::info!(target: self.who, reason:%; "unreached");
                if reason == DisconnectReason::Local { reason } else { self.attempts.on_failed(reason) }
            }
        };
        match self.phase {
            Phase::Connecting if self.attempts.has_more() => self.phase = Phase::Idle,
            Phase::Connecting | Phase::Greeting => self.end(Ending::NeverConnected(reason)),
            Phase::Closing if self.ending == Some(Ending::Left) => match reason {
                DisconnectReason::Local if self.held.is_empty() => self.receipts.confirm_all(),
                _ if self.unconfirmed() > 0 => self.ending = Some(Ending::Lost(reason)),
                _ => {}
            },
            _ => self.end(Ending::Lost(reason)),
        }
    }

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
        match (self.ending.clone(), self.peer, self.phase) {
            (None, ..) => {}
            (Some(_), _, Phase::Gone) | (_, Some(_), Phase::Closing) => self.due = None,
            (Some(_), Some(peer), _) => {
                self.phase = Phase::Closing;
                self.network().transport(peer.transport()).disconnect(peer, now);
            }
            (Some(ending), None, _) => {
                self.phase = Phase::Gone;
                self.events.push_back((ClientEvent::Left(ending), 0));
                self.due = Some(now);
            }
        }
        self.due
    }

    fn try_next_address(&mut self, now: Instant) -> Option<Instant> {
        self.phase = Phase::Connecting;
        let address = self.attempts.start_next().ok_or(io::ErrorKind::NotFound.into());
        match address.and_then(|address| self.network().transport(self.transport()).connect(address, now)) {
            Ok(peer) => self.peer = Some(peer),
            Err(error) => self.disconnected(error.into()),
        }
        // If that failed at once, the next address need not wait.
        self.peer.is_none().then_some(now)
    }

    fn greet(&mut self, timeout: Duration, now: Instant) -> Option<Instant> {
        if self.phase == Phase::Connecting {
            let (server, mut network) = (self.conversation.as_mut()?, self.network.lock().unwrap());
            if self.hello.follow {
                network.follow(server, &self.hello.name);
            }
            network.send_control(server, &self.hello);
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
        for (bytes, words) in std::mem::take(&mut self.held) {
            self.transmit(Delivery::Reliable, &bytes, || words);
        }
        if self.transport() == TransportKind::Udp && self.unconfirmed() > 0 {
            self.receipts.on_unacked(self.stats().unacked_messages?);
        }
        // A closing connection hears no more, and would miss the goodbye of a server that stopped before it had read
        // everything. So the close waits until all is confirmed.
        let wait = self.wants_to_leave.then(|| self.receipts.wait_until(timeout, now));
        match wait {
            Some(_) if self.unconfirmed() == 0 || !self.receipts.uses_pings => self.end(Ending::Left),
            Some(until) if now >= until => self.end(Ending::Lost(DisconnectReason::Stalled)),
            _ if self.ending.is_some() => {}
            _ => {
                if let Some(ping) = self.receipts.take_ping(self.wants_to_leave, now) {
                    self.network.lock().unwrap().send_control(self.conversation.as_mut()?, &ping);
                }
            }
        }
        earliest([wait, self.receipts.next_ping()])
    }
}
