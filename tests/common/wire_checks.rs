//! What must hold on both wires.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use socketlab::link::Wire;
use socketlab::transport::socket::client_address;

/// Only a failing test waits this long.
pub const TIMEOUT: Duration = Duration::from_secs(60);

/// Every fault at once, on a link short enough for a quick test.
pub const ROUGH: &str = "delay=2ms,jitter=1ms,loss=3%,duplicate=2%,reorder=1%,seed=1";

/// Sends `length` bytes to `front` and half-closes. The server echoes only after the end of the stream has reached it.
pub fn echo_over_tcp(front: SocketAddr, listener: TcpListener, length: u32) {
    let server = thread::spawn(move || -> io::Result<()> {
        let mut stream = listener.accept()?.0;
        let mut all = Vec::new();
        stream.read_to_end(&mut all)?;
        stream.write_all(&all)
    });
    let sent: Vec<u8> = (0..length / 4).flat_map(u32::to_le_bytes).collect();
    let mut client = TcpStream::connect(front).unwrap();
    let mut echoed = Vec::new();
    client.set_read_timeout(Some(TIMEOUT)).unwrap();
    client.write_all(&sent).unwrap();
    client.shutdown(Shutdown::Write).unwrap();
    client.read_to_end(&mut echoed).unwrap();
    assert!(echoed == sent, "sent {} bytes and got {} others back", sent.len(), echoed.len());
    server.join().unwrap().unwrap();
}

/// Echoes datagrams from the smallest to the largest, on a wire that loses none.
pub fn echo_over_udp(wire: &Wire, front: SocketAddr, server: &UdpSocket) {
    let client = UdpSocket::bind(client_address(front)).unwrap();
    let mut buffer = vec![0; 1 << 16];
    for socket in [&client, server] {
        socket.set_read_timeout(Some(TIMEOUT)).unwrap();
        socket2::SockRef::from(socket).set_send_buffer_size(1 << 17).unwrap();
    }
    for length in [0, 1, 1472, 1473, 65_507] {
        let sent: Vec<u8> = (0..length).map(|n| n as u8).collect();
        let start = Instant::now();
        client.send_to(&sent, front).unwrap();
        let (received, from) = server.recv_from(&mut buffer).unwrap();
        server.send_to(&buffer[..received], from).unwrap();
        assert_eq!(client.recv_from(&mut buffer).unwrap(), (length, front));
        assert!(buffer[..length] == sent);
        assert!(start.elapsed() >= 2 * wire.spec().delay);
    }
    assert_eq!((wire.stats().lost, wire.stats().missed), (0, 0));
}
