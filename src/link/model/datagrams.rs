//! One UDP client of the model wire. Nothing is modelled here: a lost datagram is really never sent on.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use mio::Token;

use super::shared::Shared;
use super::upstream::Upstream;
use crate::link::medium::{FLOW_IDLE, READS_A_TURN};
use crate::link::observer::PREVIEW_BYTES;
use crate::link::{ClientStats, Conditions, Direction, LinkQueue, Packet};
use crate::sys::{IP_AND_UDP_HEADERS, Path, TransportKind, earliest};

pub struct DatagramFlow {
    client: ClientStats,
    /// Which of the relay's addresses the client calls, and so must be answered from.
    pub called: Option<IpAddr>,
    /// Whether the socket towards the server may hold datagrams.
    pub readable: bool,
    upstream: Upstream,
    queues: [LinkQueue<Vec<u8>>; 2],
    last_heard: Instant,
}

impl DatagramFlow {
    pub fn open(
        client: SocketAddr,
        ways: &[Conditions; 2],
        seeds: [u64; 2],
        token: Token,
        shared: &Shared,
    ) -> io::Result<Self> {
        let client = ClientStats::new(client, TransportKind::Udp);
        Ok(Self {
            upstream: Upstream::open(&client, token, shared)?,
            client,
            called: None,
            readable: false,
            queues: [0, 1].map(|way| LinkQueue::under(&ways[way], seeds[way])),
            last_heard: Instant::now(),
        })
    }

    /// Puts the first `len` bytes of the shared buffer on the link.
    pub fn take_in(&mut self, direction: Direction, len: usize, shared: &mut Shared) {
        if !shared.takes_datagrams {
            return;
        }
        let at = Instant::now();
        let ip_bytes = IP_AND_UDP_HEADERS + len;
        let datagram = &shared.buffer[..len];
        self.last_heard = at;
        let fate = self.queues[direction as usize].push(at, ip_bytes, datagram.to_vec());
        let packet = Packet {
            at,
            protocol: TransportKind::Udp,
            client_port: self.client.address.port(),
            server_port: shared.servers[0].port(),
            direction,
            fate,
            ip_bytes,
            len,
            offset: None,
            resent: false,
            preview: &datagram[..len.min(PREVIEW_BYTES)],
            captured: None,
        };
        self.client.count(&packet);
        shared.observer.see(&packet);
    }

    /// Reads the server's replies and sends on what is due. Says whether the flow lives on.
    pub fn serve(&mut self, now: Instant, shared: &mut Shared) -> bool {
        for _ in 0..READS_A_TURN {
            if !self.readable {
                break;
            }
            match self.upstream.recv(&self.client, shared) {
                Ok(length) => self.take_in(Direction::Down, length, shared),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => self.readable = false,
                Err(_) => {}
            }
        }
        for direction in Direction::BOTH {
            while let Some(datagram) = self.queues[direction as usize].pop(now) {
                let sent = match direction {
                    Direction::Up => self.upstream.send(&datagram, &self.client, shared),
                    Direction::Down => {
                        shared.front.send_one(&datagram, Path { remote: self.client.address, local: self.called })
                    }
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

    pub fn set_conditions(&mut self, ways: &[Conditions; 2]) {
        for (queue, way) in self.queues.iter_mut().zip(ways) {
            queue.set_conditions(way);
        }
    }

    pub fn stats(&self) -> ClientStats {
        ClientStats { queued_bytes: self.queues.iter().map(LinkQueue::bytes_in_flight).sum(), ..self.client }
    }

    pub fn is_empty(&self) -> bool {
        self.next_arrival().is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::LinkSpec;
    use crate::link::model::shared::open_udp;
    use crate::link::observer::Observer;

    #[test]
    fn a_silent_flow_expires_at_its_deadline() {
        let poll = mio::Poll::new().unwrap();
        let front = open_udp("127.0.0.1:0".parse().unwrap()).unwrap();
        let to = front.local_addr().unwrap();
        let front = crate::sys::DatagramSocket::new(front).unwrap();
        let observer = Observer::new(Default::default(), None);
        let registry = poll.registry().try_clone().unwrap();
        let mut shared =
            Shared { front, servers: vec![to], registry, observer, buffer: Vec::new(), takes_datagrams: true };
        let ways = [LinkSpec::default(); 2].map(Conditions::from);
        let mut flow = DatagramFlow::open(to, &ways, [0, 1], Token(0), &shared).unwrap();
        assert!(flow.serve(flow.next_deadline() - FLOW_IDLE / 100, &mut shared));
        assert!(!flow.serve(flow.next_deadline(), &mut shared));
    }
}
