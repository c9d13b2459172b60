//! The few socket calls that [`TransportUdp`](super::TransportUdp) makes, so that a simulator can stand in for them.

use std::io;
use std::net::SocketAddr;
use std::ops::Range;

use mio::net::UdpSocket;
use mio::{Interest, Registry, Token};

use crate::transport::socket::{client_address, udp_socket};

const SEND_BUFFER: usize = 4 << 20;

/// Non-blocking datagram sockets. The transport names each with a small number, which it reuses after `close`.
pub trait Sockets {
    /// Opens a server's socket, and returns the address that it got.
    fn bind(&mut self, socket: usize, address: SocketAddr) -> io::Result<SocketAddr>;

    /// Opens a client's socket, which talks to `server` alone, and returns the address that it got.
    fn connect(&mut self, socket: usize, server: SocketAddr) -> io::Result<SocketAddr>;

    fn close(&mut self, socket: usize);

    /// `ConnectionRefused`, here or from `recv_from`, ends a client's connection. Any other error is a lost datagram.
    fn send_to(&mut self, socket: usize, datagram: &[u8], to: SocketAddr) -> io::Result<()>;

    /// Sends datagrams of one `size`, which lie end to end.
    fn send_run(&mut self, socket: usize, datagrams: &[u8], size: usize, to: SocketAddr) -> io::Result<()> {
        send_each(self, socket, datagrams, size, to)
    }

    /// Takes the next datagram, or fails with `WouldBlock`.
    fn recv_from(&mut self, socket: usize, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)>;

    /// Names the sockets at which something has arrived since the last call. Naming others too does no harm.
    fn ready(&mut self, events: &mio::Events, found: &mut dyn FnMut(usize));
}

fn send_each(
    sockets: &mut (impl Sockets + ?Sized),
    socket: usize,
    datagrams: &[u8],
    size: usize,
    to: SocketAddr,
) -> io::Result<()> {
    datagrams.chunks(size).try_for_each(|datagram| sockets.send_to(socket, datagram, to))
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
    socket: UdpSocket,
    is_connected: bool,
}

impl MioSockets {
    pub fn new(registry: &Registry, tokens: Range<usize>) -> io::Result<Self> {
        Ok(Self { registry: registry.try_clone()?, tokens, open: Vec::new() })
    }

    fn add(&mut self, index: usize, mut socket: UdpSocket, is_connected: bool) -> io::Result<SocketAddr> {
        let token = self.tokens.clone().nth(index).ok_or_else(|| io::Error::other("the transport is out of tokens"))?;
        let address = socket.local_addr()?;
        // A server sends to all its peers in one burst, and what does not fit is lost. The system may grant less.
        let _ = socket2::SockRef::from(&socket).set_send_buffer_size(SEND_BUFFER);
        self.registry.register(&mut socket, Token(token), Interest::READABLE)?;
        self.open.resize_with(self.open.len().max(index + 1), || None);
        self.open[index] = Some(Open { socket, is_connected });
        Ok(address)
    }

    fn get(&self, index: usize) -> io::Result<&Open> {
        self.open.get(index).and_then(Option::as_ref).ok_or(io::ErrorKind::NotConnected.into())
    }
}

impl Sockets for MioSockets {
    fn bind(&mut self, socket: usize, address: SocketAddr) -> io::Result<SocketAddr> {
        self.add(socket, udp_socket(address)?, false)
    }

    fn connect(&mut self, socket: usize, server: SocketAddr) -> io::Result<SocketAddr> {
        let udp = udp_socket(client_address(server))?;
        // This sends nothing. It makes the kernel drop strangers' datagrams, and tell us if the port is closed.
        udp.connect(server)?;
        self.add(socket, udp, true)
    }

    fn close(&mut self, socket: usize) {
        if let Some(mut open) = self.open.get_mut(socket).and_then(Option::take) {
            let _ = self.registry.deregister(&mut open.socket);
        }
    }

    fn send_to(&mut self, socket: usize, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
        let open = self.get(socket)?;
        // macOS refuses an address on a connected socket.
        if open.is_connected { open.socket.send(datagram) } else { open.socket.send_to(datagram, to) }.map(drop)
    }

    /// The system call is most of a datagram's cost, and Linux can cut one long write into many datagrams.
    #[cfg(target_os = "linux")]
    fn send_run(&mut self, socket: usize, datagrams: &[u8], size: usize, to: SocketAddr) -> io::Result<()> {
        if datagrams.len() > size {
            match super::offload::send_run(&self.get(socket)?.socket, datagrams, size, to) {
                // Some network cards and tunnels cannot.
                Err(error) if error.kind() != io::ErrorKind::ConnectionRefused => {}
                outcome => return outcome,
            }
        }
        send_each(self, socket, datagrams, size, to)
    }

    fn recv_from(&mut self, socket: usize, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.get(socket)?.socket.recv_from(buffer).map_err(|error| match error.kind() {
            // Windows' word for a closed port.
            io::ErrorKind::ConnectionReset => io::ErrorKind::ConnectionRefused.into(),
            _ => error,
        })
    }

    fn ready(&mut self, events: &mio::Events, found: &mut dyn FnMut(usize)) {
        for Token(token) in events.iter().map(|event| event.token()) {
            if self.tokens.contains(&token) {
                found(token - self.tokens.start);
            }
        }
    }
}
