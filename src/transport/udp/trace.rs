//! A record of what an exchange does, for chapter 5's picture. A connection keeps none.

use std::ops::Range;

use super::acks::SentPacket;
use super::parity::Repaired;
use super::reliable::Run;

/// Packets count from 1, and messages from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trace {
    Sent {
        packet: u64,
        messages: Range<u64>,
        /// Its first message had been taken for lost.
        is_resend: bool,
        repaired: Option<Repaired>,
    },
    /// The acks have shown what became of a packet that this end sent.
    Settled { packet: u64, acked: bool },
    /// A packet from the other end, seen for the first time.
    Arrived {
        packet: u64,
        /// The messages that its repairs gave back, though their own packets never came.
        rebuilt: Vec<u64>,
    },
}

/// By default it is off, and each call does nothing.
#[derive(Debug, Default)]
pub struct Tracer(Option<Vec<Trace>>);

impl Tracer {
    pub fn on() -> Self {
        Self(Some(Vec::new()))
    }

    pub fn on_sent(&mut self, packet: u64, run: &Run, repaired: Option<Repaired>) {
        self.push(Trace::Sent { packet, messages: run.numbers.clone(), is_resend: run.is_resend, repaired });
    }

    pub fn on_settled(&mut self, packet: &SentPacket) {
        self.push(Trace::Settled { packet: packet.number, acked: packet.acked });
    }

    pub fn on_arrived(&mut self, packet: u64, rebuilt: Vec<u64>) {
        self.push(Trace::Arrived { packet, rebuilt });
    }

    pub fn take(&mut self) -> Vec<Trace> {
        self.0.as_mut().map(std::mem::take).unwrap_or_default()
    }

    #[inline]
    fn push(&mut self, trace: Trace) {
        if let Some(record) = &mut self.0 {
            record.push(trace);
        }
    }
}
