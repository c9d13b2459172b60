//! A connection, and where its other end is.

use super::connection::Connection;
use crate::sys::Path;
use crate::transport::{PeerId, Stats};

/// Which end of a connection we are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Client,
    Server,
}

#[derive(Debug)]
pub struct Peer {
    pub id: PeerId,
    pub side: Side,
    pub connection: Connection,
    pub socket: usize,
    pub path: Path,
    /// How often its address has changed.
    pub moves: u64,
    /// The port that the client began on, which names the connection in both ends' logs.
    pub client_port: u16,
    pub bytes_sent: u64,
    pub bytes_received: u64,
}

impl Peer {
    pub fn new(id: PeerId, side: Side, connection: Connection, socket: usize, path: Path, client_port: u16) -> Self {
        Self { id, side, connection, socket, path, moves: 0, client_port, bytes_sent: 0, bytes_received: 0 }
    }

    /// Whether a datagram that came along `path` is from another address than this peer's. Only clients move.
    pub fn is_elsewhere(&self, path: Path) -> bool {
        self.side == Side::Server && self.path.remote != path.remote
    }

    pub fn stats(&self) -> Stats {
        Stats { bytes_sent: self.bytes_sent, bytes_received: self.bytes_received, ..self.connection.stats() }
    }
}
