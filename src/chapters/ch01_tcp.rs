//! Chapter 1: an echo server and its client, on bare TCP. Read it from top to bottom.
//!
//! TCP is a stream of bytes. They arrive whole and in order, but nothing marks where one `write` ended and the next
//! began. Every socket here is non-blocking: a call that would have to wait fails with `WouldBlock` instead, and
//! `poll` says when to try again. `log` only records each call and hands its result back.

use std::collections::HashMap;
use std::io::ErrorKind::{ConnectionAborted, Interrupted, TimedOut, UnexpectedEof, WouldBlock};
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr};
use std::time::{Duration, Instant};

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Registry, Token};
use socket2::Type;

use crate::app::bare::{self, CallLog, Echo, Report, User};
use crate::app::{self, ChapterInfo, Kind, NoArgs};
use crate::transport::{TransportKind, socket};

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch01-tcp",
    lesson: "One TCP socket: a stream has no message boundaries",
    port: 7701,
    transport: TransportKind::Tcp,
    kind: Kind::Bare,
    solo_bots: 0,
    solo_has_wire: true,
    help: "Each line is one socket call and its result: the client's on the left, the server's on the right. \
        WouldBlock is no error. It means \"nothing more for now\".\n\n\
        Press Tab to write ten messages in a row, and count the reads at the top of each side: there are fewer, because \
        TCP carries bytes and not messages. Add loss and try again: every byte still comes, but late.\n\n\
        Type /close to shut down your half of the stream, and watch the server read 0 bytes.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    app::main(&INFO, args, |run, _: &NoArgs, summary| bare::play(Echo { listen, serve, client, check }, run, summary))
}

const BUFFER: usize = 64 << 10;
/// After this many reads the others get a turn, however much more one peer has sent.
const READS_PER_TURN: usize = 16;

// ---------------------------------------------------------------------------------------------------------------
// The server: socket, bind, listen, and then poll, accept, read and write for ever.

const LISTENER: Token = Token(0);

struct Peer {
    stream: TcpStream,
    /// Read, and not yet written back.
    unsent: Vec<u8>,
    log: CallLog,
}

fn listen(address: SocketAddr, registry: &Registry, log: &CallLog) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = log.call("socket", "stream", socket::open(address, Type::STREAM))?;
    // On Unix this lets a restarted server have its port back at once. On Windows it would let a stranger take it.
    log.call("setsockopt", "SO_REUSEADDR", socket.set_reuse_address(cfg!(unix)))?;
    log.call("bind", address, socket.bind(&address.into()))?;
    log.call("listen", socket::BACKLOG, socket.listen(socket::BACKLOG))?;

    let mut listener = TcpListener::from_std(socket.into());
    registry.register(&mut listener, LISTENER, Interest::READABLE)?;
    let address = listener.local_addr()?;
    Ok((listener, address))
}

fn serve(listener: TcpListener, poll: &mut Poll, should_stop: &dyn Fn() -> bool, log: CallLog) -> io::Result<()> {
    let mut events = Events::with_capacity(256);
    let mut buffer = vec![0; BUFFER];
    let mut peers: HashMap<Token, Peer> = HashMap::new();
    let mut next_token = Token(1);
    // mio tells of a change only once. Whoever we leave before `WouldBlock`, we must remember ourselves.
    let mut unfinished: Vec<Token> = Vec::new();
    let mut accept_failed = false;
    while !should_stop() {
        let timeout = if !unfinished.is_empty() {
            Some(Duration::ZERO)
        } else if accept_failed {
            Some(socket::ACCEPT_RETRY)
        } else {
            None
        };
        match poll.poll(&mut events, timeout) {
            Err(error) if error.kind() == Interrupted => continue,
            result => result?,
        }
        log.poll(&events);
        let mut ready: Vec<Token> = events.iter().map(|event| event.token()).collect();
        ready.append(&mut unfinished);
        ready.sort();
        ready.dedup();
        if accept_failed || ready.contains(&LISTENER) {
            // It fails when descriptors have run out. Clients then wait in the backlog.
            accept_failed = accept_all(&listener, &mut peers, &mut next_token, poll.registry(), &log).is_err();
        }
        for token in ready {
            let Some(peer) = peers.get_mut(&token) else { continue };
            match peer.echo(&mut buffer) {
                Ok(Stream::Busy) => unfinished.push(token),
                Err(error) if error.kind() == WouldBlock => {
                    // Wait for what stopped us. A socket is nearly always writable, and Windows would keep saying so.
                    let interest = if peer.unsent.is_empty() { Interest::READABLE } else { Interest::WRITABLE };
                    poll.registry().reregister(&mut peer.stream, token, interest)?;
                }
                // One client's failure ends that client, and never the server. Dropping a socket closes it.
                Ok(Stream::Ended) | Err(_) => {
                    peer.log.note("close");
                    peers.remove(&token);
                }
            }
        }
    }
    Ok(())
}

