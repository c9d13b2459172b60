//! What every flow of a relay needs in its turn.

use std::io;
use std::net::SocketAddr;

use mio::Registry;
use mio::net::UdpSocket;
use socket2::SockRef;

use crate::link::observer::Observer;
use crate::sys::{DatagramSocket, TransportKind, socket};

/// macOS refuses to send a datagram that is larger than the send buffer, which starts at 9 KiB.
const SEND_BUFFER: usize = 1 << 20;

pub struct Shared {
    /// The UDP socket that clients send to.
    pub front: DatagramSocket,
    /// The server's addresses, best first. There is at least one.
    pub servers: Vec<SocketAddr>,
    pub registry: Registry,
    pub observer: Observer,
    pub buffer: Vec<u8>,
    pub takes_datagrams: bool,
}

impl Shared {
    /// Opens a socket towards the server with `open`, at the first address from `first` on for which that works.
    /// Returns which address that was.
    pub fn try_servers<T>(&self, first: usize, open: impl Fn(SocketAddr) -> io::Result<T>) -> io::Result<(usize, T)> {
        match open(self.servers[first]) {
            Ok(opened) => Ok((first, opened)),
            Err(_) if first + 1 < self.servers.len() => self.try_servers(first + 1, open),
            Err(error) => Err(error),
        }
    }
}

pub fn open_udp(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = socket::udp_socket(address)?;
    let _ = SockRef::from(&socket).set_send_buffer_size(SEND_BUFFER);
    Ok(socket)
}

/// `outgoing` is the address that the server will see.
pub fn log_forward(proto: TransportKind, conn: u16, outgoing: SocketAddr) {
    log::info!(target: "link", conn, "as" = outgoing.port(), proto:%; "forward");
}
