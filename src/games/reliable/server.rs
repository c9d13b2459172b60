//! The receiving end of the bench. It acks, and reports what each packet did to its window.

use std::collections::BTreeMap;
use std::time::Instant;

use super::protocol::{MAX_HELD, Reliable, Report, ToClient, ToServer, number_of};
use crate::multiplayer::{Event, PlayerId, Server};
use crate::transport::udp::{Trace, Traced};

/// Every turn looks at every bench.
pub const MAX_PLAYERS: usize = 500;

#[derive(Default)]
pub struct ReliableServer {
    benches: BTreeMap<PlayerId, Bench>,
}

struct Bench {
    receiver: Traced,
    joined: Instant,
}

impl ReliableServer {
    pub fn turn(&mut self, server: &mut Server<Reliable>, now: Instant) -> Option<Instant> {
        while let Some(event) = server.next_event() {
            match event {
                Event::Hello(guest) if self.benches.len() == MAX_PLAYERS => {
                    server.refuse(guest, format!("the server is full, at {MAX_PLAYERS} players"));
                }
                Event::Hello(guest) => {
                    let player = server.admit(guest);
                    self.benches.insert(player, Bench { receiver: Traced::new(now), joined: now });
                }
                Event::Message(from, ToServer::Datagram(datagram)) => self.on_datagram(from, &datagram, server),
                Event::Left(player, _) => {
                    self.benches.remove(&player);
                }
            }
        }
        for (&player, Bench { receiver, .. }) in &mut self.benches {
            while let Some(datagram) = receiver.next_datagram(now) {
                server.send(player, &ToClient::Datagram(datagram));
            }
            // A player who sends nothing would otherwise leave a trace of heartbeats that grows for ever.
            receiver.take_trace();
        }
        self.benches.values().map(|bench| bench.receiver.deadline()).min()
    }

    fn on_datagram(&mut self, from: PlayerId, datagram: &[u8], server: &mut Server<Reliable>) {
        let Some(Bench { receiver, joined }) = self.benches.get_mut(&from) else { return };
        let mut delivered = Vec::new();
        let outcome = receiver.receive(datagram, server.now(), |message| delivered.extend(number_of(message)));
        if let Err(reason) = outcome {
            self.benches.remove(&from);
            return server.dismiss(from, format!("the server's bench stopped: {reason}"));
        }
        for trace in receiver.take_trace() {
            if let Trace::Arrived { packet, rebuilt } = trace {
                let at_us = (server.now() - *joined).as_micros() as u64;
                let delivered = std::mem::take(&mut delivered);
                let (waiting_for, held) = receiver.window();
                let held = held.take(MAX_HELD).collect();
                let report = Report { packet, at_us, delivered, waiting_for, held, rebuilt };
                server.send(from, &ToClient::Report(report));
            }
        }
    }
}
