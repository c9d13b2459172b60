//! A crash sends no signal, so silence must mean something. An end with nothing to say sends an empty packet.

use std::time::{Duration, Instant};

#[derive(Debug)]
pub struct Heartbeat {
    every: Duration,
    due: Instant,
}

impl Heartbeat {
    /// The first is due at once. It tells a client that it is in, and gives both ends a round trip.
    pub fn new(every: Duration, now: Instant) -> Self {
        Self { every, due: now }
    }

    /// A packet with this `body` is leaving. Returns whether it is to be the heartbeat, which asks for an ack.
    ///
    /// Any packet with a body does a heartbeat's job. A bare ack does not, as nothing answers it.
    pub fn on_packet(&mut self, body: &[u8], now: Instant) -> bool {
        let is_heartbeat = body.is_empty() && self.due <= now;
        if is_heartbeat || !body.is_empty() {
            self.due = now + self.every;
        }
        is_heartbeat
    }

    pub fn bring_forward(&mut self, now: Instant) {
        self.due = now;
    }

    pub fn deadline(&self) -> Instant {
        self.due
    }
}
