//! The receiving end of the bench. It acks, and reports what each packet did to its window.

use std::collections::BTreeMap;
use std::time::Instant;

use super::Reliable;
use super::protocol::{MAX_HELD, Report, ToClient, ToServer, number_of};
use crate::run::{Player, PlayerId, Server, ServerOutbox};
use crate::transport::udp::{Trace, Traced};

/// Every turn looks at every bench.
pub const MAX_PLAYERS: usize = 500;

#[derive(Default)]
pub struct ReliableServer {
    /// Each player's receiver, and when they joined.
    benches: BTreeMap<PlayerId, (Traced, Instant)>,
}

impl Server<Reliable> for ReliableServer {
    fn join(&mut self, player: &Player, out: &mut ServerOutbox<Reliable>) -> Result<(), String> {
        if self.benches.len() == MAX_PLAYERS {
            return Err(format!("the server is full, at {MAX_PLAYERS} players"));
        }
        self.benches.insert(player.id, (Traced::new(out.now()), out.now()));
        Ok(())
    }

    fn message(&mut self, from: PlayerId, ToServer::Datagram(datagram): ToServer, out: &mut ServerOutbox<Reliable>) {
        let Some((receiver, joined)) = self.benches.get_mut(&from) else { return };
        let mut delivered = Vec::new();
        if let Err(reason) = receiver.receive(&datagram, out.now(), |message| delivered.extend(number_of(message))) {
            self.benches.remove(&from);
            return out.dismiss(from, format!("the server's bench stopped: {reason}"));
        }
        for trace in receiver.take_trace() {
            if let Trace::Arrived { packet } = trace {
                let (at_us, delivered) = ((out.now() - *joined).as_micros() as u64, std::mem::take(&mut delivered));
                let (waiting_for, held) = receiver.window();
                let report = Report { packet, at_us, delivered, waiting_for, held: held.take(MAX_HELD).collect() };
                out.send(from, &ToClient::Report(report));
            }
        }
    }

    fn leave(&mut self, player: PlayerId, _: &mut ServerOutbox<Reliable>) {
        self.benches.remove(&player);
    }

    fn update(&mut self, out: &mut ServerOutbox<Reliable>) -> Option<Instant> {
        for (&player, (receiver, _)) in &mut self.benches {
            while let Some(datagram) = receiver.next_datagram(out.now()) {
                out.send(player, &ToClient::Datagram(datagram));
            }
            // A player who sends nothing would otherwise leave a trace of heartbeats that grows for ever.
            receiver.take_trace();
        }
        self.benches.values().map(|(receiver, _)| receiver.deadline()).min()
    }
}
