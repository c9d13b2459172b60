//! The two ends of one row's connection, behind one face, so that the measuring loop treats all rows alike.

use std::net::SocketAddr;
use std::ops::Range;
use std::time::Instant;
use std::{fmt, io};

use mio::net::UdpSocket;
use mio::{Events, Interest, Registry, Token};

use crate::link::Direction;
use crate::transport::{
    Config, Delivery, DisconnectReason, Event, PeerId, Transport, TransportKind, TransportTcp, TransportUdp, socket,
};

/// Enough for the largest datagram.
const BUFFER_BYTES: usize = 1 << 16;
/// Indexes into the pairs of [`Ends`].
const CLIENT: usize = Direction::Up as usize;
const SERVER: usize = Direction::Down as usize;

/// A way to carry the messages, and a line of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Row {
    /// TCP as a game should use it, with TCP_NODELAY
    Tcp,
    /// TCP as it comes, with Nagle's algorithm
    TcpNagle,
    /// Bare datagrams
    Udp,
    /// Chapter 5's transport, with every message reliable and in order
    UdpReliable,
}

impl Row {
    pub fn protocol(self) -> TransportKind {
        match self {
            Self::Tcp | Self::TcpNagle => TransportKind::Tcp,
            Self::Udp | Self::UdpReliable => TransportKind::Udp,
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Tcp => "tcp",
            Self::TcpNagle => "tcp-nagle",
            Self::Udp => "udp",
            Self::UdpReliable => "udp-reliable",
        })
    }
}

/// Each pair here is indexed by the direction that its member sends in: the client first, then the server.
pub enum Ends {
    Bare {
        sockets: [UdpSocket; 2],
        targets: [Option<SocketAddr>; 2],
        buffer: Vec<u8>,
    },
    /// One transport is both the server and its client.
    Connected {
        transport: Box<dyn Transport>,
        peers: [Option<PeerId>; 2],
        ends_up: usize,
    },
}

impl Ends {
    /// Starts the server on `address`, and returns the address that it got.
    pub fn listen(
        row: Row,
        address: SocketAddr,
        registry: &Registry,
        tokens: Range<usize>,
        config: Config,
    ) -> io::Result<(Self, SocketAddr)> {
        let mut transport: Box<dyn Transport> = match row {
            Row::Tcp => Box::new(TransportTcp::new(registry, tokens, config)?),
            Row::TcpNagle => Box::new(TransportTcp::new(registry, tokens, config)?.with_nagle()),
            Row::UdpReliable => Box::new(TransportUdp::new(registry, tokens, config)?),
            Row::Udp => {
                let mut sockets = [socket::udp_socket(address)?, socket::udp_socket(address)?];
                for (socket, token) in sockets.iter_mut().zip(tokens) {
                    registry.register(socket, Token(token), Interest::READABLE)?;
                }
                let server = sockets[SERVER].local_addr()?;
                let ends = Self::Bare { sockets, targets: [None; 2], buffer: vec![0; BUFFER_BYTES] };
                return Ok((ends, server));
            }
        };
        let server = transport.listen(address)?;
        Ok((Self::Connected { transport, peers: [None; 2], ends_up: 0 }, server))
    }

    pub fn connect(&mut self, server: SocketAddr, now: Instant) -> io::Result<()> {
        match self {
            Self::Bare { sockets, targets, .. } => {
                targets[CLIENT] = Some(server);
                // An empty datagram tells the server where its client is.
                sockets[CLIENT].send_to(&[], server)?;
            }
            Self::Connected { transport, peers, .. } => peers[CLIENT] = Some(transport.connect(server, now)?),
        }
        self.flush(now);
        Ok(())
    }

    pub fn is_connected(&self) -> bool {
        match self {
            Self::Bare { targets, .. } => targets[SERVER].is_some(),
            Self::Connected { ends_up, .. } => *ends_up == 2,
        }
    }

    /// A message that cannot be sent is simply never delivered, and the table shows that.
    pub fn send(&mut self, direction: Direction, message: &[u8]) {
        let from = direction as usize;
        match self {
            Self::Bare { sockets, targets, .. } => {
                if let Some(to) = targets[from] {
                    let _ = sockets[from].send_to(message, to);
                }
            }
            Self::Connected { transport, peers, .. } => {
                if let Some(peer) = peers[from] {
                    let _ = transport.send(peer, Delivery::Reliable, message);
                }
            }
        }
    }

    pub fn flush(&mut self, now: Instant) {
        if let Self::Connected { transport, .. } = self {
            transport.flush(now);
        }
    }

    /// Hands over each message that has arrived. Returns the reason if the connection has just ended.
    pub fn receive(
        &mut self,
        ready: &Events,
        now: Instant,
        mut on_message: impl FnMut(Direction, &[u8]),
    ) -> Option<DisconnectReason> {
        let mut ended = None;
        match self {
            Self::Bare { sockets, targets, buffer } => {
                for direction in Direction::BOTH {
                    let to = direction.reversed() as usize;
                    while let Ok((length, from)) = sockets[to].recv_from(buffer) {
                        targets[to].get_or_insert(from);
                        on_message(direction, &buffer[..length]);
                    }
                }
            }
            Self::Connected { transport, peers, ends_up } => transport.receive(ready, now, &mut |event| match event {
                Event::Connected { peer, .. } => {
                    *ends_up += 1;
                    let end = if peers[CLIENT] == Some(peer) { CLIENT } else { SERVER };
                    peers[end] = Some(peer);
                }
                Event::Message { peer, bytes, .. } => {
                    let direction = if peers[CLIENT] == Some(peer) { Direction::Down } else { Direction::Up };
                    on_message(direction, bytes);
                }
                Event::Disconnected { reason, .. } => ended = ended.or(Some(reason)),
            }),
        }
        ended
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        match self {
            Self::Bare { .. } => None,
            Self::Connected { transport, .. } => transport.next_deadline(),
        }
    }

    /// The sender's own count of what it has sent again.
    pub fn resent(&self, direction: Direction) -> Option<u64> {
        match self {
            Self::Bare { .. } => None,
            Self::Connected { transport, peers, .. } => {
                let sender = peers[direction as usize]?;
                transport.stats(sender)?.resent
            }
        }
    }
}
