//! A TCP stream on which every wait ends by a deadline.
//!
//! A blocking socket's own timeouts cannot promise that. Windows leaves a socket in an unknown state after one, and
//! under Wine a write that has begun may never return. So the socket does not block, and the wait is a poll.

use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};

/// Windows takes a write of any size whole, if it has any room at all. Only small ones show when the server stops reading.
const MAX_WRITE: usize = 16 << 10;

pub struct TimedStream {
    pub socket: TcpStream,
    poll: Poll,
}

impl TimedStream {
    pub fn connect(address: SocketAddr, timeout: Duration) -> io::Result<Self> {
        let socket = std::net::TcpStream::connect_timeout(&address, timeout)?;
        // macOS refuses options if the server has closed already. The first read says so.
        let _ = socket.set_nodelay(true);
        socket.set_nonblocking(true)?;
        let mut socket = TcpStream::from_std(socket);
        let poll = Poll::new()?;
        poll.registry().register(&mut socket, Token(0), Interest::READABLE)?;
        Ok(Self { socket, poll })
    }

    pub fn read(&mut self, buffer: &mut [u8], deadline: Instant) -> io::Result<usize> {
        self.when_ready(Interest::READABLE, deadline, |socket| socket.read(buffer))
    }

    pub fn write(&mut self, bytes: &[u8], deadline: Instant) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(MAX_WRITE)];
        self.when_ready(Interest::WRITABLE, deadline, |socket| socket.write(piece))
    }

    fn when_ready(
        &mut self,
        interest: Interest,
        deadline: Instant,
        mut call: impl FnMut(&mut TcpStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            let left = deadline.checked_duration_since(Instant::now()).ok_or(ErrorKind::TimedOut)?;
            match call(&mut self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.wait(interest, left)?,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
    }

    fn wait(&mut self, interest: Interest, longest: Duration) -> io::Result<()> {
        self.poll.registry().reregister(&mut self.socket, Token(0), interest)?;
        match self.poll.poll(&mut Events::with_capacity(1), Some(longest)) {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(()),
            outcome => outcome,
        }
    }
}
