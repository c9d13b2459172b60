//! The floor: one connection, with no timers, no limits and no events. It only frames, writes and reads.

use std::hint::black_box;
use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::mpsc::Sender;

use anyhow::Result;
use mio::{Events, Interest, Poll, Token};

use super::{Contestant, Job, PING, Run, connect, four_byte_header, listener};

pub const CONTESTANT: Contestant = Contestant { name: "bare mio loop", serve, stream, ping, header: four_byte_header };

/// A batch is written early at this size, while it is still in the cache.
const FULL_BATCH: usize = 128 << 10;

struct End {
    poll: Poll,
    ready: Events,
    socket: mio::net::TcpStream,
    input: Vec<u8>,
    filled: usize,
    output: Vec<u8>,
}

fn frame(output: &mut Vec<u8>, message: &[u8]) {
    output.extend_from_slice(&(message.len() as u32).to_be_bytes());
    output.extend_from_slice(message);
}

impl End {
    fn new(socket: TcpStream) -> Result<Self> {
        socket.set_nodelay(true)?;
        socket.set_nonblocking(true)?;
        let (poll, mut socket) = (Poll::new()?, mio::net::TcpStream::from_std(socket));
        poll.registry().register(&mut socket, Token(0), Interest::READABLE | Interest::WRITABLE)?;
        Ok(Self { poll, ready: Events::with_capacity(4), socket, input: vec![0; 256 << 10], filled: 0, output: vec![] })
    }

    fn flush(&mut self) -> Result<()> {
        let mut written = 0;
        while written < self.output.len() {
            match self.socket.write(&self.output[written..]) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.poll.poll(&mut self.ready, None)?,
                count => written += count?,
            }
        }
        self.output.clear();
        Ok(())
    }

    /// Waits, then reads all there is. Returns false at the end of the stream.
    fn read(&mut self, mut on_message: impl FnMut(&[u8], &mut Vec<u8>)) -> Result<bool> {
        self.poll.poll(&mut self.ready, None)?;
        loop {
            match self.socket.read(&mut self.input[self.filled..]) {
                Ok(0) => return Ok(false),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(true),
                count => self.filled += count?,
            }
            let mut rest = &self.input[..self.filled];
            while let Some((header, body)) = rest.split_first_chunk()
                && let Some((message, after)) = body.split_at_checked(u32::from_be_bytes(*header) as usize)
            {
                on_message(message, &mut self.output);
                rest = after;
            }
            let left = rest.len();
            self.input.copy_within(self.filled - left..self.filled, 0);
            self.filled = left;
        }
    }
}

fn serve(job: Job, announce: Sender<SocketAddr>) -> Result<usize> {
    let listener = listener()?;
    listener.set_nonblocking(false)?;
    announce.send(listener.local_addr()?)?;
    let (mut end, mut received) = (End::new(listener.accept()?.0)?, 0);
    while end.read(|message, output| {
        received += black_box(message).len();
        if job == Job::Echo {
            frame(output, message);
        }
    })? {
        end.flush()?;
    }
    Ok(received)
}

fn stream(server: SocketAddr, message: &[u8], batch: usize, run: &mut Run) -> Result<()> {
    let mut end = End::new(connect(server)?)?;
    while run.another_lap() {
        for _ in 0..batch {
            frame(&mut end.output, black_box(message));
            if end.output.len() >= FULL_BATCH {
                end.flush()?;
            }
        }
        end.flush()?;
    }
    Ok(())
}

fn ping(server: SocketAddr, run: &mut Run) -> Result<()> {
    let mut end = End::new(connect(server)?)?;
    while run.another_lap() {
        frame(&mut end.output, PING);
        end.flush()?;
        let mut answered = false;
        while !answered && end.read(|message, _| answered = message == PING)? {}
    }
    Ok(())
}
