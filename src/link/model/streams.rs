//! One TCP client of the model wire: two sockets, joined in each direction by a [`Pipe`].

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Interest, Token};
use socket2::SockRef;

use super::pipe::{Outcome, Pipe};
use super::shared::{Shared, log_forward};
use crate::link::{ClientStats, Conditions, Direction, Packet, StreamModel};
use crate::sys::{TransportKind, earliest, socket};

/// How long each of the server's addresses gets to answer.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);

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
        let give_up = Instant::now() + CONNECT_TIMEOUT;
        Ok((Self { server, token, is_over: false, give_up }, stream))
    }

    fn is_connected(&mut self, stream: &TcpStream) -> io::Result<bool> {
        if self.is_over {
            self.is_over = false;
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
        let (connecting, outgoing) = match started {
            Ok(started) => started,
            Err(error) => {
                shared.observer.refused(&client, shared.servers[0], &error);
                reset_on_close(&incoming);
                return Err(error);
            }
        };
        Ok(Self {
            readable: [true; 2],
            sockets: [incoming, outgoing],
            pipes: models.map(Pipe::new),
            client,
            connecting: Some(connecting),
        })
    }

    pub fn note_readiness(&mut self, event: &mio::event::Event) {
        // On Windows each `WouldBlock` brings a new writable event, so reading after those would spin.
        if event.is_readable() || event.is_read_closed() || event.is_error() {
            let socket = event.token().0 % self.sockets.len();
            self.readable[socket] = true;
        }
        let may_end_a_connect = event.is_writable() || event.is_write_closed() || event.is_error();
        if let Some(connecting) = &mut self.connecting
            && connecting.token == event.token()
            && may_end_a_connect
        {
            connecting.is_over = true;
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
            let from = direction as usize;
            let to = direction.reversed() as usize;
            let pipe = &mut self.pipes[from];
            if pipe.is_done() {
                continue;
            }
            pipe.take_in(&self.sockets[from], &mut self.readable[from], &mut shared.buffer);
            let outcome = pipe.let_out(&self.sockets[to]);
            self.report(direction, shared);
            if outcome == Outcome::PassOnReset {
                reset_on_close(&self.sockets[to]);
                return false;
            }
        }
        self.unfinished().next().is_some()
    }

    fn report(&mut self, direction: Direction, shared: &mut Shared) {
        for sent in self.pipes[direction as usize].model.take_transmissions() {
            let is_bare_ack = sent.len == 0;
            let packet = Packet {
                at: sent.at,
                protocol: TransportKind::Tcp,
                client_port: self.client.address.port(),
                server_port: shared.servers[0].port(),
                direction: if is_bare_ack { direction.reversed() } else { direction },
                fate: sent.fate,
                ip_bytes: sent.ip_bytes,
                len: sent.len,
                offset: if is_bare_ack { None } else { Some(sent.offset) },
                resent: sent.resent,
                preview: &[],
                captured: None,
            };
            self.client.count(&packet);
            shared.observer.see(&packet);
        }
    }

    fn unfinished(&self) -> impl Iterator<Item = (&Pipe, bool)> {
        self.pipes.iter().zip(self.readable).filter(|(pipe, _)| !pipe.is_done())
    }

    /// A source that was left unread for want of room raises no new event, so it is due as soon as there is room.
    pub fn next_deadline(&self) -> Option<Instant> {
        if let Some(connecting) = &self.connecting {
            return Some(connecting.give_up);
        }
        let deadlines = self.unfinished().map(|(pipe, readable)| {
            if readable && pipe.has_room() { Some(Instant::now()) } else { pipe.model.next_deadline() }
        });
        earliest(deadlines)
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
