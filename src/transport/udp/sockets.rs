//! The few socket calls that [`TransportUdp`](super::TransportUdp) makes, so that a simulator can stand in for them.

use std::io;
use std::net::SocketAddr;
use std::ops::Range;

use mio::net::UdpSocket;
use mio::{Interest, Registry, Token};

use super::layout::MAX_DATAGRAM;
use super::overflow::{Overflow, SEND_BUFFER};
use crate::sys::{Batch, DatagramSocket, Path};
use crate::transport::socket::{client_address, has_lost_its_address, udp_socket};

/// Non-blocking datagram sockets. The transport names each with a small number, which it reuses after `close`.
pub trait Sockets {
    /// Opens a server's socket, and returns the address that it got.
    fn bind(&mut self, socket: usize, address: SocketAddr) -> io::Result<SocketAddr>;

    /// Opens a client's socket, which talks to `server` alone, and returns the address that it got.
    fn connect(&mut self, socket: usize, server: SocketAddr) -> io::Result<SocketAddr>;

    fn close(&mut self, socket: usize);

    /// `ConnectionRefused`, here or from `recv_from`, ends a client's connection. Any other error is a lost datagram.
    fn send_to(&mut self, socket: usize, datagram: &[u8], to: SocketAddr) -> io::Result<()>;

    /// Sends datagrams that lie end to end, from the path's own end if it names one. Only the last may be under `size`.
    fn send_along(&mut self, socket: usize, datagrams: &[u8], size: usize, path: Path) -> io::Result<()> {
        datagrams.chunks(size).try_for_each(|datagram| self.send_to(socket, datagram, path.remote))
    }

    /// Takes the next datagram, or fails with `WouldBlock`.
    fn recv_from(&mut self, socket: usize, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)>;

    /// The same for as many as one call can bring.
    fn recv_batch(&mut self, socket: usize, batch: &mut Batch) -> io::Result<()> {
        // Some to spare, for a relay's header, and so that a datagram that was cut to fit still shows as too long.
        batch.read_one(MAX_DATAGRAM + 16, |buffer| self.recv_from(socket, buffer))
    }

    /// Names the sockets at which something has arrived since the last call. Naming others too does no harm.
    fn ready(&mut self, events: &mio::Events, found: &mut dyn FnMut(usize));
}

/// The system's sockets. Socket `n` has the `n`th token of the range.
#[derive(Debug)]
pub struct MioSockets {
    registry: Registry,
    tokens: Range<usize>,
    open: Vec<Option<Open>>,
}

#[derive(Debug)]
struct Open {
    socket: DatagramSocket,
    token: Token,
    overflow: Overflow,
}

impl Open {
    fn send(&mut self, mut datagrams: &[u8], size: usize, path: Path, registry: &Registry) -> io::Result<()> {
        if self.overflow.is_empty() {
            match self.socket.send(&mut datagrams, size, path) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => self.watch(true, registry)?,
                outcome => return outcome,
            }
        }
        self.overflow.push(datagrams, size, path)
    }

    fn send_overflow(&mut self, registry: &Registry) {
        if !self.overflow.is_empty() {
            self.overflow.drain(|datagrams, size, path| self.socket.send(datagrams, size, path));
            let _ = self.watch(!self.overflow.is_empty(), registry);
        }
    }

    /// A UDP socket turns writable after every send, so we ask to hear of that only while something waits.
    fn watch(&mut self, needs_room: bool, registry: &Registry) -> io::Result<()> {
        let interest = if needs_room { Interest::READABLE | Interest::WRITABLE } else { Interest::READABLE };
        registry.reregister(&mut self.socket.socket, self.token, interest)
    }
}

impl MioSockets {
    pub fn new(registry: &Registry, tokens: Range<usize>) -> io::Result<Self> {
        Ok(Self { registry: registry.try_clone()?, tokens, open: Vec::new() })
    }

    fn add(&mut self, index: usize, mut socket: UdpSocket) -> io::Result<SocketAddr> {
        let token = self.tokens.clone().nth(index).map(Token);
        let token = token.ok_or_else(|| io::Error::other("the transport is out of tokens"))?;
        let address = socket.local_addr()?;
        // A server sends to all its peers in one burst. The system may grant less.
        let _ = socket2::SockRef::from(&socket).set_send_buffer_size(SEND_BUFFER);
        self.registry.register(&mut socket, token, Interest::READABLE)?;
        self.open.resize_with(self.open.len().max(index + 1), || None);
        let socket = DatagramSocket::new(socket)?;
        self.open[index] = Some(Open { socket, token, overflow: Overflow::default() });
        Ok(address)
    }

    fn get(&self, index: usize) -> io::Result<&DatagramSocket> {
        let open = self.open.get(index).and_then(Option::as_ref).ok_or(io::ErrorKind::NotConnected)?;
        Ok(&open.socket)
    }

    fn send(&mut self, index: usize, datagrams: &[u8], size: usize, path: Path) -> io::Result<()> {
        let open = self.open.get_mut(index).and_then(Option::as_mut).ok_or(io::ErrorKind::NotConnected)?;
        open.send(datagrams, size, path, &self.registry)
    }
}

impl Sockets for MioSockets {
    fn bind(&mut self, socket: usize, address: SocketAddr) -> io::Result<SocketAddr> {
        self.add(socket, udp_socket(address)?)
    }

    fn connect(&mut self, socket: usize, server: SocketAddr) -> io::Result<SocketAddr> {
        let udp = udp_socket(client_address(server))?;
        // This sends nothing. It makes the kernel drop strangers' datagrams, and tell us if the port is closed.
        udp.connect(server)?;
        self.add(socket, udp)
    }

    fn close(&mut self, socket: usize) {
        if let Some(mut open) = self.open.get_mut(socket).and_then(Option::take) {
            let _ = self.registry.deregister(&mut open.socket.socket);
        }
    }

    fn send_to(&mut self, socket: usize, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
        self.send_along(socket, datagram, datagram.len(), to.into())
    }

    fn send_along(&mut self, socket: usize, datagrams: &[u8], size: usize, path: Path) -> io::Result<()> {
        let sent = self.send(socket, datagrams, size, path);
        if sent.as_ref().is_err_and(has_lost_its_address) && self.get(socket)?.socket.peer_addr().is_ok() {
            self.connect(socket, path.remote)?;
            return self.send(socket, datagrams, size, path);
        }
        sent
    }

    fn recv_from(&mut self, socket: usize, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.get(socket)?.socket.recv_from(buffer).map_err(as_refusal)
    }

    fn recv_batch(&mut self, socket: usize, batch: &mut Batch) -> io::Result<()> {
        self.get(socket)?.recv(batch).map_err(as_refusal)
    }

    fn ready(&mut self, events: &mio::Events, found: &mut dyn FnMut(usize)) {
        for Token(token) in events.iter().map(|event| event.token()) {
            if self.tokens.contains(&token) {
                let socket = token - self.tokens.start;
                if let Some(Some(open)) = self.open.get_mut(socket) {
                    open.send_overflow(&self.registry);
                }
                found(socket);
            }
        }
    }
}

/// A reset is Windows' word for a closed port.
fn as_refusal(error: io::Error) -> io::Error {
    if error.kind() == io::ErrorKind::ConnectionReset { io::ErrorKind::ConnectionRefused.into() } else { error }
}
