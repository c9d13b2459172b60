//! The data packets of an open connection: what goes into each, and what each one that arrives sets off.
//!
//! This is where the parts meet. Acks settle the fate of packets, fates feed the estimates, and the estimates decide
//! how much may be sent and how much parity goes with it.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::acks::{ACK_DELAY, Received, Sent, SentPacket};
use super::chunk::{Chunk, Chunks};
use super::congestion::Congestion;
use super::estimate::{Loss, RoundTrip};
use super::packet::{Ack, Header, MAX_BODY, PathChange, widen};
use super::parity::{Protection, Protector, Rebuilder};
use super::reorder::Reorderer;
use super::resend::Resender;
use super::stall::StallDetector;
use super::unreliable::{UnreliableReceiver, UnreliableSender};
use crate::transport::{Delivery, DisconnectReason, Stats, earliest};

/// Timers ring on multiples of this, so that a thousand peers' timers share a wake-up instead of causing one each.
pub const TIMER_STEP: Duration = Duration::from_millis(10);
/// How long a repair waits for a ride before it gets a packet of its own. Longer than a tick at 30 Hz.
const REPAIR_DELAY: Duration = Duration::from_millis(40);
/// The wait for an ack doubles each time it runs out, up to this.
const LONGEST_BACKOFF: Duration = Duration::from_secs(1);
/// This many timeouts in a row are no ordinary loss.
const OUTAGE_TIMEOUTS: u32 = 3;

#[derive(Debug)]
pub struct Exchange {
    received: Received,
    sent: Sent,
    round_trip: RoundTrip,
    loss: Loss,
    congestion: Congestion,
    pub resender: Resender,
    pub reorderer: Reorderer,
    protector: Protector,
    rebuilder: Rebuilder,
    /// Whether our ack has a hole for a packet that we have rebuilt.
    has_rebuilt: bool,
    /// Whether the last packet left reliable bytes waiting.
    had_backlog: bool,
    unreliable_out: UnreliableSender,
    unreliable_in: UnreliableReceiver,
    last_sent: Instant,
    heartbeat: Duration,
    heartbeat_due: Instant,
    /// Since when reliable chunks have been out with none acked, and how many timeouts in a row came before that.
    waiting_since: Instant,
    timeouts: u32,
    pub stall: StallDetector,
    /// Chapter 5's bench adds the repairs itself, so that it can switch them.
    pub adds_repairs: bool,
}

impl Exchange {
    pub fn new(heartbeat: Duration, now: Instant) -> Self {
        Self {
            received: Received::new(now),
            sent: Sent::default(),
            round_trip: RoundTrip::new(now),
            loss: Loss::new(),
            congestion: Congestion::new(),
            resender: Resender::default(),
            reorderer: Reorderer::default(),
            protector: Protector::default(),
            rebuilder: Rebuilder::default(),
            has_rebuilt: false,
            had_backlog: false,
            unreliable_out: UnreliableSender::default(),
            unreliable_in: UnreliableReceiver::default(),
            last_sent: now,
            heartbeat,
            // The first heartbeat tells a client that it is in, and gives both ends a round trip.
            heartbeat_due: now,
            waiting_since: now,
            timeouts: 0,
            stall: StallDetector::new(now),
            adds_repairs: true,
        }
    }

    #[inline]
    pub fn send(&mut self, delivery: Delivery, message: &[u8]) {
        match delivery {
            Delivery::Reliable => self.resender.push(message),
            Delivery::Unreliable | Delivery::Newest => self.unreliable_out.push(delivery, message),
        }
    }

    /// Fills `body` and returns the header to go with it, if there is any reason to send a packet now.
    pub fn next_packet(&mut self, body: &mut Vec<u8>, closing: bool, now: Instant) -> Option<Header> {
        if !self.has_work() && self.deadline() > now {
            return None;
        }
        let timed_out = self.resend_deadline().is_some_and(|at| at <= now);
        if timed_out {
            self.on_timeout(now);
        }
        if timed_out || !self.resender.awaits_ack() {
            self.waiting_since = now;
        }
        if !self.resender.awaits_ack() {
            self.stall.on_progress(now);
        }
        let (number, window) = (self.sent.next_number(), self.congestion.window());

        // Unreliable messages go first and ignore the window: late, they would be worthless.
        body.clear();
        self.unreliable_out.fill(body);
        let reliable_starts = body.len();
        let reliable = self.resender.fill(body, number, window);
        let is_protected = self.adds_repairs && self.protect(body, reliable_starts, number, reliable.clone(), now);

        let is_heartbeat = body.is_empty() && self.heartbeat_due <= now;
        if is_heartbeat {
            self.shrink();
        }
        if is_heartbeat || !body.is_empty() {
            self.heartbeat_due = now + self.heartbeat;
        }
        let is_waiting = closing || self.timeouts > 0 || self.resender.is_pressed(window);
        let ack = self.received.take_ack(now);
        self.has_rebuilt &= ack.bits != u32::MAX;
        let header = Header {
            number: number as u16,
            ack,
            first_reliable: (!reliable.is_empty()).then_some(reliable.start as u16),
            // Otherwise the other end would resend what we have rebuilt.
            delivered: self.has_rebuilt.then(|| self.reorderer.window().0 as u16),
            is_protected,
            ack_now: is_heartbeat || (is_waiting && !reliable.is_empty()),
        };
        self.congestion.was_full |= self.resender.is_held_back(window);
        let window_in_use = !reliable.is_empty() && self.resender.would_fill(window);
        self.sent.push(SentPacket { number, at: now, reliable, window_in_use, acked: false });
        self.last_sent = now;
        Some(header)
    }

