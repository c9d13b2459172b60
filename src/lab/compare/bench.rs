//! Sets up one batch: a server and a client for every row of every run, the wire between them, and a tap on it.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Context;
use mio::Registry;

use super::ends::{Ends, Row};
use super::plan::{Batch, Plan, WARM_UP};
use super::record::{Record, Track};
use crate::link::{Direction, Fate, Link, LinkSpec, Packet, Wire, WireKind, WireOptions, kernel};
use crate::transport::{Config, TransportKind};

const TOKENS_A_LANE: usize = 8;
/// A row that stalls should show as a long latency, and not hang up.
const FOREVER: Duration = Duration::from_secs(24 * 3600);
/// A lane's number goes this far up in its model wire's seed, clear of the batch's part.
const LANE_SEED_SHIFT: u32 = 48;

/// By this the tap's packets find their lane.
#[derive(Clone, Copy, PartialEq)]
pub struct ServerPort {
    pub protocol: TransportKind,
    pub port: u16,
}

/// One row of one run, while it is being measured.
pub struct Lane {
    pub ends: Ends,
    pub server: ServerPort,
    /// For each direction, the sender's count of resends when it was last read.
    pub resent_before: [u64; 2],
    pub record: Record,
}

/// A packet that the tap saw.
pub struct Seen {
    pub at: Instant,
    pub server: ServerPort,
    pub direction: Direction,
    pub ip_bytes: usize,
    pub dropped: bool,
    pub resent: bool,
    pub captured: Option<Vec<u8>>,
}

pub struct Bench {
    pub lanes: Vec<Lane>,
    pub seen: Receiver<Seen>,
    /// The kernel wire carries every lane. A model wire leads to one server, so there each lane has its own.
    wires: Vec<Wire>,
}

impl Bench {
    /// Starts every connection, on a link that has the batch's delay and no other fault yet.
    pub fn new(plan: &Plan, batch: &Batch, registry: &Registry) -> anyhow::Result<Self> {
        let (sender, seen) = mpsc::channel();
        let mut bench = Self { lanes: Vec::new(), seen, wires: Vec::new() };
        let calm = batch.link.specs.map(|spec| LinkSpec { delay: spec.delay, seed: spec.seed, ..LinkSpec::default() });
        if plan.wire == WireKind::Kernel {
            let wire = Wire::kernel_with(calm[0], tapped(&sender)).context("cannot open the kernel wire")?;
            bench.wires.push(wire);
        }
        for run in batch.runs.clone() {
            for &row in &plan.rows {
                let record = blank_record(plan, row, run, batch.loss);
                bench.add_lane(record, plan.wire, calm[0], registry, &sender)?;
            }
        }
        bench.set_link(&Link::of(calm));
        Ok(bench)
    }

    fn add_lane(
        &mut self,
        record: Record,
        wire: WireKind,
        calm: LinkSpec,
        registry: &Registry,
        sender: &Sender<Seen>,
    ) -> anyhow::Result<()> {
        let row = record.row;
        let number = self.lanes.len();
        let on_kernel = wire == WireKind::Kernel;
        let ip = if on_kernel { kernel::SERVER_IP } else { Ipv4Addr::LOCALHOST };
        let home = SocketAddr::from((ip, 0));
        // Loopback acknowledges at once, so on the model it is the wire that has to play Nagle's part.
        let nagle = row == Row::TcpNagle && !on_kernel;
        let row_of_ends = if nagle { Row::Tcp } else { row };
        let tokens = number * TOKENS_A_LANE..(number + 1) * TOKENS_A_LANE;
        let config = Config { connect_timeout: FOREVER, idle_timeout: FOREVER, ..Config::default() };
        let (mut ends, server) = Ends::listen(row_of_ends, home, registry, tokens, config)
            .with_context(|| format!("cannot start the {row} server"))?;

        let target = if on_kernel {
            SocketAddr::from((kernel::CLIENT_TARGET_IP, server.port()))
        } else {
            let seed = calm.seed.map(|seed| seed.wrapping_add((number as u64) << LANE_SEED_SHIFT));
            let options = WireOptions { nagle, ..tapped(sender) };
            let wire = Wire::model_with(home, server, LinkSpec { seed, ..calm }, options)
                .context("cannot open the model wire")?;
            let front = wire.address().context("the model wire has no address")?;
            self.wires.push(wire);
            front
        };
        ends.connect(target, Instant::now()).with_context(|| format!("cannot start the {row} client"))?;
        let server = ServerPort { protocol: row.protocol(), port: server.port() };
        self.lanes.push(Lane { ends, server, resent_before: [0; 2], record });
        Ok(())
    }

    pub fn set_link(&self, link: &Link) {
        for wire in &self.wires {
            wire.follow(link);
        }
    }

    pub fn missed_packets(&self) -> u64 {
        self.wires.iter().map(|wire| wire.stats().missed).sum()
    }
}

impl Drop for Bench {
    /// Pulls the cable, so that the wires do not linger over messages that no one waits for.
    fn drop(&mut self) {
        self.lanes.clear();
        self.set_link(&LinkSpec { loss: 1.0, ..LinkSpec::default() }.into());
    }
}

fn blank_record(plan: &Plan, row: Row, run: usize, loss: f64) -> Record {
    let window = WARM_UP..WARM_UP + plan.length;
    let tracks = plan.traffic.map(|traffic| Track {
        measured: traffic.count_before(window.start)..traffic.count_before(window.end),
        ..Track::default()
    });
    Record { row, run, loss, window, tracks, ended: None }
}

fn tapped(sender: &Sender<Seen>) -> WireOptions {
    let sender = sender.clone();
    let tap = move |packet: &Packet<'_>| {
        let _ = sender.send(Seen {
            at: packet.at,
            server: ServerPort { protocol: packet.protocol, port: packet.server_port },
            direction: packet.direction,
            ip_bytes: packet.ip_bytes,
            dropped: packet.fate != Fate::Queued,
            resent: packet.resent,
            captured: packet.captured.map(<[u8]>::to_vec),
        });
    };
    WireOptions { tap: Some(Box::new(tap)), ..WireOptions::default() }
}
