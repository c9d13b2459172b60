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

use crate::app::bare::{self, CallLog, Echo, Report, User};
use crate::app::{self, ChapterInfo, Kind, NoArgs};
use crate::transport::{TransportKind, socket};

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch02-udp",
    lesson: "One UDP socket: boundaries are kept, delivery is not",
    port: 7702,
    transport: TransportKind::Udp,
    kind: Kind::Bare,
    solo_bots: 0,
    solo_has_wire: true,
    help: "Each line is one socket call and its result: the client's on the left, the server's on the right. There is \
        no connection, so the first thing that the server hears of you is your first datagram.\n\n\
        Press Tab to send ten in a row: each comes back by itself, where TCP merged them. An empty line is a datagram \
        too.\n\nNow add loss and press Tab again. Every send_to still succeeds, and some replies never come. The \
        client can only notice the silence.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    app::main(&INFO, args, |run, _: &NoArgs, summary| {
        bare::play(Echo { listen: bind, serve, client, check }, run, summary)
    })
}

/// An IP packet holds 65,535 bytes, of which IP's header takes 20 and UDP's takes 8.
const MAX_DATAGRAM: usize = 65_507;
/// What does not fit the buffer of a `recv_from` is thrown away, so this fits anything.
const BUFFER: usize = 64 << 10;
const SOCKET: Token = Token(0);

/// Both ends start the same way. A client binds port 0, and the system picks one.
fn bind(address: SocketAddr, registry: &Registry, log: &CallLog) -> io::Result<(UdpSocket, SocketAddr)> {
    let socket = log.call("socket", "datagram", socket::open(address, Type::DGRAM))?;
    // macOS will not send a datagram that is larger than this buffer, which starts at 9 KB there.
    log.call("setsockopt", "SO_SNDBUF", socket.set_send_buffer_size(4 * BUFFER))?;
    log.call("bind", address, socket.bind(&address.into()))?;
    let mut socket = UdpSocket::from_std(socket.into());
    registry.register(&mut socket, SOCKET, Interest::READABLE)?;
    let address = socket.local_addr()?;
    Ok((socket, address))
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

fn serve(socket: UdpSocket, poll: &mut Poll, should_stop: &dyn Fn() -> bool, mut log: CallLog) -> io::Result<()> {
    let mut events = Events::with_capacity(4);
    let mut buffer = vec![0; BUFFER];
    while !should_stop() {
        match poll.poll(&mut events, None) {
            Err(error) if error.kind() == Interrupted => continue,
            result => result?,
        }
        log.poll(&events);
        // A length of zero is an empty datagram. There is no stream for it to be the end of.
        while !should_stop()
            && let Some((length, from)) = receive(&socket, &mut buffer, &mut log)?
        {
            // If this fails, the echo is lost, as any datagram may be. The next client is not affected.
            let _ = log.send_to(&buffer[..length], from, |bytes, to| socket.send_to(bytes, to));
        }
    }
    Ok(())
}

// ---------------------------------------------------------------------------------------------------------------
// The client: send, and wait a while. Silence is the only sign of a lost datagram, a lost echo or a missing server.

const REPLY_TIMEOUT: Duration = Duration::from_secs(2);
/// UDP has no back-pressure, so a fast sender would overflow the server's buffer. We hold back by ourselves.
const MAX_AWAITED: usize = 32;

/// A datagram that has had no echo yet.
struct Awaited {
    message: Vec<u8>,
    give_up: Instant,
}

fn may_send(awaited: &VecDeque<Awaited>) -> bool {
    let bytes: usize = awaited.iter().map(|sent| sent.message.len()).sum();
    awaited.len() < MAX_AWAITED && bytes < BUFFER
}

/// `user` is you at the keys, on another thread. Each line that you type also ends the wait in `poll`.
fn client(server: SocketAddr, poll: &mut Poll, user: &User, mut log: CallLog) -> io::Result<()> {
    let (socket, address) = bind(socket::client_address(server), poll.registry(), &log)?;
    log.name_connection(address);
    let mut events = Events::with_capacity(4);
    let mut buffer = vec![0; BUFFER];
    let mut awaited: VecDeque<Awaited> = VecDeque::new();
    while !user.has_left() {
        while may_send(&awaited)
            && let Some(message) = user.next_message()
        {
            // Success means only that our own kernel took it.
            match log.send_to(&message, server, |bytes, to| socket.send_to(bytes, to)) {
                Ok(_) => user.tell(Report::Sent(&message)),
                Err(error) if error.kind() == WouldBlock => {}
                Err(error) => return Err(error),
            }
            awaited.push_back(Awaited { message, give_up: Instant::now() + REPLY_TIMEOUT });
        }
        if user.is_done() && awaited.is_empty() {
            break;
        }

        let timeout = awaited.front().map(|oldest| oldest.give_up.saturating_duration_since(Instant::now()));
        match poll.poll(&mut events, timeout) {
            Err(error) if error.kind() == Interrupted => continue,
            result => result?,
        }
        log.poll(&events);
        let is_readable = events.iter().any(|event| event.token() == SOCKET);
        while is_readable
            && !user.has_left()
            && let Some((length, from)) = receive(&socket, &mut buffer, &mut log)?
        {
            // Anyone can send to this port. A server with several addresses may answer from another, so look at ports.
            if from.port() == server.port() {
                // Echoes may come in any order, and only their bytes say which is which.
                let echo = &buffer[..length];
                if let Some(index) = awaited.iter().position(|sent| sent.message == echo) {
                    awaited.remove(index);
                }
                user.tell(Report::Received(echo));
            }
        }
        while let Some(lost) = awaited.pop_front_if(|oldest| oldest.give_up <= Instant::now()) {
            log.no_reply(&lost.message);
            user.tell(Report::NoReply(&lost.message));
        }
    }
    // The server is not told. It never knew that we were here.
    log.note("close");
    Ok(())
}

fn check(line: &str) -> Result<(), String> {
    match line.len() {
        ..=MAX_DATAGRAM => Ok(()),
        length => Err(format!("that is {length} bytes, and a datagram holds at most {MAX_DATAGRAM}")),
    }
}
