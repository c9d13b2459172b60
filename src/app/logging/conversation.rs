//! The log of one connection's messages. They are numbered so that `socketlab logs` can pair each send with its arrival.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use log::kv::Value;
use log::{Level, Record};

use super::followed;
use crate::multiplayer::text::Quoted;
use crate::multiplayer::{Glimpse, Name, StatsOf};
use crate::transport::tcp::FRAME_HEADER;
use crate::transport::{Delivery, PeerId, Stats, TransportKind};

const MAX_WORDS_CHARACTERS: usize = 60;
/// A gap that is this much longer than usual is a stall.
const STALL: Duration = Duration::from_millis(50);
/// The usual gap is the mean of about this many.
const GAPS_REMEMBERED: u32 = 32;
const GAPS_TO_BELIEVE: u32 = 8;

pub struct Conversation {
    peer: PeerId,
    /// The client's port, which names the connection in the logs of both ends.
    pub conn: u16,
    pub remote: SocketAddr,
    /// The log's word for this end.
    who: &'static str,
    /// Whether the game's own messages are logged at the level `info`, and not only at `debug`.
    logs_all: bool,
    /// By [`Way`].
    counts: [u64; 2],
    mishaps: Option<Box<Mishaps>>,
}

#[derive(Clone, Copy)]
pub enum Way {
    Send,
    Receive,
}

/// What it takes to notice a followed connection's resends and stalls.
#[derive(Default)]
struct Mishaps {
    resent: u64,
    last_arrival: Option<Instant>,
    usual_gap: Duration,
    gaps: u32,
}

impl Conversation {
    pub fn new(peer: PeerId, conn: u16, remote: SocketAddr, who: &'static str, logs_all: bool) -> Self {
        Self { peer, conn, remote, who, logs_all, counts: [0; 2], mishaps: None }
    }

    /// From now on all of this connection's story is logged.
    pub fn follow(&mut self, name: &Name) {
        followed::add(self.conn);
        log::info!(target: self.who, conn = self.conn, name:%, transport:% = self.peer.transport(); "follow");
        self.logs_all = true;
        self.mishaps = Some(Box::default());
    }

    /// Where the frame that was just queued starts in a followed TCP stream. The link names what it drops by that.
    pub fn place_in_stream(&self, message: Glimpse, stats_of: StatsOf) -> Option<u64> {
        if self.mishaps.is_none() || self.peer.transport() != TransportKind::Tcp {
            return None;
        }
        let stats = stats_of(self.peer)?;
        let end = stats.bytes_sent + stats.queued_bytes as u64;
        end.checked_sub((FRAME_HEADER + message.bytes.len()) as u64)
    }

    pub fn log(&mut self, way: Way, message: Glimpse, byte: Option<u64>) {
        // Both ends reach the same count only for messages that cannot be lost.
        let is_numbered = message.delivery == Delivery::Reliable || self.peer.transport() == TransportKind::Tcp;
        if is_numbered {
            self.counts[way as usize] += 1;
        }
        let is_the_games = message.describe.is_some();
        let level = if is_the_games && !self.logs_all { Level::Debug } else { Level::Info };
        if level > log::max_level() {
            return;
        }
        let what = match way {
            Way::Send => "send",
            Way::Receive => "receive",
        };
        let words = words_of(message);
        let data = Quoted::preview(message.bytes);
        let contents = match &words {
            Some(words) => ("says", Value::from(words.as_str())),
            None => ("data", Value::from_display(&data)),
        };
        let pairs = [
            Some(("conn", self.conn.into())),
            is_numbered.then(|| ("n", self.counts[way as usize].into())),
            byte.map(|byte| ("byte", byte.into())),
            Some(("len", message.bytes.len().into())),
            Some(contents),
        ];
        let mut record = Record::builder();
        record.level(level).target(self.who).key_values(&pairs);
        log::logger().log(&record.args(format_args!("{what}")).build());
    }

    /// Logs a break in messages that come to a beat, as snapshots do. This one has come, and so is what it waited for.
    pub fn look_for_stall(&mut self, message: Glimpse, now: Instant) {
        let Some(mishaps) = &mut self.mishaps else { return };
        if message.delivery != Delivery::Newest {
            return;
        }
        let Some(last_arrival) = mishaps.last_arrival.replace(now) else { return };
        let gap = now - last_arrival;
        if mishaps.gaps >= GAPS_TO_BELIEVE && gap > mishaps.usual_gap + STALL {
            let usual_ms = mishaps.usual_gap.as_millis();
            let waited_for = words_of(message).unwrap_or_else(|| "a message".to_owned());
            log::info!(target: self.who, conn = self.conn, ms = gap.as_millis(), usual_ms, waited_for; "stall");
        }
        mishaps.gaps = GAPS_REMEMBERED.min(mishaps.gaps + 1);
        // TCP's bunches are left in, as their short gaps make up for the long one before them.
        mishaps.usual_gap = (mishaps.usual_gap * (mishaps.gaps - 1) + gap) / mishaps.gaps;
    }

    /// Logs `TransportUdp`'s resends. TCP's are the kernel's, and only a wire can see them.
    pub fn look_for_resends(&mut self, stats_of: StatsOf) {
        let Some(mishaps) = &mut self.mishaps else { return };
        if self.peer.transport() != TransportKind::Udp {
            return;
        }
        let Some(Stats { resent: Some(resent), unacked_messages: Some(unacked), .. }) = stats_of(self.peer) else {
            return;
        };
        let chunks = resent - mishaps.resent;
        mishaps.resent = resent;
        if chunks > 0 {
            let oldest_unacked = (self.counts[Way::Send as usize] + 1).saturating_sub(unacked);
            log::info!(target: self.who, conn = self.conn, oldest_unacked, chunks; "resend");
        }
    }
}

fn words_of(message: Glimpse) -> Option<String> {
    let describe = message.describe?;
    let words = describe()?;
    Some(words.chars().take(MAX_WORDS_CHARACTERS).collect())
}
