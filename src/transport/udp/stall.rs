//! Noticing that reliable messages have stopped getting through, although the peer can still be heard.
//!
//! Heartbeats are small. On a path that drops only large datagrams they would keep a useless connection open for ever.

use std::time::{Duration, Instant};

use crate::transport::DisconnectReason;

/// Every IP path must carry this much, so a smaller packet was not dropped for its size.
pub const ALWAYS_FITS: usize = 500;
/// Fewer losses in a row than this may be an outage that has just ended.
const LOSSES_IN_A_ROW: u32 = 4;

/// How long the peer's own data can excuse its acks: a first window's time on a link of 1 kbit.
const LONGEST_QUEUE: Duration = Duration::from_secs(100);

/// A resend and its ack take a round trip, and behind a long queue so does the news that one is needed.
const ROUND_TRIPS_AWAITED: u32 = 4;

#[derive(Debug)]
pub struct StallDetector {
    /// When the oldest unacked chunk became that.
    last_progress: Instant,
    /// When any chunk was last acked. Behind a long queue, one resend of the oldest can outlast the timeout.
    last_ack: Instant,
    /// When the peer's own chunks last came. Its acks may be waiting in one queue with more of those.
    last_heard: Instant,
    /// How many acks since then have reported a later packet, and not the one with that chunk.
    losses: u32,
}

impl StallDetector {
    pub fn new(now: Instant) -> Self {
        Self { last_progress: now, last_ack: now, last_heard: now, losses: 0 }
    }

    pub fn on_progress(&mut self, now: Instant) {
        *self = Self::new(now);
    }

    pub fn on_chunks_acked(&mut self, now: Instant) {
        self.last_ack = now;
    }

    pub fn on_chunks_heard(&mut self, now: Instant) {
        self.last_heard = now;
    }

    pub fn on_loss(&mut self) {
        self.losses += 1;
    }

    /// When to give up on the `queued_bytes` that are waiting, and why.
    pub fn gives_up(
        &self,
        queued_bytes: usize,
        round_trip: Duration,
        idle_timeout: Duration,
    ) -> (Instant, DisconnectReason) {
        if self.losses >= LOSSES_IN_A_ROW && queued_bytes > ALWAYS_FITS {
            return (self.last_progress + idle_timeout, DisconnectReason::LargeDatagramsLost);
        }
        let excused_until = self.last_heard.clamp(self.last_ack, self.last_ack + LONGEST_QUEUE);
        let patience = 2 * idle_timeout + LONGEST_QUEUE.min(ROUND_TRIPS_AWAITED * round_trip);
        (excused_until + patience, DisconnectReason::Stalled)
    }
}
