//! Pretend TCP: the real framing, carried by the link's model of a stream. The handshake is a round trip that is
//! never lost.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use super::net::{SimNet, address_of};
use crate::link::{LinkSpec, StreamModel};
use crate::transport::tcp::{Deframer, Spares, append_frame};
use crate::transport::{
    Config, Delivery, DisconnectReason, Event, PeerId, SendError, Stats, Transport, TransportKind, check_length,
    earliest,
};

const CLIENT: usize = 0;
const SERVER: usize = 1;

/// Both directions of one connection, indexed by the side that writes.
pub(super) struct Pipe {
    ways: [Way; 2],
    /// When each side learns of the connection.
    opens_at: [Instant; 2],
}

struct Way {
    model: StreamModel,
    arrived: Vec<u8>,
    closed: bool,
}

impl Pipe {
    pub fn set_link(&mut self, link: LinkSpec) {
        self.ways.iter_mut().for_each(|way| way.model.set_spec(link));
    }

    pub fn advance_to(&mut self, now: Instant) {
        self.ways.iter_mut().for_each(|way| way.model.read(now, &mut way.arrived));
    }

    pub fn next_deadline(&self, now: Instant) -> Option<Instant> {
        let openings = self.opens_at.map(|at| Some(at).filter(|&at| at > now));
        earliest(self.ways.iter().map(|way| way.model.next_deadline()).chain(openings))
    }
}

struct End {
    /// Names the pipe.
    client_port: u16,
    remote_port: u16,
    side: usize,
    is_open: bool,
    is_leaving: bool,
    failure: Option<DisconnectReason>,
    unsent: Vec<u8>,
    deframer: Deframer,
    last_heard: Instant,
    last_sent: Instant,
    stats: Stats,
}

pub struct SimTcp {
    net: SimNet,
    config: Config,
    listening: Option<u16>,
    ends: BTreeMap<PeerId, End>,
    spares: Spares,
}

impl SimTcp {
    pub fn new(net: SimNet, config: Config) -> Self {
        Self { net, config, listening: None, ends: BTreeMap::new(), spares: Spares::default() }
    }

    fn add(&mut self, client_port: u16, remote_port: u16, side: usize, failure: Option<DisconnectReason>) -> PeerId {
        let (peer, now) = (PeerId::new(TransportKind::Tcp, 0), self.net.now());
        let (unsent, deframer, stats) = Default::default();
        let (is_open, is_leaving, last_heard, last_sent) = (false, false, now, now);
        let end = End {
            client_port,
            remote_port,
            side,
            is_open,
            is_leaving,
            failure,
            unsent,
            deframer,
            last_heard,
            last_sent,
            stats,
        };
        self.ends.insert(peer, end);
        peer
    }
}

impl End {
    /// Reports what has arrived. An error ends the connection.
    fn receive(
        &mut self,
        peer: PeerId,
        pipe: &mut Pipe,
        spares: &mut Spares,
        now: Instant,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<(), DisconnectReason> {
        self.failure.map_or(Ok(()), Err)?;
        if now < pipe.opens_at[self.side] {
            return Ok(());
        }
        if !std::mem::replace(&mut self.is_open, true) {
            on_event(Event::Connected { peer, client_port: self.client_port, remote: address_of(self.remote_port) });
        }
        let incoming = &mut pipe.ways[1 - self.side];
        let bytes = std::mem::take(&mut incoming.arrived);
        if !bytes.is_empty() {
            self.last_heard = now;
        }
        self.stats.bytes_received += bytes.len() as u64;
        self.deframer.feed(&bytes, spares, |bytes| {
            if !bytes.is_empty() && !self.is_leaving {
                on_event(Event::Message { peer, delivery: Delivery::Reliable, bytes });
            }
        })?;
        if incoming.closed && incoming.model.pending_bytes() == 0 {
            return Err(if self.is_leaving { DisconnectReason::Local } else { DisconnectReason::ClosedByPeer });
        }
        Ok(())
    }

    fn flush(&mut self, pipe: &mut Pipe, config: &Config, now: Instant) {
        let way = &mut pipe.ways[self.side];
        if !self.is_open || way.closed {
            return;
        }
        // A heartbeat also stands in for the segment that carries the end of the stream.
        if self.is_leaving || (self.unsent.is_empty() && now >= self.last_sent + config.heartbeat) {
            append_frame(&mut self.unsent, &[]);
        }
        if !self.unsent.is_empty() {
            way.model.write(now, &self.unsent);
            self.stats.bytes_sent += self.unsent.len() as u64;
            self.unsent.clear();
            self.last_sent = now;
        }
        (way.closed, self.stats.queued_bytes) = (self.is_leaving, way.model.pending_bytes());
    }
}

impl Transport for SimTcp {
    fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let mut world = self.net.world();
        let is_taken = world.backlogs.contains_key(&address.port());
        let port = world.port_for(address.port(), is_taken)?;
        world.backlogs.insert(port, Vec::new());
        self.listening = Some(port);
        Ok(address_of(port))
    }

