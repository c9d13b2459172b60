//! One UDP client of the model wire. Nothing is modelled here: a lost datagram is really never sent on.

use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use mio::net::UdpSocket;
use mio::{Interest, Registry, Token};
use socket2::SockRef;

use super::Shared;
use crate::link::observer::PREVIEW_BYTES;
use crate::link::wire::{FLOW_IDLE, READS_A_TURN};
use crate::link::{Direction, LinkQueue, LinkSpec, Packet};
use crate::transport::udp::IP_AND_UDP_HEADERS;
use crate::transport::{TransportKind, earliest, socket};

pub fn open(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = socket::udp_socket(address)?;
    // macOS refuses to send a datagram that is larger than the send buffer, which starts at 9 KiB.
    let _ = SockRef::from(&socket).set_send_buffer_size(1 << 20);
    Ok(socket)
}

pub struct DatagramFlow {
    pub client: SocketAddr,
    /// Whether the socket towards the server may hold datagrams.
    pub readable: bool,
    outgoing: UdpSocket,
    queues: [LinkQueue<Vec<u8>>; 2],
    last_heard: Instant,
}

impl DatagramFlow {
    pub fn open(
        client: SocketAddr,
        to: SocketAddr,
        spec: LinkSpec,
        seeds: [u64; 2],
        registry: &Registry,
        token: Token,
    ) -> io::Result<Self> {
        let mut outgoing = open(socket::client_address(to))?;
        outgoing.connect(to)?;
        registry.register(&mut outgoing, token, Interest::READABLE)?;
        let queues = seeds.map(|seed| LinkQueue::new(spec, seed));
        Ok(Self { client, readable: false, outgoing, queues, last_heard: Instant::now() })
    }

    pub fn outgoing_port(&self) -> io::Result<u16> {
        Ok(self.outgoing.local_addr()?.port())
    }

    /// Puts the first `len` bytes of the shared buffer on the link.
    pub fn take_in(&mut self, direction: Direction, len: usize, shared: &mut Shared) {
        if !shared.takes_datagrams {
            return;
        }
        let (at, ip_bytes, datagram) = (Instant::now(), IP_AND_UDP_HEADERS + len, &shared.buffer[..len]);
        self.last_heard = at;
        shared.observer.see(&Packet {
            at,
            protocol: TransportKind::Udp,
            client_port: self.client.port(),
            server_port: shared.to.port(),
            direction,
            fate: self.queues[direction as usize].push(at, ip_bytes, datagram.to_vec()),
            ip_bytes,
            len,
            offset: None,
            resent: false,
            preview: &datagram[..len.min(PREVIEW_BYTES)],
            captured: None,
        });
    }

    /// Reads the server's replies and sends on what is due. Says whether the flow lives on.
    pub fn serve(&mut self, now: Instant, shared: &mut Shared) -> bool {
        for _ in 0..READS_A_TURN {
            if !self.readable {
                break;
            }
            match self.outgoing.recv(&mut shared.buffer) {
                Ok(length) => self.take_in(Direction::Down, length, shared),
                // Any other error reports that an earlier datagram found no server, and more may wait behind it.
                Err(error) => self.readable = error.kind() != io::ErrorKind::WouldBlock,
            }
        }
        for direction in Direction::BOTH {
            while let Some(datagram) = self.queues[direction as usize].pop(now) {
                let sent = match direction {
                    // The first try may only collect the error that an earlier datagram left behind.
                    Direction::Up => self.outgoing.send(&datagram).or_else(|_| self.outgoing.send(&datagram)),
                    Direction::Down => shared.front.send_to(&datagram, self.client),
                };
                if sent.is_err() {
                    shared.observer.missed(1);
                }
            }
        }
        now < self.last_heard + FLOW_IDLE || !self.is_empty()
    }

    pub fn next_deadline(&self) -> Instant {
        let unread = self.readable.then_some(self.last_heard);
        earliest([unread, self.next_arrival()]).unwrap_or(self.last_heard + FLOW_IDLE)
    }

    fn next_arrival(&self) -> Option<Instant> {
        earliest(self.queues.iter().map(LinkQueue::next_deadline))
    }

    pub fn set_spec(&mut self, spec: LinkSpec) {
        self.queues.iter_mut().for_each(|queue| queue.set_spec(spec));
    }

    pub fn is_empty(&self) -> bool {
        self.next_arrival().is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::observer::Observer;

    #[test]
    fn a_silent_flow_expires_at_its_deadline() {
        let (poll, front) = (mio::Poll::new().unwrap(), open("127.0.0.1:0".parse().unwrap()).unwrap());
        let to = front.local_addr().unwrap();
        let observer = Observer::new(Default::default(), None);
        let mut shared = Shared { front, to, observer, buffer: Vec::new(), takes_datagrams: true };
        let mut flow = DatagramFlow::open(to, to, LinkSpec::default(), [0, 1], poll.registry(), Token(0)).unwrap();
        assert!(flow.serve(flow.next_deadline() - FLOW_IDLE / 100, &mut shared));
        assert!(!flow.serve(flow.next_deadline(), &mut shared));
    }
}
