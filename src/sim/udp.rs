//! Pretend datagram sockets, for the real `TransportUdp` to run on.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::SocketAddr;

use super::world::{Inbox, Path, Sim, address_of};
use crate::link::{Direction, LinkQueue};
use crate::transport::udp::{IP_AND_UDP_HEADERS, Sockets};

pub struct SimSockets {
    sim: Sim,
    /// Each socket's port, and which way what it sends goes.
    ports: BTreeMap<usize, (u16, Direction)>,
}

impl SimSockets {
    pub fn new(sim: Sim) -> Self {
        Self { sim, ports: BTreeMap::new() }
    }

    fn port(&self, socket: usize) -> io::Result<(u16, Direction)> {
        self.ports.get(&socket).copied().ok_or(io::ErrorKind::NotConnected.into())
    }

    fn open(&mut self, socket: usize, address: SocketAddr, direction: Direction) -> io::Result<SocketAddr> {
        let mut world = self.sim.world();
        let is_taken = world.inboxes.contains_key(&address.port());
        let port = world.port_for(address.port(), is_taken)?;
        world.inboxes.insert(port, Inbox { place: self.sim.place, datagrams: VecDeque::new() });
        self.ports.insert(socket, (port, direction));
        Ok(self.sim.place.map_or(address_of(port), |place| SocketAddr::new(place.ip, port)))
    }
}

impl Sockets for SimSockets {
    fn bind(&mut self, socket: usize, address: SocketAddr) -> io::Result<SocketAddr> {
        self.open(socket, address, Direction::Down)
    }

    fn connect(&mut self, socket: usize, _: SocketAddr) -> io::Result<SocketAddr> {
        self.open(socket, address_of(0), Direction::Up)
    }

    fn close(&mut self, socket: usize) {
        if let Some((port, _)) = self.ports.remove(&socket) {
            self.sim.world().inboxes.remove(&port);
        }
    }

    fn send_to(&mut self, socket: usize, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
        let (port, direction) = self.port(socket)?;
        let mut world = self.sim.world();
        let now = world.now;
        let Some(ends) = world.leave(port, to, datagram) else { return Ok(()) };
        if !world.paths.contains_key(&ends) {
            let seed = world.fresh_seed();
            let queue = LinkQueue::under(&world.schedule.ways[direction as usize], seed);
            world.paths.insert(ends, Path { direction, queue, last_used: now });
        }
        let path = world.paths.get_mut(&ends).expect("it was there, or has just been added");
        path.queue.push(now, IP_AND_UDP_HEADERS + datagram.len(), datagram.to_vec());
        path.last_used = now;
        Ok(())
    }

    fn recv_from(&mut self, socket: usize, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        let (port, _) = self.port(socket)?;
        let mut world = self.sim.world();
        let inbox = world.inboxes.get_mut(&port).ok_or(io::ErrorKind::WouldBlock)?;
        let (from, datagram) = inbox.datagrams.pop_front().ok_or(io::ErrorKind::WouldBlock)?;
        buffer[..datagram.len()].copy_from_slice(&datagram);
        Ok((datagram.len(), from))
    }

    fn ready(&mut self, _: &mio::Events, found: &mut dyn FnMut(usize)) {
        let world = self.sim.world();
        for (&socket, (port, _)) in &self.ports {
            if world.inboxes.get(port).is_some_and(|inbox| !inbox.datagrams.is_empty()) {
                found(socket);
            }
        }
    }
}

impl Drop for SimSockets {
    fn drop(&mut self) {
        let mut world = self.sim.world();
        for (port, _) in self.ports.values() {
            world.inboxes.remove(port);
        }
    }
}
