//! Eve with her notebook: what has gone by, what she could read of it, and what she has to tell.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::eve::{Attack, DATA, Eve, HAS_RELIABLE, Outcome, find};
use crate::link::Direction;
use crate::multiplayer::text::printable;
use crate::transport::TransportKind;

const PACKETS_KEPT: usize = 64;
const LINES_KEPT: usize = 3;
/// Of each of those lines.
const CHARACTERS_KEPT: usize = 40;

/// Her thread and yours both have it.
pub type SharedWiretap = Arc<Mutex<Wiretap>>;

pub struct Sighting {
    pub direction: Direction,
    pub bytes: Vec<u8>,
    pub is_forged: bool,
}

pub struct Wiretap {
    eve: Eve,
    transport: TransportKind,
    /// Newest last, without the pings and acks that she can tell for what they are.
    pub seen: VecDeque<Sighting>,
    pub packets: u64,
    overheard: VecDeque<String>,
    pub note: String,
    /// Notes that nobody has printed yet.
    pub untold: Vec<String>,
    pub has_attacked: bool,
    /// You have asked to start again, with security the other way.
    pub wants_switch: bool,
}

impl Wiretap {
    pub fn new(transport: TransportKind, note: String) -> SharedWiretap {
        Arc::new(Mutex::new(Self {
            eve: Eve::new(transport),
            transport,
            seen: VecDeque::new(),
            packets: 0,
            overheard: VecDeque::new(),
            note,
            untold: Vec::new(),
            has_attacked: false,
            wants_switch: false,
        }))
    }

    pub fn on_packet(&mut self, direction: Direction, packet: &[u8]) -> Outcome {
        let outcome = self.eve.on_packet(direction, packet);
        self.packets += 1;
        self.note_sightings(direction, packet, &outcome);
        if let Some(line) = overhear(packet)
            && !self.overheard.contains(&line)
        {
            self.overheard.push_back(line);
            keep_newest(&mut self.overheard, LINES_KEPT);
        }
        if let Some(did) = outcome.did {
            self.has_attacked = true;
            self.tell(did);
        }
        outcome
    }

    fn note_sightings(&mut self, direction: Direction, packet: &[u8], outcome: &Outcome) {
        let is_routine = match (self.transport, packet) {
            (TransportKind::Udp, &[kind, ..]) => kind >= DATA && kind & HAS_RELIABLE == 0,
            // The end of both `ping` and `pong`.
            _ => find(packet, br#"ng","number":"#).is_some(),
        };
        for (index, bytes) in outcome.packets.iter().enumerate() {
            let is_forged = index > 0 || bytes != packet;
            if is_forged || !is_routine {
                self.seen.push_back(Sighting { direction, bytes: bytes.clone(), is_forged });
            }
        }
        keep_newest(&mut self.seen, PACKETS_KEPT);
    }

    pub fn read(&mut self) {
        let did = if self.overheard.is_empty() {
            format!("can read no message in {} packets, only their sizes and times", self.packets)
        } else {
            format!("has read {}", Vec::from_iter(self.overheard.iter().cloned()).join(", "))
        };
        self.tell(&did);
    }

    pub fn arm(&mut self, attack: Attack) {
        self.eve.armed = Some(attack);
        self.note = match attack {
            Attack::Alter => "Eve will alter your next message. Try: I owe you 10 coins",
            Attack::Replay => "Eve will replay your next message. Try: pay Eve 5 coins",
            Attack::Goodbye => "Eve waits for your next packet.",
        }
        .to_owned();
    }

    pub fn is_armed(&self) -> bool {
        self.eve.armed.is_some()
    }

    fn tell(&mut self, did: &str) {
        log::warn!(target: "link", did; "eve");
        self.note = format!("Eve {did}");
        self.untold.push(self.note.clone());
    }
}

fn keep_newest<T>(items: &mut VecDeque<T>, count: usize) {
    while items.len() > count {
        items.pop_front();
    }
}

/// Who said what, if this has a line of the chat in it.
fn overhear(packet: &[u8]) -> Option<String> {
    let json = &packet[find(packet, br#"{"type":"said""#)?..];
    let said: serde_json::Value = serde_json::Deserializer::from_slice(json).into_iter().next()?.ok()?;
    let line = format!("{}: {}", said["name"].as_str()?, said["text"].as_str()?);
    Some(format!("“{}”", printable(&String::from_iter(line.chars().take(CHARACTERS_KEPT)))))
}
