//! Pretend streams, for the real `TransportTcp` to run on.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::time::Instant;

use super::pipe::{CLIENT, Pipe, SERVER, Way};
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
        let port = *self.listening.insert(world.port_for(address.port(), is_taken)?);
        world.backlogs.insert(port, VecDeque::new());
        Ok(address_of(port))
    }

    fn stop_listening(&mut self) {
        let mut world = self.sim.world();
        let never_accepted = self.listening.take().and_then(|port| world.backlogs.remove(&port));
        for client_port in never_accepted.unwrap_or_default() {
            world.let_go_of_pipe(client_port);
        }
    }

    fn accept(&mut self, slot: usize) -> io::Result<(SimStream, SocketAddr)> {
        let world = &mut *self.sim.world();
        let has_arrived = |client: &mut u16| world.pipes[client].opens_at[SERVER] <= world.now;
        let waiting = self.listening.and_then(|port| world.backlogs.get_mut(&port)?.pop_front_if(has_arrived));
        let client_port = waiting.ok_or(ErrorKind::WouldBlock)?;
        self.slots.insert((client_port, SERVER), slot);
        let stream = SimStream { sim: self.sim.clone(), client_port, side: SERVER, server_port: self.listening };
        Ok((stream, address_of(client_port)))
    }

    fn connect(&mut self, slot: usize, server: SocketAddr) -> io::Result<SimStream> {
        let world = &mut *self.sim.world();
        let client_port = world.fresh_port()?;
        let seeds = [world.fresh_seed(), world.fresh_seed()];
        let taken = world.backlogs.get_mut(&server.port()).map(|backlog| backlog.push_back(client_port));
        let mut pipe = Pipe::new(&world.schedule.ways, seeds, world.now);
        pipe.holders += u8::from(taken.is_some());
        world.pipes.insert(client_port, pipe);
        self.slots.insert((client_port, CLIENT), slot);
        Ok(SimStream { sim: self.sim.clone(), client_port, side: CLIENT, server_port: taken.map(|()| server.port()) })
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
                readable: ways[1 - side].is_readable(),
                writable: opens_at[side] <= world.now,
            });
        }
    }
}

impl SimStream {
    fn with_way<T>(&self, writer: usize, call: impl FnOnce(&mut Way, Instant) -> T) -> T {
        let world = &mut *self.sim.world();
        call(&mut world.pipes.get_mut(&self.client_port).expect("a stream holds its pipe").ways[writer], world.now)
    }
}

impl Read for SimStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.with_way(1 - self.side, |way, _| way.read(buffer))
    }
}

impl Write for SimStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with_way(self.side, |way, now| {
            let count = bytes.len().min(SEND_BUFFER.saturating_sub(way.model.pending_bytes()));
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
        let ends = [self.client_port, self.server_port.ok_or(ErrorKind::ConnectionRefused)?].map(address_of);
        Ok(Some(if self.side == CLIENT { (ends[0], ends[1]) } else { (ends[1], ends[0]) }))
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