    /// Adds repairs for earlier packets, and returns whether this one will get its own. Its `chunks` end the `body`.
    fn protect(&mut self, body: &mut Vec<u8>, start: usize, packet: u64, chunks: Range<u64>, now: Instant) -> bool {
        if chunks.is_empty() && self.protector.is_empty() {
            return false;
        }
        let (protection, end, backlog) = (self.protection(), body.len(), self.resender.backlog());
        self.protector.write_repairs(body, packet, protection, !chunks.is_empty(), now);
        // New data comes first. What takes two packets is repaired only in a lull, and what takes more is not.
        let is_alone = !std::mem::replace(&mut self.had_backlog, backlog > 0) && backlog == 0;
        let is_protected = protection.repeats > 0 && !chunks.is_empty() && backlog <= MAX_BODY;
        if is_protected {
            self.protector.remember(packet, chunks, &body[start..end], if is_alone { protection.sums } else { 0 }, now);
        }
        is_protected
    }

    pub fn receive(
        &mut self,
        header: Header,
        chunks: Chunks<'_>,
        now: Instant,
        mut deliver: impl FnMut(Delivery, &[u8]),
    ) -> Result<(), DisconnectReason> {
        let Some(packet) = self.received.insert(header.number, now) else { return Ok(()) };
        self.on_delivered(header.delivered, now);
        self.on_ack(header.ack, now);

        let mut repairs = chunks;
        self.receive_chunks(packet, header.first_reliable.unwrap_or(0), &mut repairs, &mut deliver)?;
        let mut is_news = repairs.0.len() < chunks.0.len();
        if header.is_protected || !repairs.0.is_empty() || !self.rebuilder.is_empty() {
            for rebuilt in self.rebuilder.receive(packet, header, chunks) {
                self.receive_rebuilt(rebuilt.first_reliable(), rebuilt.chunks(), &mut deliver)?;
                is_news = true;
            }
        }
        // A bare ack is not acked, or two idle ends would answer each other for ever. Nor is a repair that gave nothing.
        if header.first_reliable.is_some() {
            self.stall.on_chunks_heard(now);
        }
        if header.ack_now || is_news {
            self.received.ack_by(if header.ack_now { now } else { now + ACK_DELAY });
        }
        Ok(())
    }

    pub fn receive_rebuilt(
        &mut self,
        first: u16,
        chunks: Chunks<'_>,
        deliver: &mut impl FnMut(Delivery, &[u8]),
    ) -> Result<(), DisconnectReason> {
        self.has_rebuilt = true;
        self.receive_chunks(0, first, chunks.take_while(|chunk| chunk.delivery == Delivery::Reliable), deliver)
    }

