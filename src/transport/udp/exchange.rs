//! The data packets of an open connection. This file decides what goes into each, and `exchange/incoming.rs` has what
//! one that arrives sets off.
//!
//! This is where the parts meet. Acks settle the fate of packets, fates feed the estimates, and the estimates decide
//! how much may be sent and how much parity goes with it.

mod incoming;

use std::time::{Duration, Instant};

use super::acks::{Received, Sent, SentPacket};
use super::congestion::Congestion;
use super::estimate::{Loss, RoundTrip};
use super::header::Header;
use super::heartbeat::Heartbeat;
use super::packet::PathChange;
use super::parity::{Parity, Protection};
use super::reliable::{ReliableChannel, Run};
use super::retransmit::{RetransmitTimer, Silence, retransmit_timeout};
use super::stall::StallDetector;
use super::switches::Switches;
use super::trace::Tracer;
use super::unreliable::UnreliableChannel;
use crate::transport::{Delivery, DisconnectReason, Stats, earliest};

#[derive(Debug)]
pub struct Exchange {
    // Which packets have arrived, each way.
    received: Received,
    sent: Sent,
    // What they carry.
    unreliable: UnreliableChannel,
    pub reliable: ReliableChannel,
    parity: Parity,
    // What the acks reveal about the link.
    round_trip: RoundTrip,
    loss: Loss,
    congestion: Congestion,
    // What happens when nothing else does.
    retransmit: RetransmitTimer,
    heartbeat: Heartbeat,
    stall: StallDetector,
    // A connection leaves these two as they are.
    pub switches: Switches,
    pub tracer: Tracer,
}

impl Exchange {
    pub fn new(heartbeat: Duration, now: Instant) -> Self {
        Self {
            received: Received::new(now),
            sent: Sent::default(),
            unreliable: UnreliableChannel::default(),
            reliable: ReliableChannel::default(),
            parity: Parity::new(now),
            round_trip: RoundTrip::new(now),
            loss: Loss::new(),
            congestion: Congestion::new(),
            retransmit: RetransmitTimer::new(now),
            heartbeat: Heartbeat::new(heartbeat, now),
            stall: StallDetector::new(now),
            switches: Switches::ALL_ON,
            tracer: Tracer::default(),
        }
    }

    /// Only queues the message.
    #[inline]
    pub fn send(&mut self, delivery: Delivery, message: &[u8]) {
        match delivery {
            Delivery::Reliable => self.reliable.resender.push(message),
            Delivery::Unreliable | Delivery::Newest => self.unreliable.sender.push(delivery, message),
        }
    }

    /// Fills `body` and returns the header to go with it, if there is any reason to send a packet now.
    ///
    /// Call it until it returns `None`. A connection that `is_closing` says goodbye as soon as all is acked.
    pub fn next_packet(&mut self, body: &mut Vec<u8>, is_closing: bool, now: Instant) -> Option<Header> {
        if !self.has_work() && now < self.deadline() {
            return None;
        }
        self.run_retransmit_timer(now);

        let number = self.sent.next_number();
        let window = self.congestion.window();
        let protection = self.protection();
        body.clear();
        // Unreliable messages go first and ignore the window: late, they would be worthless.
        self.unreliable.sender.fill(body);
        let run = self.reliable.fill(body, number, window, self.switches);
        let repaired = self.parity.add_repairs(body, number, &run, protection, now);
        let is_protected = self.parity.protect(body, number, &run, protection, now);

        let is_heartbeat = self.heartbeat.on_packet(body, now);
        if is_heartbeat {
            self.free_spare_memory();
        }
        let is_in_a_hurry = is_closing || self.retransmit.is_backing_off() || self.reliable.resender.is_pressed(window);
        let ack = self.received.take_ack(now);
        // The ack says that a packet which we have rebuilt is missing, and the other end would resend it for nothing.
        let delivered = if self.parity.has_filled_a_gap(ack) { Some(self.reliable.delivered()) } else { None };

        self.await_fate(number, &run, window, now);
        self.tracer.on_sent(number, &run, repaired);
        Some(Header {
            number: number as u16,
            ack,
            first_reliable: run.first_number(),
            delivered,
            ack_now: is_heartbeat || (is_in_a_hurry && !run.is_empty()),
            is_protected,
            is_any_order: !self.switches.order,
        })
    }

