//! Opening non-blocking sockets. Chapters 1 and 2 make these same calls one at a time, and log each.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use mio::net::{TcpListener, TcpStream, UdpSocket};
use socket2::{Domain, Socket, Type};

/// Connections that the kernel may finish before we call `accept`. A crowd of bots arrives all at once.
pub const BACKLOG: i32 = 4096;

/// How long to leave a listener alone when `accept` fails, as it does when descriptors run out.
pub const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// Datagrams that do not fit the receive buffer are dropped without a word. The system may grant less than this.
const UDP_RECEIVE_BUFFER: usize = 4 << 20;

/// Enough to get past the runs of ports that Windows reserves.
const RETRIES_FOR_ANY_PORT: u32 = 2_000;

/// A non-blocking socket of the right family for `address`.
pub fn open(address: SocketAddr, kind: Type) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), kind, None)?;
    socket.set_nonblocking(true)?;
    if address.is_ipv6() {
        // A server on `::` then takes IPv4 clients too.
        socket.set_only_v6(false)?;
    }
    // Linux machines differ in their default, and the choice changes TCP's delay under loss twofold.
    // Where cubic is not allowed, the default stays.
    #[cfg(target_os = "linux")]
    if kind == Type::STREAM {
        let _ = socket.set_tcp_congestion(b"cubic");
    }
    Ok(socket)
}

/// A non-blocking listener, bound and listening.
pub fn tcp_listener(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = open(address, Type::STREAM)?;
    // On Unix this lets a restarted server have its port back at once. On Windows it would let a stranger take it.
    socket.set_reuse_address(cfg!(unix))?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(TcpListener::from_std(socket.into()))
}

/// Starts a connect. When this very stream turns writable, ask [`is_connected`].
pub fn tcp_connect(server: SocketAddr, nodelay: bool) -> io::Result<TcpStream> {
    let socket = open(server, Type::STREAM)?;
    // Windows refuses options while a connect is under way, so they come first.
    socket.set_tcp_nodelay(nodelay)?;
    match socket.connect(&server.into()) {
        Err(error) if !is_in_progress(&error) => Err(error),
        _ => Ok(TcpStream::from_std(socket.into())),
    }
}

/// Whether a non-blocking `connect` only said "not yet".
pub fn is_in_progress(error: &io::Error) -> bool {
    #[cfg(unix)]
    return error.raw_os_error() == Some(libc::EINPROGRESS);
    #[cfg(not(unix))]
    return error.kind() == ErrorKind::WouldBlock;
}

/// How a connect went. Writable alone proves nothing: a failed connect is writable too.
///
/// Ask only after the stream's own writable event. Before that, Windows gives an answer that looks like yes.
pub fn is_connected(stream: &TcpStream) -> io::Result<bool> {
    if let Some(error) = stream.take_error()? {
        return Err(error);
    }
    match stream.peer_addr() {
        Ok(_) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotConnected => Ok(false),
        Err(error) => Err(error),
    }
}

/// A non-blocking socket, bound, with room for a burst of datagrams.
pub fn udp_socket(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = open(address, Type::DGRAM)?;
    // macOS refuses a size past its limit where Linux trims it. The default still works.
    let _ = socket.set_recv_buffer_size(UDP_RECEIVE_BUFFER);
    socket.bind(&address.into())?;
    Ok(UdpSocket::from_std(socket.into()))
}

/// Where a client of `server` binds: any port, and loopback if that is enough, so that no firewall asks questions.
pub fn client_address(server: SocketAddr) -> SocketAddr {
    let ip: IpAddr = match (server.is_ipv4(), server.ip().is_loopback()) {
        (true, true) => Ipv4Addr::LOCALHOST.into(),
        (true, false) => Ipv4Addr::UNSPECIFIED.into(),
        (false, true) => Ipv6Addr::LOCALHOST.into(),
        (false, false) => Ipv6Addr::UNSPECIFIED.into(),
    };
    SocketAddr::new(ip, 0)
}

/// What to bind to take clients of both families, or of IPv4 alone on a system with no IPv6.
pub fn every_address() -> IpAddr {
    let both = SocketAddr::from((Ipv6Addr::UNSPECIFIED, 0));
    if open(both, Type::DGRAM).is_ok() { both.ip() } else { Ipv4Addr::UNSPECIFIED.into() }
}

/// A socket of both families knows an IPv4 peer as `::ffff:192.0.2.1`. This is the address that everyone else uses.
pub fn canonical(mut address: SocketAddr) -> SocketAddr {
    address.set_ip(address.ip().to_canonical());
    address
}

/// Whether a send on a connected UDP socket failed because this machine no longer has the address that it had then.
/// A new socket gets the new one.
pub fn has_lost_its_address(error: &io::Error) -> bool {
    use ErrorKind::{AddrNotAvailable, InvalidInput, NetworkDown, NetworkUnreachable};

    matches!(error.kind(), AddrNotAvailable | InvalidInput | NetworkDown | NetworkUnreachable)
}

/// Runs `bind`, which takes one port number for both TCP and UDP. Port 0 picks a number that is free for the first,
/// and that may be taken for the second, so then it tries again.
///
/// Windows hands out TCP ports in order, and with Hyper-V or WSL2 forbids UDP whole runs of a hundred or more.
pub fn on_one_port<T>(address: SocketAddr, mut bind: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let is_taken = |error: &io::Error| matches!(error.kind(), ErrorKind::AddrInUse | ErrorKind::PermissionDenied);
    let mut tries_left = if address.port() == 0 { RETRIES_FOR_ANY_PORT } else { 0 };
    loop {
        match bind() {
            Err(error) if is_taken(&error) && tries_left > 0 => tries_left -= 1,
            result => return result,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn port_0_gets_past_a_run_of_reserved_ports_and_a_chosen_port_is_tried_once() {
        let ports_tried = |address: &str| {
            let mut tried = 0;
            let _ = on_one_port(address.parse().unwrap(), || {
                tried += 1;
                if tried > 600 { Ok(()) } else { Err(ErrorKind::PermissionDenied.into()) }
            });
            tried
        };
        assert_eq!([ports_tried("127.0.0.1:0"), ports_tried("127.0.0.1:7703")], [601, 1]);
    }
}