    fn stop_listening(&mut self) {
        if let Some(port) = self.listening.take() {
            self.net.world().backlogs.remove(&port);
        }
    }

    fn connect(&mut self, server: SocketAddr, now: Instant) -> io::Result<PeerId> {
        let mut world = self.net.world();
        let (port, link) = (world.fresh_port(), world.link);
        let ways = [(); 2].map(|()| Way {
            model: StreamModel::new(link, world.fresh_seed()),
            arrived: Vec::new(),
            closed: false,
        });
        world.pipes.insert(port, Pipe { ways, opens_at: [now + 2 * link.delay, now + link.delay] });
        let taken = world.backlogs.get_mut(&server.port()).map(|backlog| backlog.push(port));
        drop(world);
        Ok(self.add(port, server.port(), CLIENT, taken.is_none().then_some(DisconnectReason::Refused)))
    }

    fn disconnect(&mut self, peer: PeerId, _: Instant) {
        self.ends.entry(peer).and_modify(|end| end.is_leaving = true);
    }

    fn send(&mut self, peer: PeerId, _: Delivery, message: &[u8]) -> Result<(), SendError> {
        check_length(message)?;
        let end = self.ends.get_mut(&peer).filter(|end| !end.is_leaving && end.failure.is_none());
        let end = end.ok_or(SendError::NotConnected)?;
        if end.stats.queued_bytes + end.unsent.len() + message.len() > self.config.max_queued_bytes {
            end.failure = Some(DisconnectReason::TooSlow);
            return Err(SendError::QueueFull);
        }
        append_frame(&mut end.unsent, message);
        Ok(())
    }

    fn receive(&mut self, _: &mio::Events, now: Instant, on_event: &mut dyn FnMut(Event)) {
        let waiting = self.listening.and_then(|port| self.net.world().backlogs.insert(port, Vec::new()));
        for port in waiting.unwrap_or_default() {
            self.add(port, port, SERVER, None);
        }
        let mut world = self.net.world();
        self.ends.retain(|&peer, end| {
            let pipe = world.pipes.get_mut(&end.client_port).expect("pipes are never removed");
            let reason = match end.receive(peer, pipe, &mut self.spares, now, on_event) {
                Ok(()) if now < end.last_heard + self.config.idle_timeout => return true,
                Ok(()) => DisconnectReason::TimedOut,
                Err(reason) => reason,
            };
            end.is_leaving = true;
            end.flush(pipe, &self.config, now);
            on_event(Event::Disconnected { peer, reason });
            false
        });
    }

    fn flush(&mut self, now: Instant) {
        let mut world = self.net.world();
        for end in self.ends.values_mut() {
            world.pipes.entry(end.client_port).and_modify(|pipe| end.flush(pipe, &self.config, now));
        }
    }

    fn next_deadline(&self) -> Option<Instant> {
        let now = self.net.now();
        earliest(self.ends.values().flat_map(|end| {
            let heartbeat = (end.is_open && !end.is_leaving).then(|| end.last_sent + self.config.heartbeat);
            let has_work = end.failure.is_some() || (end.is_open && !end.unsent.is_empty());
            let handshake = (!end.is_open).then(|| self.net.world().pipes[&end.client_port].opens_at[end.side]);
            [has_work.then_some(now), handshake, heartbeat, Some(end.last_heard + self.config.idle_timeout)]
        }))
    }

    fn peers(&self) -> Vec<PeerId> {
        self.ends.iter().filter(|(_, end)| end.is_open && !end.is_leaving).map(|(&peer, _)| peer).collect()
    }

    fn stats(&self, peer: PeerId) -> Option<Stats> {
        self.ends.get(&peer).map(|end| Stats { queued_bytes: end.stats.queued_bytes + end.unsent.len(), ..end.stats })
    }
}
