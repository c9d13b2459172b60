//! The protocol with its lid off, for chapter 5. You carry its datagrams yourself.
//!
//! It is the `Exchange` that every connection runs, with its switches in your hands and its tracer on.

use std::time::Instant;

use super::chunk::Chunks;
use super::exchange::Exchange;
use super::layout::MAX_CHUNK;
use super::packet::{Packet, Session};
use super::parity::Protection;
use super::switches::Switches;
use super::trace::{Trace, Tracer};
use crate::transport::{Config, Delivery, DisconnectReason, Stats};

/// One end of a traced exchange. There is no handshake: both ends start open.
#[derive(Debug)]
pub struct Traced {
    exchange: Exchange,
}

impl Traced {
    /// Every switch starts off.
    pub fn new(now: Instant) -> Self {
        let mut exchange = Exchange::new(Config::default().heartbeat, now);
        exchange.switches = Switches::default();
        exchange.tracer = Tracer::on();
        Self { exchange }
    }

    pub fn set_switches(&mut self, switches: Switches) {
        self.exchange.switches = switches;
    }

    /// Queues a reliable message. It must fit one chunk, so that the trace's numbers are those of messages.
    pub fn send<const SIZE: usize>(&mut self, message: &[u8; SIZE]) {
        const { assert!(SIZE > 0 && SIZE <= MAX_CHUNK) };
        self.exchange.send(Delivery::Reliable, message);
    }

    pub fn next_datagram(&mut self, now: Instant) -> Option<Vec<u8>> {
        let mut body = Vec::new();
        let header = self.exchange.next_packet(&mut body, false, now)?;
        let mut datagram = Vec::new();
        Packet::Data(header, Chunks(&body)).write(Session(0), &mut datagram);
        Some(datagram)
    }

    /// Fails if this is not a data packet, or if the other end has long stopped acking.
    pub fn receive(
        &mut self,
        datagram: &[u8],
        now: Instant,
        mut deliver: impl FnMut(&[u8]),
    ) -> Result<(), DisconnectReason> {
        if self.exchange.is_exhausted() {
            return Err(DisconnectReason::TooSlow);
        }
        let Some((_, Packet::Data(header, body))) = Packet::parse(datagram) else {
            return Err(DisconnectReason::Protocol);
        };
        self.exchange.receive(header, body, now, |_, message| deliver(message))
    }

    /// A few words for a log. Numbers are as on the wire, where they wrap.
    pub fn describe(datagram: &[u8]) -> String {
        let Some((_, Packet::Data(header, chunks))) = Packet::parse(datagram) else { return "junk".to_owned() };
        let number = header.number;
        let first = header.first_reliable.unwrap_or(0);
        match chunks.count() as u16 {
            0 => format!("ack {} in packet {number}", header.ack.newest),
            1 => format!("packet {number} message {first}"),
            count => format!("packet {number} messages {first}..{}", first.wrapping_add(count - 1)),
        }
    }

    /// When to call [`Self::next_datagram`] again, once it has returned `None`.
    pub fn deadline(&self) -> Instant {
        self.exchange.deadline()
    }

    /// What has happened since the last call.
    pub fn take_trace(&mut self) -> Vec<Trace> {
        self.exchange.tracer.take()
    }

    /// The receiver's window: the message that it is waiting for, and the later ones that it is holding back.
    pub fn window(&self) -> (u64, impl Iterator<Item = u64>) {
        let reorderer = &self.exchange.reliable.reorderer;
        (reorderer.next(), reorderer.held())
    }

    /// What the switches allow of what the measured loss calls for.
    pub fn protection(&self) -> Protection {
        self.exchange.protection()
    }

    pub fn stats(&self) -> Stats {
        self.exchange.stats()
    }
}
