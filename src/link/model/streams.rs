//! One TCP client of the model wire: two sockets, joined in each direction by a [`StreamModel`].
//!
//! The end of a stream crosses the model as one extra byte, as TCP's own FIN takes one sequence number. So it is
//! late, or lost and resent, like the data before it.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr};
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Interest, Token};
use socket2::SockRef;

use super::shared::{Shared, log_forward};
use crate::link::{ClientStats, Conditions, Direction, Packet, StreamModel};
use crate::sys::{TransportKind, earliest, socket};

/// With this much waiting to enter the link or to leave it, the relay stops reading. The sender feels that as it would
/// a full TCP window.
const MAX_WAITING: usize = 512 << 10;
/// The same for all that is held, which a long and fast link needs to be much more.
const MAX_HELD: usize = 32 << 20;
/// How long each of the server's addresses gets to answer.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Open,
    /// The source has ended, and the news is on its way.
    Ending,
    /// The news has crossed; what is left is to write out the last bytes.
    Flushing,
    Done,
}

/// One direction.
struct Pipe {
    model: StreamModel,
    /// Bytes that have crossed the link, and how many of them the destination's socket has taken.
    arrived: Vec<u8>,
    taken: usize,
    phase: Phase,
    /// The source was reset rather than closed, and the destination will be too.
    reset: bool,
}

impl Pipe {
    fn held(&self) -> usize {
        self.model.pending_bytes() + self.arrived.len() - self.taken
    }

    fn take_in(&mut self, mut source: &TcpStream, readable: &mut bool, buffer: &mut [u8]) {
        while *readable && self.has_room() {
            match source.read(buffer) {
                Ok(length @ 1..) => self.model.write(Instant::now(), &buffer[..length]),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => *readable = false,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                end => {
                    self.phase = Phase::Ending;
                    self.reset = end.is_err();
                    self.model.write(Instant::now(), &[0]);
                }
            }
        }
    }

    fn has_room(&self) -> bool {
        let waiting = self.model.unsent_bytes() + self.arrived.len() - self.taken;
        self.phase == Phase::Open && waiting < MAX_WAITING && self.held() < MAX_HELD
    }

