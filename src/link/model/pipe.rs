//! One direction of a relayed TCP connection: from one socket, through a [`StreamModel`], into the other.
//!
//! The end of a stream crosses the model as one extra byte, as TCP's own FIN takes one sequence number. So it is
//! late, or lost and resent, like the data before it.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::time::Instant;

use mio::net::TcpStream;

use crate::link::StreamModel;

/// With this much waiting to enter the link or to leave it, the relay stops reading. The sender feels that as it would
/// a full TCP window.
const MAX_WAITING: usize = 512 << 10;
/// The same for all that is held, which a long and fast link needs to be much more.
const MAX_HELD: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Open,
    /// The source has ended, and the news is on its way.
    Ending,
    /// The news has crossed; what is left is to write out the last bytes.
    Flushing,
    Done,
}

/// What a pipe's turn means for the connection as a whole.
#[derive(PartialEq)]
pub enum Outcome {
    CarryOn,
    PassOnReset,
}

pub struct Pipe {
    pub model: StreamModel,
    /// Bytes that have crossed the link, and how many of them the destination's socket has taken.
    arrived: Vec<u8>,
    taken: usize,
    phase: Phase,
    /// The source was reset rather than closed, and the destination will be too.
    reset: bool,
}

impl Pipe {
    pub fn new(model: StreamModel) -> Self {
        Self { model, arrived: Vec::new(), taken: 0, phase: Phase::Open, reset: false }
    }

    pub fn is_done(&self) -> bool {
        self.phase == Phase::Done
    }

    pub fn held(&self) -> usize {
        self.model.pending_bytes() + self.arrived.len() - self.taken
    }

    pub fn has_room(&self) -> bool {
        let waiting = self.model.unsent_bytes() + self.arrived.len() - self.taken;
        self.phase == Phase::Open && waiting < MAX_WAITING && self.held() < MAX_HELD
    }

    pub fn take_in(&mut self, mut source: &TcpStream, readable: &mut bool, buffer: &mut [u8]) {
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

    pub fn let_out(&mut self, destination: &TcpStream) -> Outcome {
        self.collect_arrivals();
        if self.write_out(destination).is_err() {
            // The destination is gone, but what it sent before it went still has to cross the other way.
            self.phase = Phase::Done;
            return Outcome::CarryOn;
        }
        if self.is_done() && self.reset { Outcome::PassOnReset } else { Outcome::CarryOn }
    }

    fn collect_arrivals(&mut self) {
        // Moving the rest to the front is a copy, so it waits until half has been taken.
        if self.taken * 2 >= self.arrived.len() {
            self.arrived.drain(..self.taken);
            self.taken = 0;
        }
        self.model.read(Instant::now(), &mut self.arrived);
        if self.phase == Phase::Ending && self.model.pending_bytes() == 0 {
            self.arrived.pop();
            self.phase = Phase::Flushing;
        }
    }

    fn write_out(&mut self, mut destination: &TcpStream) -> io::Result<()> {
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
