//! Pretend streams, for the real `TransportTcp` to run on.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::time::Instant;

use super::pipe::{CLIENT, Pipe, SERVER, Way, other};
use super::world::{Sim, address_of};
use crate::transport::Stats;
use crate::transport::tcp::{Ready, Stream, Streams};

const SEND_BUFFER: usize = 256 << 10;

pub struct SimStreams {
    sim: Sim,
    listening: Option<u16>,
    /// The slot of each open stream, by its client's port and its side.
    slots: BTreeMap<(u16, usize), usize>,
}

pub struct SimStream {
    sim: Sim,
    client_port: u16,
    side: usize,
    /// `None` if nothing was listening there.
    server_port: Option<u16>,
}

impl SimStreams {
    pub fn new(sim: Sim) -> Self {
        Self { sim, listening: None, slots: BTreeMap::new() }
    }
}

impl Streams for SimStreams {
    type Stream = SimStream;

    fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let mut world = self.sim.world();
        let is_taken = world.backlogs.contains_key(&address.port());
        let port = world.port_for(address.port(), is_taken)?;
        self.listening = Some(port);
        world.backlogs.insert(port, VecDeque::new());
        Ok(address_of(port))
    }

    fn stop_listening(&mut self) {
        let mut world = self.sim.world();
        let Some(port) = self.listening.take() else { return };
        let never_accepted = world.backlogs.remove(&port).unwrap_or_default();
        for client_port in never_accepted {
            world.let_go_of_pipe(client_port);
        }
    }

    fn accept(&mut self, slot: usize) -> io::Result<(SimStream, SocketAddr)> {
        let world = &mut *self.sim.world();
        let has_arrived = |client: &mut u16| world.pipes[client].opens_at[SERVER] <= world.now;
        let backlog = self.listening.and_then(|port| world.backlogs.get_mut(&port)).ok_or(ErrorKind::WouldBlock)?;
        let client_port = backlog.pop_front_if(has_arrived).ok_or(ErrorKind::WouldBlock)?;
        self.slots.insert((client_port, SERVER), slot);
        let stream = SimStream { sim: self.sim.clone(), client_port, side: SERVER, server_port: self.listening };
        Ok((stream, address_of(client_port)))
    }

    fn connect(&mut self, slot: usize, server: SocketAddr) -> io::Result<SimStream> {
        let world = &mut *self.sim.world();
        let client_port = world.fresh_port()?;
        let seeds = [world.fresh_seed(), world.fresh_seed()];
        let mut pipe = Pipe::new(&world.schedule.ways, seeds, world.now);
        let mut server_port = None;
        if let Some(backlog) = world.backlogs.get_mut(&server.port()) {
            backlog.push_back(client_port);
            pipe.holders += 1;
            server_port = Some(server.port());
        }
        world.pipes.insert(client_port, pipe);
        self.slots.insert((client_port, CLIENT), slot);
        Ok(SimStream { sim: self.sim.clone(), client_port, side: CLIENT, server_port })
    }

    fn close(&mut self, stream: SimStream) {
        self.slots.remove(&(stream.client_port, stream.side));
    }

    fn ready(&mut self, _: &mio::Events, found: &mut dyn FnMut(Ready)) {
        found(Ready::Listener);
        let world = self.sim.world();
        for (&(port, side), &slot) in &self.slots {
            let Pipe { ways, opens_at, .. } = &world.pipes[&port];
            found(Ready::Stream {
                slot,
                readable: ways[other(side)].is_readable(),
                writable: opens_at[side] <= world.now,
            });
        }
    }
}

impl SimStream {
    fn with_way<T>(&self, writer: usize, call: impl FnOnce(&mut Way, Instant) -> T) -> T {
        let world = &mut *self.sim.world();
        let pipe = world.pipes.get_mut(&self.client_port).expect("a stream holds its pipe");
        call(&mut pipe.ways[writer], world.now)
    }
}

impl Read for SimStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.with_way(other(self.side), |way, _| way.read(buffer))
    }
}

impl Write for SimStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with_way(self.side, |way, now| {
            let room = SEND_BUFFER.saturating_sub(way.model.pending_bytes());
            let count = bytes.len().min(room);
            way.model.write(now, &bytes[..count]);
            if count > 0 { Ok(count) } else { Err(ErrorKind::WouldBlock.into()) }
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for SimStream {
    fn addresses(&mut self) -> io::Result<Option<(SocketAddr, SocketAddr)>> {
        let server_port = self.server_port.ok_or(ErrorKind::ConnectionRefused)?;
        let client = address_of(self.client_port);
        let server = address_of(server_port);
        Ok(Some(if self.side == CLIENT { (client, server) } else { (server, client) }))
    }

    fn shut_down(&mut self) {
        self.with_way(self.side, |way, now| way.close(Ok(0), now));
    }

    fn abort(&mut self) {
        self.with_way(self.side, |way, now| way.close(Err(ErrorKind::ConnectionReset), now));
    }

    fn unacked_bytes(&self) -> Option<usize> {
        Some(self.with_way(self.side, |way, _| way.model.pending_bytes()))
    }

    fn stats(&self) -> Stats {
        Stats::default()
    }
}

impl Drop for SimStream {
    fn drop(&mut self) {
        self.shut_down();
        self.sim.world().let_go_of_pipe(self.client_port);
    }
}

impl Drop for SimStreams {
    fn drop(&mut self) {
        self.stop_listening();
    }
}