    fn let_out(&mut self, mut destination: &TcpStream) -> io::Result<()> {
        if self.taken * 2 >= self.arrived.len() {
            self.arrived.drain(..std::mem::take(&mut self.taken));
        }
        self.model.read(Instant::now(), &mut self.arrived);
        if self.phase == Phase::Ending && self.model.pending_bytes() == 0 {
            self.arrived.pop();
            self.phase = Phase::Flushing;
        }
        while self.taken < self.arrived.len() {
            match destination.write(&self.arrived[self.taken..]) {
                Ok(length) => self.taken += length,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(()),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        if self.phase == Phase::Flushing {
            self.phase = Phase::Done;
            if !self.reset {
                destination.shutdown(Shutdown::Write)?;
            }
        }
        Ok(())
    }
}

pub struct StreamFlow {
    /// Whether each socket may hold bytes. Like `sockets`, it is indexed by the direction that the socket feeds.
    readable: [bool; 2],
    sockets: [TcpStream; 2],
    pipes: [Pipe; 2],
    client: ClientStats,
    /// `None` once the server has answered.
    connecting: Option<Connecting>,
}

/// The relay's own connect to one of the server's addresses.
struct Connecting {
    server: usize,
    token: Token,
    /// Only this socket's own writable event means that the connect is over.
    is_over: bool,
    give_up: Instant,
}

impl Connecting {
    fn start(first: usize, token: Token, client_port: u16, shared: &Shared) -> io::Result<(Self, TcpStream)> {
        let (server, mut stream) = shared.try_servers(first, |to| socket::tcp_connect(to, true))?;
        shared.registry.register(&mut stream, token, Interest::READABLE | Interest::WRITABLE)?;
        log_forward(TransportKind::Tcp, client_port, stream.local_addr()?);
        Ok((Self { server, token, is_over: false, give_up: Instant::now() + CONNECT_TIMEOUT }, stream))
    }

    fn is_connected(&mut self, stream: &TcpStream) -> io::Result<bool> {
        if std::mem::take(&mut self.is_over) {
            return socket::is_connected(stream);
        }
        if Instant::now() < self.give_up { Ok(false) } else { Err(io::ErrorKind::TimedOut.into()) }
    }
}

impl StreamFlow {
    /// The client's socket gets `token`, and the one towards the server the next.
    pub fn open(
        mut incoming: TcpStream,
        client: SocketAddr,
        models: [StreamModel; 2],
        token: Token,
        shared: &mut Shared,
    ) -> io::Result<Self> {
        incoming.set_nodelay(true)?;
        shared.registry.register(&mut incoming, token, Interest::READABLE | Interest::WRITABLE)?;
        let started = Connecting::start(0, Token(token.0 + 1), client.port(), shared);
        let client = ClientStats::new(client, TransportKind::Tcp);
        let (connecting, outgoing) = started.inspect_err(|error| {
            shared.observer.refused(&client, shared.servers[0], error);
            reset_on_close(&incoming);
        })?;
        Ok(Self {
            readable: [true; 2],
            sockets: [incoming, outgoing],
            pipes: models.map(|model| Pipe { model, arrived: Vec::new(), taken: 0, phase: Phase::Open, reset: false }),
            client,
            connecting: Some(connecting),
        })
    }

    pub fn note_readiness(&mut self, event: &mio::event::Event) {
        // On Windows each `WouldBlock` brings a new writable event, so reading after those would spin.
        self.readable[event.token().0 % 2] |= event.is_readable() || event.is_read_closed() || event.is_error();
        if let Some(connecting) = self.connecting.as_mut().filter(|connecting| connecting.token == event.token()) {
            connecting.is_over |= event.is_writable() || event.is_write_closed() || event.is_error();
        }
    }

    /// Sees how the connect is going, and after a failure moves on to the server's next address.
    fn connect(&mut self, shared: &mut Shared) -> io::Result<()> {
        let Some(connecting) = &mut self.connecting else { return Ok(()) };
        let outgoing = &mut self.sockets[Direction::Down as usize];
        match connecting.is_connected(outgoing) {
            Ok(false) => {}
            Ok(true) => {
                shared.observer.connected(shared.servers[connecting.server]);
                self.connecting = None;
            }
            Err(error) if connecting.server + 1 == shared.servers.len() => return Err(error),
            Err(_) => {
                let (next, stream) =
                    Connecting::start(connecting.server + 1, connecting.token, self.client.address.port(), shared)?;
                *connecting = next;
                *outgoing = stream;
            }
        }
        Ok(())
    }

    /// Moves bytes both ways. Says whether the flow lives on.
    pub fn serve(&mut self, shared: &mut Shared) -> bool {
        if let Err(error) = self.connect(shared) {
            shared.observer.refused(&self.client, shared.servers[0], &error);
            // The client's own connect has already succeeded, so a reset is the nearest thing to a refusal.
            reset_on_close(&self.sockets[Direction::Up as usize]);
            return false;
        }
        if self.connecting.is_some() {
            return true;
        }
        for direction in Direction::BOTH {
            let (from, to) = (direction as usize, direction.reversed() as usize);
            let pipe = &mut self.pipes[from];
            if pipe.phase == Phase::Done {
                continue;
            }
            pipe.take_in(&self.sockets[from], &mut self.readable[from], &mut shared.buffer);
            // The destination is gone, but what it sent before it went still has to cross the other way.
            if pipe.let_out(&self.sockets[to]).is_err() {
                pipe.phase = Phase::Done;
                pipe.reset = false;
            }
            let pass_on_reset = pipe.phase == Phase::Done && pipe.reset;
            self.report(direction, shared);
            if pass_on_reset {
                reset_on_close(&self.sockets[to]);
                return false;
            }
        }
        self.unfinished().next().is_some()
    }

    fn report(&mut self, direction: Direction, shared: &mut Shared) {
        for sent in self.pipes[direction as usize].model.take_transmissions() {
            let packet = Packet {
                at: sent.at,
                protocol: TransportKind::Tcp,
                client_port: self.client.address.port(),
                server_port: shared.servers[0].port(),
                direction: if sent.len > 0 { direction } else { direction.reversed() },
                fate: sent.fate,
                ip_bytes: sent.ip_bytes,
                len: sent.len,
                offset: (sent.len > 0).then_some(sent.offset),
                resent: sent.resent,
                preview: &[],
                captured: None,
            };
            self.client.count(&packet);
            shared.observer.see(&packet);
        }
    }

    fn unfinished(&self) -> impl Iterator<Item = (&Pipe, bool)> {
        self.pipes.iter().zip(self.readable).filter(|(pipe, _)| pipe.phase != Phase::Done)
    }

    /// A source that was left unread for want of room raises no new event, so it is due as soon as there is room.
    pub fn next_deadline(&self) -> Option<Instant> {
        if let Some(connecting) = &self.connecting {
            return Some(connecting.give_up);
        }
        earliest(self.unfinished().map(|(pipe, readable)| match readable && pipe.has_room() {
            true => Some(Instant::now()),
            false => pipe.model.next_deadline(),
        }))
    }

    pub fn set_conditions(&mut self, [up, down]: &[Conditions; 2]) {
        self.pipes[Direction::Up as usize].model.set_conditions(up, down);
        self.pipes[Direction::Down as usize].model.set_conditions(down, up);
    }

    pub fn stats(&self) -> ClientStats {
        ClientStats { queued_bytes: self.pipes.iter().map(Pipe::held).sum(), ..self.client }
    }

    pub fn set_client_nagle(&mut self, nagle: bool) {
        self.pipes[Direction::Up as usize].model.set_nagle(nagle);
    }

    pub fn is_empty(&self) -> bool {
        self.unfinished().all(|(pipe, readable)| pipe.held() == 0 && !(readable && pipe.has_room()))
    }
}

fn reset_on_close(stream: &TcpStream) {
    let _ = SockRef::from(stream).set_linger(Some(Duration::ZERO));
}
