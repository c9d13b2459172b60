//! Reliable, ordered transports behind one small trait, so that one loop drives them all in the same way.

mod enet;
mod kcp;
mod netcode;
mod ours;
mod quic;
pub mod renet;

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use socketlab::link::kernel::{CLIENT_TARGET_IP, SERVER_IP};

/// One end of a connection. No call blocks.
pub trait End {
    fn send(&mut self, message: &[u8]) -> Result<()>;
    /// Reads what has arrived, runs the timers, and sends what is due.
    fn service(&mut self, on_message: &mut dyn FnMut(&[u8])) -> Result<()>;
    fn is_connected(&self) -> bool;
}

/// Where both ends bind, and where each finds the other.
#[derive(Clone, Copy)]
pub struct Network {
    local: IpAddr,
    remote: IpAddr,
}

pub const LOOPBACK: Network =
    Network { local: IpAddr::V4(Ipv4Addr::LOCALHOST), remote: IpAddr::V4(Ipv4Addr::LOCALHOST) };
pub const KERNEL_WIRE: Network = Network { local: IpAddr::V4(SERVER_IP), remote: IpAddr::V4(CLIENT_TARGET_IP) };

pub struct Pair {
    /// The client, then the server.
    pub ends: [Box<dyn End>; 2],
    /// The server's port, which names the pair's packets on the wire.
    pub port: u16,
}

#[derive(Clone, Copy)]
pub struct Contestant {
    pub name: &'static str,
    open: fn(Network) -> Result<Pair>,
}

pub const OURS: Contestant = Contestant { name: "TransportUdp", open: ours::udp };
pub const OURS_SECURE: Contestant = Contestant { name: "TransportUdp, secure", open: ours::secure_udp };
pub const NETCODE: Contestant = Contestant { name: "renet with netcode", open: netcode::open };
pub const TCP: Contestant = Contestant { name: "TCP (cubic)", open: ours::tcp };
pub const ENET: Contestant = Contestant { name: "ENet", open: enet::open };
pub const KCP: Contestant = Contestant { name: "KCP, fastest mode", open: kcp::open };
pub const QUIC: Contestant = Contestant { name: "QUIC (quinn)", open: quic::open };
pub const RENET: Contestant = Contestant { name: "renet", open: |network| renet::open(network, 300) };
pub const RENET_TUNED: Contestant =
    Contestant { name: "renet, 30 ms resend", open: |network| renet::open(network, 30) };

/// Opens a connection for each contestant, and runs all the handshakes together.
pub fn connect_all(contestants: &[Contestant], network: Network) -> Result<Vec<Pair>> {
    let mut pairs: Vec<Pair> = contestants.iter().map(|one| (one.open)(network)).collect::<Result<_>>()?;
    let start = Instant::now();
    while let Some(slow) = pairs.iter().position(|pair| !pair.ends.iter().all(|end| end.is_connected())) {
        ensure!(start.elapsed() < Duration::from_secs(5), "{} did not connect", contestants[slow].name);
        pairs.iter_mut().flat_map(|pair| &mut pair.ends).try_for_each(|end| end.service(&mut |_| {}))?;
        std::thread::sleep(Duration::from_micros(200));
    }
    Ok(pairs)
}

impl Network {
    /// Two sockets that face each other, with the same buffers as ours, and the second one's port.
    fn sockets(self) -> Result<([UdpSocket; 2], u16)> {
        let open = || socketlab::transport::socket::udp_socket(SocketAddr::new(self.local, 0)).map(UdpSocket::from);
        let (client, server) = (open()?, open()?);
        let port = server.local_addr()?.port();
        client.connect((self.remote, port))?;
        server.connect((self.remote, client.local_addr()?.port()))?;
        Ok(([client, server], port))
    }
}

pub fn drain(socket: &UdpSocket, mut on_datagram: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let mut buffer = [0; 1500];
    loop {
        match socket.recv(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
            length => on_datagram(&buffer[..length?])?,
        }
    }
}