    /// Whether something is ready to go without waiting for a timer.
    pub fn has_work(&self) -> bool {
        self.unreliable.sender.queued_bytes() > 0
            || self.reliable.resender.has_work(self.congestion.window())
            || self.parity.has_work()
            || self.received.is_ack_urgent()
    }

    /// When a packet must leave even if there is nothing new to say.
    pub fn deadline(&self) -> Instant {
        let ack = self.received.ack_due();
        let resend = self.reliable.resender.awaits_ack().then(|| self.retransmit.deadline(&self.round_trip));
        let repair = self.parity.deadline(|| self.protection());
        let heartbeat = self.heartbeat.deadline();
        earliest([ack, resend, repair]).map_or(heartbeat, |soonest| soonest.min(heartbeat))
    }

    /// If the wait for an ack has run out, this decides what the next packet is to carry.
    fn run_retransmit_timer(&mut self, now: Instant) {
        if !self.reliable.resender.awaits_ack() {
            // Any wait begins with the packet that is about to leave.
            self.retransmit.restart(now);
            self.stall.on_progress(now);
            return;
        }
        if now < self.retransmit.deadline(&self.round_trip) {
            return;
        }
        match self.retransmit.on_timeout(now) {
            Silence::Loss => self.reliable.resender.on_timeout(),
            // More copies would only clog a slow link. An empty packet's ack shows what is missing just as well.
            Silence::OutageBegins => {
                self.congestion.on_outage();
                self.heartbeat.bring_forward(now);
            }
            Silence::OutageGoesOn => self.heartbeat.bring_forward(now),
        }
    }

    /// How much parity to add now.
    pub fn protection(&self) -> Protection {
        let called_for = Protection::for_link(&self.round_trip, &self.loss);
        self.switches.allow(called_for)
    }

    /// Keeps what the packet carried and how full the window was, for when the acks tell what became of it.
    fn await_fate(&mut self, number: u64, run: &Run, window: usize, now: Instant) {
        if self.reliable.resender.is_held_back(window) {
            self.congestion.on_full();
        }
        let window_in_use = !run.is_empty() && self.reliable.resender.would_fill(window);
        self.sent.push(SentPacket { number, at: now, reliable: run.numbers.clone(), window_in_use, acked: false });
    }

    /// A heartbeat means a lull, in which the queues can give back what a burst made them take.
    fn free_spare_memory(&mut self) {
        self.sent.shrink();
        self.reliable.resender.shrink();
        self.unreliable.sender.shrink();
    }
}

/// What `connection.rs` asks and tells, beside the packets.
impl Exchange {
    /// What is on its way went to an address that is no more. That says nothing about the link.
    pub fn on_new_path(&mut self, change: PathChange, now: Instant) {
        if change == PathChange::Address {
            self.congestion = Congestion::new();
            self.round_trip = RoundTrip::new(now);
        }
        for packet in self.sent.abandon() {
            self.reliable.resender.on_lost(&packet);
        }
        self.parity.forget_all();
        self.retransmit.on_progress(now);
        self.ack_at_once(now);
    }

    /// Our own loop has stood still, so that nothing got through is no fault of the link.
    pub fn excuse_pause(&mut self, now: Instant) {
        self.stall.on_progress(now);
    }

    /// When to give up if no more reliable chunks get through, and why.
    pub fn stalls(&self, idle_timeout: Duration) -> Option<(Instant, DisconnectReason)> {
        if !self.reliable.resender.awaits_ack() {
            return None;
        }
        Some(self.stall.gives_up(self.queued_bytes(), self.retransmit_timeout(), idle_timeout))
    }

    pub fn retransmit_timeout(&self) -> Duration {
        retransmit_timeout(&self.round_trip)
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
        self.reliable.resender.queued_bytes() + self.unreliable.sender.queued_bytes()
    }

    /// The figures that the exchange knows. The byte counts are the transport's.
    pub fn stats(&self) -> Stats {
        let round_trip = self.round_trip.measured();
        Stats {
            round_trip,
            loss: round_trip.map(|_| self.loss.share()),
            resent: Some(self.reliable.resender.resent),
            queued_bytes: self.queued_bytes(),
            unacked_messages: Some(self.reliable.resender.unacked_messages),
            ..Stats::default()
        }
    }
}
