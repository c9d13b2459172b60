//! One pretend TCP connection: the link's model of a stream, each way. The handshake is a round trip, and never lost.

use std::io::{self, ErrorKind};
use std::time::Instant;

use crate::link::{Conditions, StreamModel};
use crate::transport::earliest;

pub const CLIENT: usize = 0;
pub const SERVER: usize = 1;

pub fn other(side: usize) -> usize {
    if side == CLIENT { SERVER } else { CLIENT }
}

pub struct Pipe {
    /// By the side that writes.
    pub ways: [Way; 2],
    /// When each side learns of the connection.
    pub opens_at: [Instant; 2],
    /// How many of its ends still have it, in use or waiting to be accepted.
    pub holders: u8,
}

pub struct Way {
    pub model: StreamModel,
    arrived: Vec<u8>,
    /// What a read gives after the last byte, once the writer has closed.
    end: Option<Result<usize, ErrorKind>>,
}

impl Pipe {
    pub fn new(link: &[Conditions; 2], seeds: [u64; 2], now: Instant) -> Self {
        let models = [CLIENT, SERVER].map(|side| StreamModel::under(&link[side], &link[other(side)], seeds[side]));
        let accepted_at = now + link[CLIENT].spec.delay;
        let opens_at = [accepted_at + link[SERVER].spec.delay, accepted_at];
        let ways = models.map(|model| Way { model, arrived: Vec::new(), end: None });
        Self { ways, opens_at, holders: 1 }
    }

    pub fn set_conditions(&mut self, [up, down]: &[Conditions; 2]) {
        self.ways[CLIENT].model.set_conditions(up, down);
        self.ways[SERVER].model.set_conditions(down, up);
    }

    pub fn advance_to(&mut self, now: Instant) {
        for way in &mut self.ways {
            way.model.read(now, &mut way.arrived);
        }
    }

    pub fn next_deadline(&self, now: Instant) -> Option<Instant> {
        let arrivals = self.ways.iter().map(|way| way.model.next_deadline());
        let openings = self.opens_at.map(|at| (at > now).then_some(at));
        earliest(arrivals.chain(openings))
    }
}

impl Way {
    /// As in TCP, the end takes one byte's place in the stream, and so can be late like any other.
    pub fn close(&mut self, end: Result<usize, ErrorKind>, now: Instant) {
        if self.end.is_none() {
            self.end = Some(end);
            self.model.write(now, &[0]);
        }
    }

    pub fn is_readable(&self) -> bool {
        !self.arrived.is_empty()
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let has_all_arrived = self.model.pending_bytes() == 0;
        let end = if has_all_arrived { self.end } else { None };
        // The byte that stands for the end is never handed out.
        let data_bytes = if end.is_some() { self.arrived.len() - 1 } else { self.arrived.len() };
        let count = buffer.len().min(data_bytes);
        if count == 0 {
            let outcome = end.unwrap_or(Err(ErrorKind::WouldBlock));
            return outcome.map_err(io::Error::from);
        }
        buffer[..count].copy_from_slice(&self.arrived[..count]);
        self.arrived.drain(..count);
        Ok(count)
    }
}
