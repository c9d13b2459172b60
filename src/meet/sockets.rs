//! Sockets with a meeting on each. The transport above sees one steady address for each peer, whichever way is taken.
//!
//! The punching has to be done from the very socket that the game uses, because a router's mapping is for one port.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Instant;

use super::meeting::{Meeting, Sender};
use super::via::Via;
use super::wire::GuestId;
use crate::transport::socket::{client_address, every_address};
use crate::transport::udp::{Batch, Path, Sockets};

/// The start of the made-up addresses by which a host's transport knows its guests. The guest's id is the rest.
/// No real machine has one, as `100::/64` is kept for traffic that is to be thrown away (RFC 6666).
const GUEST_PREFIX: [u8; 8] = [1, 0, 0, 0, 0, 0, 0, 0];

pub struct ViaSockets<S: Sockets> {
    sockets: S,
    via: Via,
    pub meetings: BTreeMap<usize, Meeting>,
    /// The game's datagrams from the last read of each socket, with whom they seem to be from.
    arrived: BTreeMap<usize, VecDeque<(Path, Vec<u8>)>>,
    batch: Batch,
    pub now: Instant,
    pub last_opened: usize,
}

fn address_of(guest: GuestId) -> SocketAddr {
    let mut octets = [0; 16];
    let (prefix, id) = octets.split_at_mut(GUEST_PREFIX.len());
    prefix.copy_from_slice(&GUEST_PREFIX);
    id.copy_from_slice(&guest.0);
    SocketAddr::new(Ipv6Addr::from(octets).into(), guest.port())
}

pub fn guest_at(address: SocketAddr) -> Option<GuestId> {
    let IpAddr::V6(ip) = address.ip() else { return None };
    let octets = ip.octets();
    let id = octets.strip_prefix(&GUEST_PREFIX)?;
    id.try_into().ok().map(GuestId)
}

impl<S: Sockets> ViaSockets<S> {
    pub fn new(sockets: S, via: Via, now: Instant) -> Self {
        Self {
            sockets,
            via,
            meetings: BTreeMap::new(),
            arrived: BTreeMap::new(),
            batch: Batch::default(),
            now,
            last_opened: 0,
        }
    }

    /// Opens a socket that anyone can send to, and returns its address. `wanted` has its port, and may ask for every address.
    fn open(&mut self, socket: usize, wanted: SocketAddr, is_host: bool) -> io::Result<SocketAddr> {
        let addresses = self.via.addresses();
        let ip = match addresses[0] {
            _ if wanted.ip().is_unspecified() => wanted.ip(),
            _ if addresses.iter().any(SocketAddr::is_ipv6) => every_address(),
            rendezvous => client_address(rendezvous).ip(),
        };
        // Connecting sends nothing, and makes the system say which of our addresses leads there. Offline, none does.
        let private_ip = self.sockets.connect(socket, addresses[0]).map_or(ip, |local| local.ip());
        self.sockets.close(socket);
        let bound = self.sockets.bind(socket, SocketAddr::new(ip, wanted.port()))?;
        let private = SocketAddr::new(private_ip, bound.port());
        self.meetings.insert(socket, Meeting::new(&self.via, is_host, private, self.now));
        self.last_opened = socket;
        Ok(bound)
    }

    fn next_for_the_game(&mut self, socket: usize) -> io::Result<(Path, Vec<u8>)> {
        let meeting = self.meetings.get_mut(&socket).ok_or(io::ErrorKind::WouldBlock)?;
        let arrived = self.arrived.entry(socket).or_default();
        if arrived.is_empty() {
            match self.sockets.recv_batch(socket, &mut self.batch) {
                // On Windows that is a probe which found a closed port, and no reason to end a connection.
                Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => self.batch.set_empty(),
                outcome => outcome?,
            }
            for (path, datagram) in self.batch.datagrams() {
                let Some((sender, game)) = meeting.receive(path, datagram, self.now) else { continue };
                let from = match sender {
                    _ if meeting.guest().is_some() => self.via.rendezvous.into(),
                    Sender::Peer(guest) => address_of(guest).into(),
                    Sender::Other => path,
                };
                arrived.push_back((from, game.to_vec()));
            }
        }
        // The transport counts an error as a read, and tries again. So a flood of probes cannot hold its loop.
        arrived.pop_front().ok_or(io::ErrorKind::Interrupted.into())
    }

    pub fn forget(&mut self, address: SocketAddr) {
        let Some(guest) = guest_at(address) else { return };
        for meeting in self.meetings.values_mut() {
            meeting.forget(guest);
        }
    }

    pub fn poll(&mut self) {
        for (&socket, meeting) in &mut self.meetings {
            meeting.poll(self.now);
            send_outgoing(&mut self.sockets, socket, meeting);
        }
    }
}

fn send_outgoing(sockets: &mut impl Sockets, socket: usize, meeting: &mut Meeting) {
    for (path, datagram) in meeting.outgoing.drain(..) {
        // A probe of another home's private address often cannot be sent at all.
        let outcome = sockets.send_along(socket, &datagram, datagram.len(), path);
        if path.remote == meeting.registration.address() {
            meeting.registration.on_sent(outcome);
        }
    }
}

impl<S: Sockets> Sockets for ViaSockets<S> {
    fn bind(&mut self, socket: usize, address: SocketAddr) -> io::Result<SocketAddr> {
        let bound = self.open(socket, address, true)?;
        // The host's own player connects to this, so it stays the address that was asked for.
        Ok(SocketAddr::new(address.ip(), bound.port()))
    }

    fn connect(&mut self, socket: usize, server: SocketAddr) -> io::Result<SocketAddr> {
        let bound = self.open(socket, (Ipv4Addr::LOCALHOST, 0).into(), false)?;
        Ok(SocketAddr::new(client_address(server).ip(), bound.port()))
    }

    fn close(&mut self, socket: usize) {
        if let Some(mut meeting) = self.meetings.remove(&socket) {
            meeting.leave();
            send_outgoing(&mut self.sockets, socket, &mut meeting);
        }
        self.arrived.remove(&socket);
        self.sockets.close(socket);
    }

    fn send_to(&mut self, socket: usize, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
        self.send_along(socket, datagram, datagram.len(), to.into())
    }

    fn send_along(&mut self, socket: usize, datagrams: &[u8], size: usize, path: Path) -> io::Result<()> {
        let meeting = self.meetings.get_mut(&socket).ok_or(io::ErrorKind::NotConnected)?;
        let Some(guest) = meeting.guest().or(guest_at(path.remote)) else {
            return self.sockets.send_along(socket, datagrams, size, path);
        };
        for datagram in datagrams.chunks(size) {
            meeting.send(guest, datagram);
        }
        send_outgoing(&mut self.sockets, socket, meeting);
        Ok(())
    }

    fn recv_from(&mut self, socket: usize, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        let (from, datagram) = self.next_for_the_game(socket)?;
        let length = datagram.len().min(buffer.len());
        buffer[..length].copy_from_slice(&datagram[..length]);
        Ok((length, from.remote))
    }

    fn recv_batch(&mut self, socket: usize, batch: &mut Batch) -> io::Result<()> {
        let (from, datagram) = self.next_for_the_game(socket)?;
        batch.set_one(from, &datagram);
        Ok(())
    }

    fn ready(&mut self, events: &mio::Events, found: &mut dyn FnMut(usize)) {
        self.sockets.ready(events, found);
    }
}

impl<S: Sockets> Drop for ViaSockets<S> {
    fn drop(&mut self) {
        while let Some(&socket) = self.meetings.keys().next() {
            self.close(socket);
        }
    }
}
