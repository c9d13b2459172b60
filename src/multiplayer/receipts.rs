//! Pings, and what a client knows to have arrived.
//!
//! A ping measures the round trip as a player feels it, through queues, relays and resends. Over TCP its pong is also a
//! receipt: the stream keeps its order, so the server has handled all that came before the ping. Nothing else can tell,
//! as a write that succeeds has only reached our own kernel. Over UDP the transport's own acks are the receipts.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::hello::Control;
use super::rate_limit;
use crate::netcode::TokenBucket;
use crate::transport::tcp::relay_allowance;
use crate::transport::{Delivery, Stats, TransportKind};

const PING_EVERY: Duration = Duration::from_secs(1);
/// An answer to an older ping than these is ignored. A slow link can have minutes' worth on their way.
const PINGS_KEPT: usize = 1_024;
/// There is room for more only while less than this is waiting in the transport.
const MAX_UNSENT_BYTES: usize = 64 << 10;
/// How often a client that is leaving looks whether its messages have been acknowledged. No event says so.
const ACK_POLL: Duration = Duration::from_millis(20);

/// Totals of the game's messages, from the start of a connection.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Tally {
    reliable_messages: u64,
    bytes: u64,
    /// What they count for against the server's rate limit.
    cost: u64,
}

struct Ping {
    number: u32,
    sent_at: Instant,
    follows: Tally,
}

pub struct Receipts {
    pub transport: TransportKind,
    pub uses_pings: bool,
    pub round_trip: Option<Duration>,
    /// When the server last moved things on, or we began to wait for it.
    pub last_progress: Instant,
    pings: VecDeque<Ping>,
    sent: Tally,
    confirmed: Tally,
    pace: TokenBucket,
}

impl Receipts {
    pub fn new(transport: TransportKind, now: Instant) -> Self {
        Self {
            transport,
            uses_pings: true,
            round_trip: None,
            last_progress: now,
            pings: VecDeque::new(),
            sent: Tally::default(),
            confirmed: Tally::default(),
            pace: rate_limit::at_client(now),
        }
    }

    pub fn on_sent(&mut self, delivery: Delivery, bytes: &[u8]) {
        let cost = rate_limit::cost(bytes);
        self.pace.charge(cost);
        if delivery == Delivery::Reliable {
            self.sent.reliable_messages += 1;
        }
        self.sent.bytes += bytes.len() as u64;
        self.sent.cost += cost as u64;
    }

    pub fn next_ping(&self) -> Option<Instant> {
        self.pings.back().map(|last| last.sent_at + PING_EVERY)
    }

    /// The ping to send now, if any. A client that `is_leaving` needs its receipt at once.
    pub fn take_ping(&mut self, is_leaving: bool, now: Instant) -> Option<Control> {
        let last = self.pings.back();
        let wants_receipt = is_leaving && self.has_pongs() && last.is_some_and(|last| last.follows != self.sent);
        let is_due = wants_receipt || self.next_ping().is_none_or(|due| due <= now);
        if !self.uses_pings || !is_due {
            return None;
        }
        let number = last.map_or(1, |last| last.number.wrapping_add(1));
        if self.pings.len() == PINGS_KEPT {
            self.pings.pop_front();
        }
        self.pings.push_back(Ping { number, sent_at: now, follows: self.sent });
        Some(Control::Ping { number })
    }

    pub fn on_pong(&mut self, number: u32, now: Instant) {
        let Some(ping) = self.pings.iter().rfind(|ping| ping.number == number) else { return };
        self.round_trip = Some(now - ping.sent_at);
        if self.has_pongs() && ping.follows.cost > self.confirmed.cost {
            self.confirmed = ping.follows;
            self.last_progress = now;
        }
    }

    pub fn on_unacked(&mut self, messages: u64) {
        self.confirmed.reliable_messages = self.sent.reliable_messages.saturating_sub(messages);
    }

    pub fn confirm_all(&mut self) {
        self.confirmed = self.sent;
    }

    pub fn unconfirmed(&self) -> u64 {
        self.sent.reliable_messages - self.confirmed.reliable_messages
    }

    pub fn has_room(&mut self, stats: Stats, now: Instant) -> bool {
        stats.queued_bytes < MAX_UNSENT_BYTES
            && self.pace.has_any(now)
            && (!self.has_pongs() || self.sent.cost - self.confirmed.cost < rate_limit::MAX_UNCONFIRMED)
    }

    /// How long a client that is leaving waits for now. Over UDP the transport gives up when it makes no progress.
    pub fn wait_until(&self, timeout: Duration, now: Instant) -> Instant {
        let allowance = relay_allowance(self.sent.bytes - self.confirmed.bytes);
        if self.has_pongs() { self.last_progress + timeout + allowance } else { now + ACK_POLL }
    }

    /// Whether pongs are the receipts.
    fn has_pongs(&self) -> bool {
        self.uses_pings && self.transport == TransportKind::Tcp
    }
}
