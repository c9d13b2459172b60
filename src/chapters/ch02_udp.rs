//! Chapter 2: the same echo, on bare UDP. Read it from top to bottom, and notice what is missing.
//!
//! There is no listen, accept, connect or shutdown, and the server keeps nothing about its clients. One `send_to` is
//! one datagram, which comes out of one `recv_from` whole, or does not come at all. Nobody is told which.

use std::collections::VecDeque;
use std::io;
use std::io::ErrorKind::{ConnectionRefused, ConnectionReset, Interrupted, WouldBlock};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Registry, Token};
use socket2::Type;

use super::bare::{self, CallLog, EchoClient, EchoServer, Report};
use crate::run::roles::ChapterInfo;
use crate::transport::{TransportKind, socket};

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch02-udp",
    lesson: "One UDP socket: boundaries are kept, delivery is not",
    port: 7702,
    transport: TransportKind::Udp,
    solo_bots: 0,
    solo_has_wire: true,
    help: "Each line is one socket call and its result: the client's on the left, the server's on the right. There is \
        no connection, so the first thing that the server hears of you is your first datagram.\n\n\
        Press Tab to send ten in a row: each comes back by itself, where TCP merged them. An empty line is a datagram \
        too.\n\nNow add loss and press Tab again. Every send_to still succeeds, and some replies never come. The \
        client can only notice the silence.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    bare::main::<Server, Client>(&INFO, args)
}

/// An IP packet holds 65,535 bytes, of which IP's header takes 20 and UDP's takes 8.
const MAX_DATAGRAM: usize = 65_507;
/// What does not fit the buffer of a `recv_from` is thrown away, so this fits anything.
const BUFFER: usize = 64 << 10;

/// Both ends start the same way. A client binds port 0, and the system picks one.
fn bind(address: SocketAddr, registry: &Registry, token: Token, log: &CallLog) -> io::Result<UdpSocket> {
    let socket = log.call("socket", "datagram", socket::open(address, Type::DGRAM))?;
    // macOS will not send a datagram that is larger than this buffer, which starts at 9 KB there.
    log.call("setsockopt", "SO_SNDBUF", socket.set_send_buffer_size(4 * BUFFER))?;
    log.call("bind", address, socket.bind(&address.into()))?;
    let mut socket = UdpSocket::from_std(socket.into());
    registry.register(&mut socket, token, Interest::READABLE)?;
    Ok(socket)
}

/// The next datagram's length and sender, or `None` when there are no more for now.
fn receive(socket: &UdpSocket, buffer: &mut [u8], log: &mut CallLog) -> io::Result<Option<(usize, SocketAddr)>> {
    loop {
        match log.recv_from(buffer, |buffer| socket.recv_from(buffer)) {
            Ok(datagram) => return Ok(Some(datagram)),
            Err(error) if error.kind() == WouldBlock => return Ok(None),
            // On Windows, an earlier send to a closed port is reported here. The socket is as good as before.
            Err(error) if matches!(error.kind(), ConnectionReset | ConnectionRefused | Interrupted) => {}
            Err(error) => return Err(error),
        }
    }
}

// ---------------------------------------------------------------------------------------------------------------
// The server: one socket for everyone.

struct Server {
    socket: UdpSocket,
    log: CallLog,
}

impl EchoServer for Server {
    fn listen(address: SocketAddr, registry: &Registry, log: CallLog) -> io::Result<(Self, SocketAddr)> {
        let socket = bind(address, registry, Token(0), &log)?;
        let address = socket.local_addr()?;
        Ok((Self { socket, log }, address))
    }

    fn run(mut self, poll: &mut Poll, should_stop: &dyn Fn() -> bool) -> io::Result<()> {
        let (mut events, mut buffer) = (Events::with_capacity(4), vec![0; BUFFER]);
        while !should_stop() {
            match poll.poll(&mut events, None) {
                Err(error) if error.kind() == Interrupted => continue,
                result => result?,
            }
            self.log.poll(&events);
            // A length of zero is an empty datagram. There is no stream for it to be the end of.
            while !should_stop()
                && let Some((length, from)) = receive(&self.socket, &mut buffer, &mut self.log)?
            {
                // If this fails, the echo is lost, as any datagram may be. The next client is not affected.
                let _ = self.log.send_to(&buffer[..length], from, |bytes, to| self.socket.send_to(bytes, to));
            }
        }
        Ok(())
    }
}

