//! A secure `TransportUdp` on the sockets of a meeting, which need to be told the time.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use super::sockets::{ViaSockets, guest_at};
use super::via::Via;
use super::wire::GuestId;
use crate::transport::udp::Sockets;
use crate::transport::{
    Config, Delivery, DisconnectReason, Event, PeerId, SendError, Stats, Transport, TransportUdp, earliest,
};

/// UDP through a rendezvous. `listen` opens the room of the code, and `connect` joins it, whatever address it is given.
pub struct TransportVia<S: Sockets> {
    udp: TransportUdp<ViaSockets<S>>,
    visits: HashMap<PeerId, Visit>,
    addresses: HashMap<PeerId, SocketAddr>,
}

/// A connection that we made.
struct Visit {
    socket: usize,
    /// What the rendezvous has against it.
    problem: Option<DisconnectReason>,
}

impl<S: Sockets> TransportVia<S> {
    /// `sockets` is a `MioSockets`, or `Sim::sockets`.
    pub fn new(sockets: S, via: &Via, config: Config, now: Instant) -> Self {
        let udp = TransportUdp::over(ViaSockets::new(sockets, via.clone(), now), config).with_code(&via.code);
        Self { udp, visits: HashMap::new(), addresses: HashMap::new() }
    }

    /// What the transport has learnt of the old way says nothing of the new one.
    fn tell_of_new_ways(&mut self, now: Instant) {
        let mut rerouted = Vec::new();
        for (&socket, meeting) in &mut self.udp.sockets.meetings {
            rerouted.extend(meeting.rerouted.drain(..).map(|guest| (socket, guest)));
        }
        for (socket, guest) in rerouted {
            if let Some(peer) = self.peer_of(socket, guest) {
                self.udp.on_rerouted(peer, now);
            }
        }
    }

    fn peer_of(&self, socket: usize, guest: GuestId) -> Option<PeerId> {
        if let Some((&host, _)) = self.visits.iter().find(|(_, visit)| visit.socket == socket) {
            return Some(host);
        }
        let (&peer, _) = self.addresses.iter().find(|&(_, &address)| guest_at(address) == Some(guest))?;
        Some(peer)
    }
}

impl<S: Sockets> Transport for TransportVia<S> {
    fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        self.udp.listen(address)
    }

    fn stop_listening(&mut self) {
        self.udp.stop_listening();
    }

    fn connect(&mut self, server: SocketAddr, now: Instant) -> io::Result<PeerId> {
        self.udp.sockets.now = now;
        let peer = self.udp.connect(server, now)?;
        self.visits.insert(peer, Visit { socket: self.udp.sockets.last_opened, problem: None });
        Ok(peer)
    }

    fn disconnect(&mut self, peer: PeerId, now: Instant) {
        self.udp.disconnect(peer, now);
    }

    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.udp.send(peer, delivery, message)
    }

    fn receive(&mut self, ready: &mio::Events, now: Instant, on_event: &mut dyn FnMut(Event<'_>)) {
        self.udp.sockets.now = now;
        for visit in self.visits.values_mut() {
            let meeting = self.udp.sockets.meetings.get(&visit.socket);
            visit.problem = meeting.and_then(|meeting| meeting.problem(now));
        }
        let mut gone = Vec::new();
        self.udp.receive(ready, now, &mut |event| match event {
            Event::Connected { peer, remote, .. } => {
                self.addresses.insert(peer, remote);
                on_event(event);
            }
            // Anyone could forge the rendezvous's refusal. So it ends nothing, and only explains a silence.
            Event::Disconnected { peer, reason } => {
                let address = self.addresses.remove(&peer);
                gone.extend(address);
                let problem = self.visits.remove(&peer).and_then(|visit| visit.problem);
                let is_silence = match reason {
                    DisconnectReason::NoAnswer | DisconnectReason::TimedOut => true,
                    DisconnectReason::Local => address.is_none(),
                    _ => false,
                };
                let reason = if is_silence { problem.unwrap_or(reason) } else { reason };
                on_event(Event::Disconnected { peer, reason });
            }
            event => on_event(event),
        });
        for address in gone {
            self.udp.sockets.forget(address);
        }
    }

    fn flush(&mut self, now: Instant) {
        self.udp.sockets.now = now;
        self.udp.sockets.poll();
        self.tell_of_new_ways(now);
        self.udp.flush(now);
    }

    fn next_deadline(&self) -> Option<Instant> {
        let meetings = self.udp.sockets.meetings.values().map(|meeting| meeting.deadline(self.udp.sockets.now));
        earliest(meetings.chain([self.udp.next_deadline()]))
    }

    fn peers(&self) -> Vec<PeerId> {
        self.udp.peers()
    }

    fn stats(&self, peer: PeerId) -> Option<Stats> {
        self.udp.stats(peer)
    }
}
