//! The protocol with its lid off, for chapter 5: the same `Exchange` that every connection runs, with a record of what
//! it does and switches for its three parts. You carry its datagrams yourself.

use std::ops::Range;
use std::time::Instant;

use super::exchange::Exchange;
use super::packet::{Chunks, MAX_CHUNK, Packet, Session};
use crate::transport::{Config, Delivery, DisconnectReason, Stats};

/// All three are the sender's. The receiver just does what each packet says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Switches {
    /// Send a message again when its packet turns out to be lost.
    pub resend: bool,
    /// Hold a message back until all those before it are delivered.
    pub order: bool,
    /// Copy recent messages into the following packets, without waiting to hear of a loss.
    pub repeat: bool,
}

impl Switches {
    pub const ALL_ON: Self = Self { resend: true, order: true, repeat: true };
}

/// Packets count from 1, and messages from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trace {
    Sent {
        packet: u64,
        messages: Range<u64>,
        /// Its first message had been taken for lost.
        is_resend: bool,
    },
    /// The acks have shown what became of a packet that this end sent.
    Settled { packet: u64, acked: bool },
    /// A packet from the other end, seen for the first time.
    Arrived { packet: u64 },
}

/// One end of a traced exchange. There is no handshake: both ends start open.
#[derive(Debug)]
pub struct Traced {
    exchange: Exchange,
}

impl Traced {
    pub fn new(now: Instant) -> Self {
        let mut exchange = Exchange::new(Config::default().heartbeat, now);
        exchange.trace = Some(Vec::new());
        Self { exchange }
    }

    pub fn set_switches(&mut self, switches: Switches) {
        self.exchange.switches = switches;
        self.exchange.resender.gives_up = !switches.resend;
    }

    /// Queues a reliable message. It must fit one chunk, so that the trace's numbers are those of messages.
    pub fn send<const SIZE: usize>(&mut self, message: &[u8; SIZE]) {
        const { assert!(SIZE > 0 && SIZE <= MAX_CHUNK) };
        self.exchange.send(Delivery::Reliable, message);
    }

    pub fn next_datagram(&mut self, now: Instant) -> Option<Vec<u8>> {
        let (mut body, mut datagram) = (Vec::new(), Vec::new());
        let header = self.exchange.next_packet(&mut body, false, now)?;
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
        match Packet::parse(datagram) {
            _ if self.exchange.is_exhausted() => Err(DisconnectReason::TooSlow),
            Some((_, Packet::Data(header, chunks))) => {
                self.exchange.receive(header, chunks, now, |_, bytes| deliver(bytes))
            }
            _ => Err(DisconnectReason::Protocol),
        }
    }

    /// When to call [`Self::next_datagram`] again, once it has returned `None`.
    pub fn deadline(&self) -> Instant {
        self.exchange.deadline()
    }

    /// What has happened since the last call.
    pub fn take_trace(&mut self) -> Vec<Trace> {
        self.exchange.trace.replace(Vec::new()).unwrap_or_default()
    }

    /// The receiver's window: the message that it is waiting for, and the later ones that it is holding back.
    pub fn window(&self) -> (u64, impl Iterator<Item = u64>) {
        self.exchange.reorderer.window()
    }

    /// How many following packets carry a copy of each message, at the loss that has been measured.
    pub fn repeats(&self) -> u8 {
        self.exchange.repeats()
    }

    pub fn stats(&self) -> Stats {
        self.exchange.stats()
    }
}