fn accept_all(
    listener: &TcpListener,
    peers: &mut HashMap<Token, Peer>,
    next_token: &mut Token,
    registry: &Registry,
    log: &CallLog,
) -> io::Result<()> {
    loop {
        match accept(listener, *next_token, registry, log) {
            Ok(peer) => {
                peers.insert(*next_token, peer);
                next_token.0 += 1;
            }
            Err(error) if error.kind() == WouldBlock => return Ok(()),
            Err(error) if matches!(error.kind(), Interrupted | ConnectionAborted) => {}
            Err(error) => return Err(error),
        }
    }
}

fn accept(listener: &TcpListener, token: Token, registry: &Registry, log: &CallLog) -> io::Result<Peer> {
    let (mut stream, log) = log.accept(listener.accept())?;
    log.call("setsockopt", "TCP_NODELAY", stream.set_nodelay(true))?;
    registry.register(&mut stream, token, Interest::READABLE)?;
    Ok(Peer { stream, unsent: Vec::new(), log })
}

enum Stream {
    Busy,
    Ended,
}

impl Peer {
    fn echo(&mut self, buffer: &mut [u8]) -> io::Result<Stream> {
        for _ in 0..READS_PER_TURN {
            // Read no more until the last echo has gone. If the client is slow to read, our receive buffer fills and
            // TCP makes the client wait. That is back-pressure: no memory grows, and nobody is dropped.
            while !self.unsent.is_empty() {
                let written = self.log.write(&self.unsent, |bytes| self.stream.write(bytes))?;
                // A write may take only some of the bytes.
                self.unsent = self.unsent.split_off(written);
            }
            match self.log.read(buffer, |buffer| self.stream.read(buffer))? {
                // Zero bytes is the end of the stream: the client has shut down its half.
                0 => return Ok(Stream::Ended),
                count => self.unsent = buffer[..count].to_vec(),
            }
        }
        Ok(Stream::Busy)
    }
}

// ---------------------------------------------------------------------------------------------------------------
// The client: socket, options, connect, write, shutdown, read to the end, close.

const SOCKET: Token = Token(0);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How long to wait for the server to close its half. Heavy loss can hold TCP up for many seconds.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(60);

