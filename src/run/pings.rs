//! The round trip as a player feels it, through queues, relays and resends.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::Network;
use super::conversation::Conversation;
use super::hello::Control;

const PING_EVERY: Duration = Duration::from_secs(1);
/// An answer to an older ping than these is ignored.
const PINGS_KEPT: usize = 16;

/// The number of each recent ping, and when it was sent.
#[derive(Default)]
pub struct Pings(VecDeque<(u32, Instant)>);

impl Pings {
    /// Returns when the next is due.
    pub fn send_if_due(&mut self, conversation: &mut Conversation, network: &mut Network, now: Instant) -> Instant {
        let number = match self.0.back() {
            Some(&(_, sent)) if now < sent + PING_EVERY => return sent + PING_EVERY,
            Some((last, _)) => last.wrapping_add(1),
            None => 1,
        };
        conversation.send_control(network, &Control::Ping { number });
        if self.0.len() == PINGS_KEPT {
            self.0.pop_front();
        }
        self.0.push_back((number, now));
        now + PING_EVERY
    }

    /// What a pong with this number, arriving now, has measured.
    pub fn round_trip(&self, number: u32, now: Instant) -> Option<Duration> {
        self.0.iter().find(|(sent, _)| *sent == number).map(|(_, at)| now - *at)
    }
}
