//! Trying each of a server's addresses, and keeping the failure that says most.

use std::collections::VecDeque;
use std::net::SocketAddr;

use crate::transport::DisconnectReason;

pub struct Attempts {
    untried: VecDeque<SocketAddr>,
    current: Option<SocketAddr>,
    failure: Option<(DisconnectReason, Option<SocketAddr>)>,
}

impl Attempts {
    pub fn new(addresses: &[SocketAddr]) -> Self {
        Self { untried: addresses.iter().copied().collect(), current: None, failure: None }
    }

    pub fn has_more(&self) -> bool {
        !self.untried.is_empty()
    }

    pub fn start_next(&mut self) -> Option<SocketAddr> {
        self.current = self.untried.pop_front();
        self.current
    }

    pub fn on_connected(&mut self) {
        self.failure = None;
    }

    /// Returns the most telling reason so far.
    pub fn on_failed(&mut self, reason: DisconnectReason) -> DisconnectReason {
        self.failure.take_if(|(earlier, _)| weight(*earlier) < weight(reason));
        self.failure.get_or_insert((reason, self.current)).0
    }

    pub fn failure(&self) -> Option<DisconnectReason> {
        self.failure.map(|(reason, _)| reason)
    }

    /// The one that the failure is about, or else the one in use.
    pub fn address(&self) -> Option<SocketAddr> {
        self.failure.map_or(self.current, |(_, address)| address)
    }
}

/// "The server has another code" says more than "nothing is listening" at its other address.
fn weight(reason: DisconnectReason) -> u8 {
    match reason {
        DisconnectReason::Io(_) => 0,
        DisconnectReason::Refused | DisconnectReason::NoAnswer => 1,
        _ => 2,
    }
}