    fn receive_chunks<'a>(
        &mut self,
        packet: u64,
        mut number: u16,
        chunks: impl Iterator<Item = Chunk<'a>>,
        deliver: &mut impl FnMut(Delivery, &[u8]),
    ) -> Result<(), DisconnectReason> {
        for chunk in chunks {
            let mut deliver = |bytes: &[u8]| {
                if !bytes.is_empty() {
                    deliver(chunk.delivery, bytes);
                }
            };
            if chunk.delivery == Delivery::Reliable {
                self.reorderer.receive(number, chunk, &mut deliver)?;
                number = number.wrapping_add(1);
            } else {
                self.unreliable_in.receive(chunk, packet, &mut deliver);
            }
        }
        Ok(())
    }

    fn on_delivered(&mut self, delivered: Option<u16>, now: Instant) {
        let oldest = self.resender.oldest;
        if let Some(delivered) = delivered.and_then(|low| widen(low, oldest)).filter(|&delivered| delivered > oldest) {
            self.resender.on_acked(oldest..delivered);
            self.protector.forget_delivered(delivered);
            self.stall.on_progress(now);
            self.waiting_since = now;
            self.timeouts = 0;
        }
    }

    fn on_ack(&mut self, ack: Ack, now: Instant) {
        let queueing = self.round_trip.is_queueing();
        let oldest = self.resender.oldest;
        let sample = self.sent.apply(ack, now, |packet| {
            let bytes = self.resender.on_acked(packet.reliable.clone());
            self.protector.forget(packet.number);
            self.congestion.on_acked(packet, bytes, queueing);
            if !packet.reliable.is_empty() {
                self.stall.on_chunks_acked(now);
            }
            if bytes > 0 {
                self.waiting_since = now;
                self.timeouts = 0;
            }
        });
        if let Some(sample) = sample {
            self.round_trip.record(sample, now);
        }
        let mut is_oldest_lost = false;
        while let Some(packet) = self.sent.pop_settled(self.round_trip.usual()) {
            self.loss.record(!packet.acked);
            if !packet.acked {
                is_oldest_lost |= packet.reliable.contains(&oldest);
                self.resender.on_lost(&packet);
                self.protector.forget(packet.number);
                self.congestion.on_lost(&packet, self.sent.next_number(), queueing);
            }
        }
        if self.resender.oldest > oldest {
            self.stall.on_progress(now);
        } else if is_oldest_lost {
            self.stall.on_loss();
        }
    }

    fn on_timeout(&mut self, now: Instant) {
        self.timeouts += 1;
        if self.timeouts == OUTAGE_TIMEOUTS {
            self.congestion.on_outage();
        }
        if self.timeouts < OUTAGE_TIMEOUTS {
            self.resender.on_timeout();
        } else {
            // More copies would only clog a slow link. An empty packet's ack shows what is missing just as well.
            self.heartbeat_due = now;
        }
    }

    /// What is on its way went to an address that is no more. That says nothing about the link.
    pub fn on_new_path(&mut self, change: PathChange, now: Instant) {
        if change == PathChange::Address {
            self.congestion = Congestion::new();
            self.round_trip = RoundTrip::new(now);
        }
        self.sent.abandon().for_each(|packet| self.resender.on_lost(&packet));
        self.protector = Protector::default();
        self.waiting_since = now;
        self.timeouts = 0;
        self.ack_at_once(now);
    }

    /// On a full link, repairs would cause the very loss that they are meant to hide.
    pub fn protection(&self) -> Protection {
        if self.round_trip.is_queueing() {
            Protection::default()
        } else {
            self.loss.protection(self.round_trip.longest())
        }
    }

    /// Whether something is ready to go without waiting for a timer.
    pub fn has_work(&self) -> bool {
        self.unreliable_out.queue.len() > 0
            || self.resender.has_work(self.congestion.window())
            || self.protector.has_overflow()
            || self.is_ack_urgent()
    }

    /// When a packet must leave even if there is nothing new to say.
    pub fn deadline(&self) -> Instant {
        let repair = (!self.protector.is_empty() && self.protector.owes_repairs(self.protection()))
            .then(|| self.last_sent + REPAIR_DELAY);
        let soonest = earliest([self.received.ack_due, self.resend_deadline(), repair]);
        soonest.map_or(self.heartbeat_due, |at| at.min(self.heartbeat_due))
    }

    fn resend_deadline(&self) -> Option<Instant> {
        self.resender.awaits_ack().then(|| {
            let timeout = self.retransmit_timeout();
            self.waiting_since + (timeout * (1 << self.timeouts.min(5))).min(LONGEST_BACKOFF).max(timeout)
        })
    }

    /// How long an answer can take when nothing is lost.
    pub fn retransmit_timeout(&self) -> Duration {
        self.round_trip.longest() + ACK_DELAY + TIMER_STEP * 2
    }

    pub fn ack_at_once(&mut self, now: Instant) {
        self.received.ack_by(now);
    }

    pub fn is_ack_urgent(&self) -> bool {
        self.received.is_ack_urgent()
    }

    pub fn is_exhausted(&self) -> bool {
        self.sent.is_exhausted()
    }

    #[inline]
    pub fn queued_bytes(&self) -> usize {
        self.resender.queued_bytes() + self.unreliable_out.queue.len()
    }

    /// The figures that the exchange knows. The byte counts are the connection's.
    pub fn stats(&self) -> Stats {
        Stats {
            round_trip: self.round_trip.measured(),
            loss: self.round_trip.measured().map(|_| self.loss.share()),
            resent: Some(self.resender.resent),
            queued_bytes: self.queued_bytes(),
            unacked_messages: Some(self.resender.unacked_messages),
            ..Stats::default()
        }
    }

    fn shrink(&mut self) {
        self.sent.shrink();
        self.resender.shrink();
        self.unreliable_out.queue.shrink();
    }
}