/// `user` is you at the keys, on another thread. Each line that you type also ends the wait in `poll`.
fn client(server: SocketAddr, poll: &mut Poll, user: &User, mut log: CallLog) -> io::Result<()> {
    let mut stream = start_connecting(server, poll.registry(), &mut log)?;
    let give_up = Instant::now() + CONNECT_TIMEOUT;
    loop {
        // The socket turns writable when the handshake ends, well or badly, so ask which.
        let handshake_is_over = wait(poll, Some(give_up), &log)?;
        if handshake_is_over && log.call("getsockopt", "SO_ERROR", socket::is_connected(&stream))? {
            break;
        }
        if user.has_left() {
            return Ok(());
        }
    }
    user.tell(Report::Connected { nodelay: stream.nodelay()? });

    let mut unsent = None;
    let mut buffer = vec![0; BUFFER];
    // When to give up on the server's close, once our own half is shut down.
    let mut close_by = None;
    let mut is_ready = true;
    while !user.has_left() {
        write_messages(&mut stream, &mut unsent, user, &mut log)?;
        if unsent.is_none() && user.is_done() && close_by.is_none() {
            // A half-close: we will write no more, and can still read what is on its way back.
            log.call("shutdown", "write", stream.shutdown(Shutdown::Write))?;
            close_by = Some(Instant::now() + CLOSE_TIMEOUT);
        }

        while is_ready && !user.has_left() {
            match log.read(&mut buffer, |buffer| stream.read(buffer)) {
                Ok(0) => {
                    log.note("close");
                    if close_by.is_none() {
                        return Err(io::Error::new(UnexpectedEof, "it closed the connection"));
                    }
                    return Ok(());
                }
                // This may be one message, several, or half of one.
                Ok(count) => user.tell(Report::Received(&buffer[..count])),
                Err(error) if error.kind() == WouldBlock => break,
                Err(error) => return Err(error),
            }
            if close_by.is_some() {
                close_by = Some(Instant::now() + CLOSE_TIMEOUT);
            }
        }

        let interest = if unsent.is_none() { Interest::READABLE } else { Interest::READABLE | Interest::WRITABLE };
        poll.registry().reregister(&mut stream, SOCKET, interest)?;
        is_ready = wait(poll, close_by, &log)?;
    }
    Ok(())
}

fn start_connecting(server: SocketAddr, registry: &Registry, log: &mut CallLog) -> io::Result<TcpStream> {
    let socket = log.call("socket", "stream", socket::open(server, Type::STREAM))?;
    // Without this, TCP holds a small write back until the last one has been acknowledged.
    log.call("setsockopt", "TCP_NODELAY", socket.set_tcp_nodelay(true))?;
    // An option is only a request. Linux grants a few kilobytes here, and macOS refuses.
    let _ = log.call("setsockopt", "SO_SNDBUF:0", socket.set_send_buffer_size(0));
    log.granted("SO_SNDBUF", socket.send_buffer_size()?);

    // This only starts the handshake. Saying "connected" now would be a guess.
    let started = socket.connect(&server.into());
    let mut stream = TcpStream::from_std(socket.into());
    log.name_connection(stream.local_addr()?);
    if let Err(error) = log.call("connect", server, started)
        && !socket::is_in_progress(&error)
    {
        return Err(error);
    }
    registry.register(&mut stream, SOCKET, Interest::READABLE | Interest::WRITABLE)?;
    Ok(stream)
}

/// Each message gets a `write` of its own, and a `write` may take only some of it. The rest waits in `unsent`.
fn write_messages(
    stream: &mut TcpStream,
    unsent: &mut Option<Vec<u8>>,
    user: &User,
    log: &mut CallLog,
) -> io::Result<()> {
    while let Some(mut message) = unsent.take().or_else(|| user.next_message()) {
        let written = match log.write(&message, |bytes| stream.write(bytes)) {
            Ok(written) => written,
            Err(error) if error.kind() == WouldBlock => 0,
            Err(error) => return Err(error),
        };
        if written > 0 {
            user.tell(Report::Sent(&message[..written]));
        }
        if written < message.len() {
            *unsent = Some(message.split_off(written));
            break;
        }
    }
    Ok(())
}

/// The client's only wait. Returns whether the socket ended it, and not the user.
fn wait(poll: &mut Poll, give_up: Option<Instant>, log: &CallLog) -> io::Result<bool> {
    let timeout = match give_up {
        Some(at) => Some(at.checked_duration_since(Instant::now()).ok_or(TimedOut)?),
        None => None,
    };
    let mut events = Events::with_capacity(4);
    match poll.poll(&mut events, timeout) {
        Err(error) if error.kind() == Interrupted => return Ok(false),
        result => result?,
    }
    log.poll(&events);
    Ok(events.iter().any(|event| event.token() == SOCKET))
}

fn check(line: &str) -> Result<(), String> {
    if line.is_empty() {
        Err("a write of no bytes sends nothing: a stream has no empty messages".into())
    } else {
        Ok(())
    }
}
