//! A rendezvous on a socket.

use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use super::budget::Limits;
use super::rendezvous::{Load, Rendezvous};
use crate::transport::udp::{Batch, Sockets};

/// A flood must not keep the loop from noticing that it is asked to stop.
const READS_PER_TURN: usize = 256;
/// The number of its one socket.
const SOCKET: usize = 0;

/// A [`Rendezvous`] on the system's sockets or a simulator's. Call `turn` when its socket is ready.
pub struct RendezvousServer<S> {
    sockets: S,
    address: SocketAddr,
    rendezvous: Rendezvous,
    batch: Batch,
}

impl<S: Sockets> RendezvousServer<S> {
    /// `sockets` is a `MioSockets` with one token, or `Sim::sockets`.
    pub fn listen(mut sockets: S, address: SocketAddr, now: Instant) -> io::Result<Self> {
        Ok(Self {
            address: sockets.bind(SOCKET, address)?,
            sockets,
            rendezvous: Rendezvous::new(now),
            batch: Batch::default(),
        })
    }

    /// Other limits than the usual. Call it first.
    pub fn with_limits(self, limits: Limits, now: Instant) -> Self {
        Self { rendezvous: Rendezvous::with_limits(limits, now), ..self }
    }

    /// Answers what has come. Returns whether there may be more, for which no new event will come.
    pub fn turn(&mut self, now: Instant) -> bool {
        for _ in 0..READS_PER_TURN {
            match self.sockets.recv_batch(SOCKET, &mut self.batch) {
                Ok(()) => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return false,
                Err(_) => continue,
            }
            for (from, datagram) in self.batch.datagrams() {
                if let Some((to, datagram)) = self.rendezvous.receive(from, datagram, now) {
                    let _ = self.sockets.send_along(SOCKET, &datagram, datagram.len(), to);
                }
            }
        }
        true
    }

    /// Where it listens, with the port that it got.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Its figures, as of the last datagram.
    pub fn load(&self) -> Load {
        self.rendezvous.load()
    }
}