// ---------------------------------------------------------------------------------------------------------------
// The client: send, and wait a while. Silence is the only sign of a lost datagram, a lost echo or a missing server.

const REPLY_PATIENCE: Duration = Duration::from_secs(2);
/// UDP has no back-pressure, so a fast sender would overflow the server's buffer. We hold back by ourselves.
const MAX_AWAITED: usize = 32;
const DATAGRAMS_PER_TURN: usize = 64;

struct Client {
    socket: UdpSocket,
    server: SocketAddr,
    unsent: Vec<Vec<u8>>,
    /// Each datagram that has had no echo yet, and when to give up on it.
    awaited: VecDeque<(Vec<u8>, Instant)>,
    log: CallLog,
}

impl EchoClient for Client {
    const CONNECTS: bool = false;

    fn start(server: SocketAddr, registry: &Registry, token: Token, mut log: CallLog) -> io::Result<Self> {
        let socket = bind(socket::client_address(server), registry, token, &log)?;
        log.name_connection(socket.local_addr()?);
        Ok(Self { socket, server, unsent: Vec::new(), awaited: VecDeque::new(), log })
    }

    fn send(&mut self, message: &[u8]) -> Result<(), String> {
        if message.len() > MAX_DATAGRAM {
            return Err(format!("that is {} bytes, and a datagram holds at most {MAX_DATAGRAM}", message.len()));
        }
        self.unsent.push(message.to_vec());
        Ok(())
    }

    fn has_room(&self) -> bool {
        let awaited_bytes: usize = self.awaited.iter().map(|(message, _)| message.len()).sum();
        self.unsent.is_empty() && self.awaited.len() < MAX_AWAITED && awaited_bytes < BUFFER
    }

    fn turn(&mut self, is_ready: bool, finishing: bool, report: &mut dyn FnMut(Report)) -> io::Result<Option<Instant>> {
        let now = Instant::now();
        for message in self.unsent.drain(..) {
            // Success means only that our own kernel took it.
            match self.log.send_to(&message, self.server, |bytes, to| self.socket.send_to(bytes, to)) {
                Ok(_) => report(Report::Sent(&message)),
                Err(error) if error.kind() == WouldBlock => {}
                Err(error) => return Err(error),
            }
            self.awaited.push_back((message, now + REPLY_PATIENCE));
        }
        if is_ready && self.receive_echoes(report)? == DATAGRAMS_PER_TURN {
            return Ok(Some(now));
        }
        while let Some((message, _)) = self.awaited.pop_front_if(|(_, give_up)| *give_up <= now) {
            self.log.no_reply(&message);
            report(Report::NoReply(&message));
        }
        if finishing && self.awaited.is_empty() {
            // The server is not told. It never knew that we were here.
            self.log.note("close");
            report(Report::Closed { by_us: true });
        }
        Ok(self.awaited.front().map(|(_, give_up)| *give_up))
    }
}

impl Client {
    /// Returns how many datagrams it took.
    fn receive_echoes(&mut self, report: &mut dyn FnMut(Report)) -> io::Result<usize> {
        let mut buffer = [0; BUFFER];
        for taken in 0..DATAGRAMS_PER_TURN {
            let Some((length, from)) = receive(&self.socket, &mut buffer, &mut self.log)? else { return Ok(taken) };
            // Anyone can send to this port. A server with several addresses may answer from another, so look at ports.
            if from.port() != self.server.port() {
                continue;
            }
            // Echoes may come in any order, and only their bytes say which is which.
            let echo = &buffer[..length];
            if let Some(index) = self.awaited.iter().position(|(message, _)| message == echo) {
                self.awaited.remove(index);
            }
            report(Report::Received(echo));
        }
        Ok(DATAGRAMS_PER_TURN)
    }
}
