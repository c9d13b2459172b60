//! Eve's place on your own link: a port on loopback that passes one connection on, through her hands.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use crate::games::eavesdropper::wiretap::{SharedWiretap, Wiretap};
use crate::link::Direction;
use crate::transport::{TransportKind, socket};

/// How soon a thread that hears nothing finds that the run is over.
const LOOK_UP_EVERY: Duration = Duration::from_secs(1);

/// Returns the address to connect to in place of `server`. Its threads end after the wiretap has been dropped.
pub fn open(transport: TransportKind, server: SocketAddr, wiretap: &SharedWiretap) -> io::Result<SocketAddr> {
    let wiretap = Arc::downgrade(wiretap);
    if transport == TransportKind::Tcp {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr();
        thread::spawn(move || {
            let (front, _) = listener.accept()?;
            let back = TcpStream::connect(server)?;
            carry_stream(front, back, wiretap)
        });
        return address;
    }
    let front = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    let back = UdpSocket::bind(socket::client_address(server))?;
    back.connect(server)?;
    let address = front.local_addr();
    thread::spawn(move || carry_datagrams(front, back, wiretap));
    address
}

fn carry_stream(front: TcpStream, back: TcpStream, wiretap: Weak<Mutex<Wiretap>>) -> io::Result<()> {
    log_forward(front.peer_addr()?, back.local_addr()?, TransportKind::Tcp);
    let pump = |direction, mut from: &TcpStream, mut to: &TcpStream| {
        let _ = to.set_nodelay(true);
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = from.read(&mut buffer)
            && let Some(wiretap) = wiretap.upgrade()
        {
            let outcome = wiretap.lock().unwrap().on_packet(direction, &buffer[..count]);
            let written = to.write_all(&outcome.packets.concat());
            if written.is_err() || outcome.ends_stream {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Write);
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(Direction::Down, &back, &front));
        pump(Direction::Up, &front, &back);
    });
    Ok(())
}

fn carry_datagrams(front: UdpSocket, back: UdpSocket, wiretap: Weak<Mutex<Wiretap>>) -> io::Result<()> {
    let (_, client) = front.peek_from(&mut [0; 2048])?;
    front.connect(client)?;
    log_forward(client, back.local_addr()?, TransportKind::Udp);
    let pump = |direction, from: &UdpSocket, to: &UdpSocket| {
        let _ = from.set_read_timeout(Some(LOOK_UP_EVERY));
        let mut buffer = [0; 2048];
        loop {
            let received = from.recv(&mut buffer);
            let Some(wiretap) = wiretap.upgrade() else { break };
            let Ok(count) = received else { continue };
            let outcome = wiretap.lock().unwrap().on_packet(direction, &buffer[..count]);
            for packet in &outcome.packets {
                let _ = to.send(packet);
            }
        }
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(Direction::Down, &back, &front));
        pump(Direction::Up, &front, &back);
    });
    Ok(())
}

/// The server sees another port than the client's, and this ties the two together in the log.
fn log_forward(client: SocketAddr, outgoing: SocketAddr, proto: TransportKind) {
    log::info!(target: "link", conn = client.port(), "as" = outgoing.port(), proto:%; "forward");
}
