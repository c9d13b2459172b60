//! What a data packet sets off when it arrives. Its header settles the fate of ours, and its body is for the game.

use std::time::Instant;

use super::Exchange;
use crate::transport::udp::acks::ACK_DELAY;
use crate::transport::udp::chunk::Chunks;
use crate::transport::udp::header::{Ack, Header, widen};
use crate::transport::udp::parity::Rebuilt;
use crate::transport::{Delivery, DisconnectReason};

impl Exchange {
    pub fn receive(
        &mut self,
        header: Header,
        body: Chunks<'_>,
        now: Instant,
        mut deliver: impl FnMut(Delivery, &[u8]),
    ) -> Result<(), DisconnectReason> {
        let Some(packet) = self.received.insert(header.number, now) else { return Ok(()) };
        if let Some(delivered) = header.delivered {
            self.on_delivered(delivered, now);
        }
        self.on_ack(header.ack, now);
        if header.first_reliable.is_some() {
            self.stall.on_chunks_heard(now);
        }

        let mut deliver = |delivery: Delivery, message: &[u8]| {
            let is_blank = message.is_empty();
            if !is_blank {
                deliver(delivery, message);
            }
        };
        let repairs = self.receive_chunks(packet, header, body, &mut deliver)?;
        let rebuilt = self.parity.rebuild(packet, header, body, repairs);
        let regained = self.receive_rebuilt(header, &rebuilt, &mut deliver)?;
        self.tracer.on_arrived(packet, regained);

        // A bare ack is not acked, or two idle ends would answer each other for ever. Nor is a repair that gave nothing.
        let has_chunks = repairs.len() < body.0.len();
        if header.ack_now {
            self.received.ack_by(now);
        } else if has_chunks || !rebuilt.is_empty() {
            self.received.ack_by(now + ACK_DELAY);
        }
        Ok(())
    }

    /// Gives each chunk to its channel. Returns the rest of the `body`, which is its repairs.
    fn receive_chunks<'a>(
        &mut self,
        packet: u64,
        header: Header,
        mut body: Chunks<'a>,
        deliver: &mut impl FnMut(Delivery, &[u8]),
    ) -> Result<&'a [u8], DisconnectReason> {
        let is_any_order = self.is_any_order(header);
        let mut number = header.first_reliable.unwrap_or(0);
        for chunk in &mut body {
            let mut deliver = |message: &[u8]| deliver(chunk.delivery, message);
            if chunk.delivery == Delivery::Reliable {
                self.reliable.receive(number, chunk, is_any_order, &mut deliver)?;
                number = number.wrapping_add(1);
            } else {
                self.unreliable.receiver.receive(chunk, packet, &mut deliver);
            }
        }
        Ok(body.0)
    }

    /// The same for lost packets that parity has given back. Returns the numbers of the chunks that were still missing.
    fn receive_rebuilt(
        &mut self,
        header: Header,
        rebuilt: &[Rebuilt],
        deliver: &mut impl FnMut(Delivery, &[u8]),
    ) -> Result<Vec<u64>, DisconnectReason> {
        let is_any_order = self.is_any_order(header);
        let mut deliver = |message: &[u8]| deliver(Delivery::Reliable, message);
        let mut regained = Vec::new();
        for (number, chunk) in rebuilt.iter().flat_map(Rebuilt::chunks) {
            if !chunk.bytes.is_empty() {
                regained.extend(self.reliable.reorderer.awaited(number));
            }
            self.reliable.receive(number, chunk, is_any_order, &mut deliver)?;
        }
        Ok(regained)
    }

    /// A connection keeps its order whatever the other end says.
    fn is_any_order(&self, header: Header) -> bool {
        header.is_any_order && !self.switches.order
    }

    /// The other end has every chunk before this one, though it had to rebuild some.
    fn on_delivered(&mut self, delivered: u16, now: Instant) {
        let oldest = self.reliable.resender.oldest;
        let Some(delivered) = widen(delivered, oldest) else { return };
        if delivered > oldest {
            self.reliable.resender.on_acked(oldest..delivered);
            self.parity.forget_delivered(delivered);
            self.retransmit.on_progress(now);
            self.stall.on_progress(now);
        }
    }

    fn on_ack(&mut self, ack: Ack, now: Instant) {
        let is_queueing = self.round_trip.is_queueing();
        let oldest = self.reliable.resender.oldest;
        self.note_acked(ack, is_queueing, now);

        let mut is_oldest_lost = false;
        while let Some(packet) = self.sent.pop_settled(self.round_trip.usual()) {
            self.loss.record(!packet.acked);
            self.tracer.on_settled(&packet);
            if !packet.acked {
                self.reliable.resender.on_lost(&packet);
                self.parity.forget(packet.number);
                self.congestion.on_lost(&packet, self.sent.next_number(), is_queueing);
                is_oldest_lost |= packet.reliable.contains(&oldest);
            }
        }

        if self.reliable.resender.oldest > oldest {
            self.stall.on_progress(now);
        } else if is_oldest_lost {
            self.stall.on_loss();
        }
    }

    /// Tells each part of the packets that this ack is the first to report.
    fn note_acked(&mut self, ack: Ack, is_queueing: bool, now: Instant) {
        let sample = self.sent.apply(ack, now, |packet| {
            let bytes = self.reliable.resender.on_acked(packet.reliable.clone());
            self.parity.forget(packet.number);
            self.congestion.on_acked(packet, bytes, is_queueing);
            if bytes > 0 {
                self.retransmit.on_progress(now);
            }
            if !packet.reliable.is_empty() {
                self.stall.on_chunks_acked(now);
            }
        });
        if let Some(sample) = sample {
            self.round_trip.record(sample, now);
        }
    }
}
