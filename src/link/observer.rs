//! What a wire tells the outside about the packets it handles: counters, a log line for each drop and resend, and a tap.

use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::Fate;
use crate::sys::TransportKind;

/// How much of a datagram a log line shows.
pub(super) const PREVIEW_BYTES: usize = 40;

/// Which way a packet crosses the link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the client to the server.
    Up,
    Down,
}

impl Direction {
    /// In the order of `direction as usize`, for indexing a pair of anything.
    pub const BOTH: [Self; 2] = [Self::Up, Self::Down];

    pub fn reversed(self) -> Self {
        match self {
            Self::Up => Self::Down,
            Self::Down => Self::Up,
        }
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Up => "up",
            Self::Down => "down",
        })
    }
}

/// Totals since the wire started, over both directions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WireStats {
    /// Packets that entered the link, lost ones included.
    pub packets: u64,
    /// Packets that the link dropped, by chance or for want of room.
    pub lost: u64,
    /// The part of `lost` for which there was no room.
    pub overflowed: u64,
    pub ip_bytes: u64,
    /// Packets that the wire itself failed to carry, as when the machine is too busy. The spec did not ask for these.
    pub missed: u64,
    /// Model wire: TCP clients whose connection has reached the server. A client's own connect ends at the relay.
    pub connections: u64,
    /// Model wire: clients for whom the server was not there.
    pub refused: u64,
    /// Model wire: for a server with several addresses, which one answered last.
    pub reached: Option<SocketAddr>,
}

impl WireStats {
    fn count(&mut self, packet: &Packet<'_>) {
        self.packets += 1;
        self.ip_bytes += packet.ip_bytes as u64;
        if packet.fate != Fate::Queued {
            self.lost += 1;
        }
        if packet.fate == Fate::Overflowed {
            self.overflowed += 1;
        }
    }
}

/// One client of the model wire. Pairs are up, and then down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClientStats {
    pub address: SocketAddr,
    pub protocol: TransportKind,
    pub ip_bytes: [u64; 2],
    pub lost: [u64; 2],
    /// What has entered the wire and not left it yet.
    pub queued_bytes: usize,
}

impl ClientStats {
    pub(super) fn new(address: SocketAddr, protocol: TransportKind) -> Self {
        Self { address, protocol, ip_bytes: [0; 2], lost: [0; 2], queued_bytes: 0 }
    }

    pub(super) fn count(&mut self, packet: &Packet<'_>) {
        self.ip_bytes[packet.direction as usize] += packet.ip_bytes as u64;
        if packet.fate != Fate::Queued {
            self.lost[packet.direction as usize] += 1;
        }
    }
}

/// One packet, as it enters the link.
#[derive(Clone, Copy, Debug)]
pub struct Packet<'a> {
    pub at: Instant,
    pub protocol: TransportKind,
    pub client_port: u16,
    pub server_port: u16,
    pub direction: Direction,
    pub fate: Fate,
    pub ip_bytes: usize,
    /// The length of the TCP segment's data, or of the whole datagram.
    pub len: usize,
    /// Where a TCP segment's data starts in its stream.
    pub offset: Option<u64>,
    /// Whether this TCP data has been on the link before.
    pub resent: bool,
    /// The first bytes of a datagram.
    pub preview: &'a [u8],
    /// On the kernel wire, the IP packet itself, addressed as the server sees it.
    pub captured: Option<&'a [u8]>,
}

/// Called on the wire's thread for every packet, so it must be quick.
pub type Tap = Box<dyn FnMut(&Packet<'_>) + Send>;

pub(super) struct Observer {
    stats: Arc<Mutex<WireStats>>,
    tap: Option<Tap>,
}

impl Observer {
    pub fn new(stats: Arc<Mutex<WireStats>>, tap: Option<Tap>) -> Self {
        Self { stats, tap }
    }

    pub fn see(&mut self, packet: &Packet<'_>) {
        self.stats.lock().unwrap().count(packet);
        if let Packet { client_port: conn, direction: dir, len, offset: Some(offset), resent: true, .. } = *packet {
            log::info!(target: "link", conn, proto = "tcp", dir:%, len, offset; "resend");
        }
        if packet.fate != Fate::Queued {
            log_drop(packet);
        }
        if let Some(tap) = &mut self.tap {
            tap(packet);
        }
    }

    pub fn connected(&mut self, server: SocketAddr) {
        self.stats.lock().unwrap().connections += 1;
        self.reached(server);
    }

    pub fn reached(&mut self, server: SocketAddr) {
        self.stats.lock().unwrap().reached = Some(server);
    }

    pub fn refused(&mut self, client: &ClientStats, to: SocketAddr, error: &std::io::Error) {
        self.stats.lock().unwrap().refused += 1;
        log::warn!(target: "link", conn = client.address.port(), proto:% = client.protocol, to:%, error:%; "unreachable");
    }

    pub fn missed(&mut self, packets: u64) {
        self.stats.lock().unwrap().missed += packets;
    }
}

/// A crowd of bots makes many of these lines. Thinning them out is the logger's job, as for any other kind of line.
fn log_drop(packet: &Packet<'_>) {
    let Packet { client_port: conn, protocol: proto, direction: dir, len, .. } = *packet;
    let cause = if packet.fate == Fate::Lost { "loss" } else { "full" };
    let modelled = packet.captured.is_none();
    match (proto, packet.offset) {
        (TransportKind::Udp, _) => {
            let data = format_args!("\"{}\"", packet.preview.escape_ascii());
            log::info!(target: "link", conn, proto:%, dir:%, len, data:%, cause; "drop");
        }
        (_, Some(offset)) => log::info!(target: "link", conn, proto:%, dir:%, len, offset, cause, modelled; "drop"),
        (_, None) => log::info!(target: "link", conn, proto:%, dir:%, len, cause, modelled; "drop"),
    }
}
