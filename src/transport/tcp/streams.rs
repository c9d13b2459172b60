//! Opening and watching streams, behind two traits so that a simulator can stand in for the system.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr};
use std::ops::Range;
use std::time::Duration;

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Registry, Token};

use super::kernel_stats;
use crate::transport::{Stats, socket};

/// One end of a non-blocking TCP connection. Dropping it closes it.
pub trait Stream: Read + Write {
    /// Whether even one that was accepted is not open until `addresses` says so.
    const HAS_HANDSHAKE: bool = false;

    /// Our address and the peer's once the handshake is done, or why it failed. Ask when the stream turns writable.
    fn addresses(&mut self) -> io::Result<Option<(SocketAddr, SocketAddr)>>;

    /// Ends our half. The peer reads what was written, and then zero bytes.
    fn shut_down(&mut self);

    /// Makes the close a reset.
    fn abort(&mut self);

    /// Bytes that were written and that the peer has not acknowledged, if the system tells.
    fn unacked_bytes(&self) -> Option<usize>;

    /// Bytes that have arrived and cannot be read yet, as those of half a sealed record.
    fn unreadable_bytes(&self) -> usize {
        0
    }

    /// The round trip and retransmissions, if the system tells.
    fn stats(&self) -> Stats;
}

/// Where streams come from. The transport names each with a small number, its slot, which it reuses.
pub trait Streams {
    /// What it opens.
    type Stream: Stream;

    /// Returns the address that it got.
    fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr>;

    /// Closes the listener.
    fn stop_listening(&mut self);

    /// Takes the next waiting client, or fails with `WouldBlock`.
    fn accept(&mut self, slot: usize) -> io::Result<(Self::Stream, SocketAddr)>;

    /// Only starts the handshake.
    fn connect(&mut self, slot: usize, server: SocketAddr) -> io::Result<Self::Stream>;

    /// Stops watching a stream, and drops it.
    fn close(&mut self, stream: Self::Stream);

    /// Names what has turned ready since the last call. Naming more does no harm.
    fn ready(&mut self, events: &Events, found: &mut dyn FnMut(Ready));
}

/// Something on which a call may now succeed.
#[derive(Clone, Copy, Debug)]
pub enum Ready {
    Listener,
    Stream { slot: usize, readable: bool, writable: bool },
}

/// The system's streams. The last token of the range is the listener's, and slot `n` has the `n`th.
#[derive(Debug)]
pub struct MioStreams {
    pub(super) registry: Registry,
    pub(super) tokens: Range<usize>,
    pub(super) nodelay: bool,
    pub(super) listener: Option<TcpListener>,
}

impl MioStreams {
    fn listener_token(&self) -> Token {
        Token(self.tokens.end - 1)
    }

    fn watch(&self, slot: usize, mut stream: TcpStream) -> io::Result<TcpStream> {
        let token = Token(self.tokens.start + slot);
        if token == self.listener_token() {
            return Err(io::Error::other("every token of this transport is in use"));
        }
        self.registry.register(&mut stream, token, Interest::READABLE | Interest::WRITABLE)?;
        Ok(stream)
    }
}

impl Streams for MioStreams {
    type Stream = TcpStream;

    fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let mut listener = socket::tcp_listener(address)?;
        self.stop_listening();
        self.registry.register(&mut listener, self.listener_token(), Interest::READABLE)?;
        self.listener.insert(listener).local_addr()
    }

    fn stop_listening(&mut self) {
        if let Some(mut listener) = self.listener.take() {
            let _ = self.registry.deregister(&mut listener);
        }
    }

    fn accept(&mut self, slot: usize) -> io::Result<(TcpStream, SocketAddr)> {
        let listener = self.listener.as_ref().ok_or(ErrorKind::WouldBlock)?;
        let (stream, remote) = listener.accept()?;
        // A failure from here on is this one client's, and the next may fare better.
        stream.set_nodelay(self.nodelay).map_err(|_| ErrorKind::ConnectionAborted)?;
        let stream = self.watch(slot, stream).map_err(|_| ErrorKind::ConnectionAborted)?;
        Ok((stream, socket::canonical(remote)))
    }

    fn connect(&mut self, slot: usize, server: SocketAddr) -> io::Result<TcpStream> {
        let stream = socket::tcp_connect(server, self.nodelay)?;
        self.watch(slot, stream)
    }

    fn close(&mut self, mut stream: TcpStream) {
        let _ = self.registry.deregister(&mut stream);
    }

    fn ready(&mut self, events: &Events, found: &mut dyn FnMut(Ready)) {
        for event in events {
            if event.token() == self.listener_token() {
                found(Ready::Listener);
            } else if self.tokens.contains(&event.token().0) {
                // The closed and error flags are only hints. Making the call is what gets the truth.
                let readable = event.is_readable() || event.is_read_closed() || event.is_error();
                let writable = event.is_writable() || event.is_write_closed() || event.is_error();
                found(Ready::Stream { slot: event.token().0 - self.tokens.start, readable, writable });
            }
        }
    }
}

impl Stream for TcpStream {
    fn addresses(&mut self) -> io::Result<Option<(SocketAddr, SocketAddr)>> {
        if !socket::is_connected(self)? {
            return Ok(None);
        }
        let local = self.local_addr()?;
        let remote = socket::canonical(self.peer_addr()?);
        Ok(Some((local, remote)))
    }

    fn shut_down(&mut self) {
        // If the peer is already gone this fails, and the next read says so.
        let _ = self.shutdown(Shutdown::Write);
    }

    fn abort(&mut self) {
        let _ = socket2::SockRef::from(&*self).set_linger(Some(Duration::ZERO));
    }

    fn unacked_bytes(&self) -> Option<usize> {
        kernel_stats::unacked_bytes(self)
    }

    fn stats(&self) -> Stats {
        kernel_stats::of(self)
    }
}
