//! The kernel wire's thread: every packet that leaves the private network comes back as if from the other machine,
//! unless its queue loses it.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use mio::{Events, Registry};
use slab::Slab;

use super::headers::{self, Sequence, Summary};
use super::os::Port;
use crate::link::medium::{FLOW_IDLE, MAX_FLOWS, Medium, READS_A_TURN, SHARED_READS_A_TURN, Seeds};
use crate::link::observer::Observer;
use crate::link::{Conditions, Direction, LinkQueue, LinkSpec, Packet};
use crate::sys::{Timers, TransportKind, earliest};

const ETHERNET_HEADER: usize = 14;
/// More than the largest frame on a link with 1,500-byte packets.
const FRAME_BUFFER: usize = 2048;

/// The slot of the queues that belong to no one connection. They carry ICMP, or everything if queues are shared.
const COMMON: usize = 0;

/// Names a connection. Whoever speaks first is the client.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    protocol: TransportKind,
    client_port: u16,
    server_port: u16,
}

struct Flow {
    /// `None` for [`COMMON`].
    key: Option<Key>,
    queues: [LinkQueue<Vec<u8>>; 2],
    streams: [StreamPosition; 2],
    last_heard: Instant,
}

impl Flow {
    fn new(key: Option<Key>, ways: &[Conditions; 2], seeds: [u64; 2]) -> Self {
        let queues = [0, 1].map(|way| LinkQueue::under(&ways[way], seeds[way]));
        Self { key, queues, streams: Default::default(), last_heard: Instant::now() }
    }

    fn next_arrival(&self) -> Option<Instant> {
        earliest(self.queues.iter().map(LinkQueue::next_deadline))
    }
}

/// Turns TCP's sequence numbers, which start anywhere and wrap, into offsets in the stream.
#[derive(Default)]
struct StreamPosition {
    /// The sequence number and the offset of the first byte that has not been sent yet.
    next: Option<(u32, u64)>,
}

/// Where a segment's data is in its stream.
#[derive(Clone, Copy)]
struct Place {
    offset: u64,
    resent: bool,
}

impl StreamPosition {
    fn place(&mut self, summary: &Summary) -> Option<Place> {
        let Sequence { number, is_syn } = summary.sequence?;
        if is_syn {
            self.next = Some((number.wrapping_add(1), 0));
        }
        if summary.len == 0 {
            return None;
        }
        let (next_number, next_offset) = self.next?;
        let ahead = number.wrapping_sub(next_number) as i32;
        let offset = next_offset.checked_add_signed(ahead.into())?;
        let end = offset + summary.len as u64;
        if end > next_offset {
            self.next = Some((number.wrapping_add(summary.len as u32), end));
        }
        Some(Place { offset, resent: offset < next_offset })
    }
}

pub struct Mirror {
    port: Port,
    /// Whether the last turn left frames in the socket. No event will say so again.
    unread: bool,
    takes_packets: bool,
    ways: [Conditions; 2],
    shared_queues: bool,
    seeds: Seeds,
    reader: headers::Reader,
    flows: Slab<Flow>,
    slots: HashMap<Key, usize>,
    timers: Timers,
    observer: Observer,
}

pub(in crate::link) fn open_medium(
    registry: &Registry,
    spec: LinkSpec,
    shared_queues: bool,
    observer: Observer,
) -> io::Result<Arc<Mutex<dyn Medium>>> {
    let port = Port::open(registry)?;
    let ways = [spec; 2].map(Conditions::from);
    let mut seeds = Seeds::new(spec);
    let mut flows = Slab::new();
    flows.insert(Flow::new(None, &ways, seeds.next_pair()));
    let mirror = Mirror {
        port,
        unread: false,
        takes_packets: true,
        ways,
        shared_queues,
        seeds,
        reader: headers::Reader::default(),
        flows,
        slots: HashMap::new(),
        timers: Timers::default(),
        observer,
    };
    Ok(Arc::new(Mutex::new(mirror)))
}

impl Mirror {
    fn take_in(&mut self, frame: &[u8]) {
        let at = Instant::now();
        let Some(sent) = frame.get(ETHERNET_HEADER..) else { return };
        let mut turned = frame.to_vec();
        headers::swap_addresses(&mut turned[ETHERNET_HEADER..]);
        let Some(summary) = self.reader.read(sent) else {
            headers::swap_quoted_addresses(&mut turned[ETHERNET_HEADER..]);
            self.flows[COMMON].queues[Direction::Down as usize].push(at, sent.len(), turned);
            self.set_alarm(COMMON);
            return;
        };
        let Some((slot, direction, key)) = self.flow_of(&summary) else {
            self.observer.missed(1);
            return;
        };
        self.flows[slot].last_heard = at;
        let place = self.flows[slot].streams[direction as usize].place(&summary);
        let carrier = if self.shared_queues { COMMON } else { slot };
        let fate = self.flows[carrier].queues[direction as usize].push(at, sent.len(), turned.clone());
        self.set_alarm(carrier);
        self.observer.see(&Packet {
            at,
            protocol: key.protocol,
            client_port: key.client_port,
            server_port: key.server_port,
            direction,
            fate,
            ip_bytes: sent.len(),
            len: summary.len,
            offset: place.map(|place| place.offset),
            resent: place.is_some_and(|place| place.resent),
            preview: summary.preview(),
            captured: Some(if direction == Direction::Up { &turned[ETHERNET_HEADER..] } else { sent }),
        });
    }

    fn flow_of(&mut self, summary: &Summary) -> Option<(usize, Direction, Key)> {
        let Summary { protocol, source_port, destination_port, .. } = *summary;
        let up = Key { protocol, client_port: source_port, server_port: destination_port };
        let down = Key { protocol, client_port: destination_port, server_port: source_port };
        for (direction, key) in [(Direction::Up, up), (Direction::Down, down)] {
            if let Some(&slot) = self.slots.get(&key) {
                return Some((slot, direction, key));
            }
        }
        if self.flows.len() >= MAX_FLOWS {
            return None;
        }
        let slot = self.flows.insert(Flow::new(Some(up), &self.ways, self.seeds.next_pair()));
        self.slots.insert(up, slot);
        self.set_alarm(slot);
        Some((slot, Direction::Up, up))
    }

    fn set_alarm(&mut self, slot: usize) {
        let flow = &self.flows[slot];
        if let Some(at) = flow.next_arrival() {
            self.timers.ring_by(slot, at);
        } else if flow.key.is_some() {
            self.timers.ring_by(slot, flow.last_heard + FLOW_IDLE);
        }
    }

    fn let_out(&mut self, slot: usize, now: Instant) {
        let flow = &mut self.flows[slot];
        for queue in &mut flow.queues {
            while let Some(frame) = queue.pop(now) {
                if self.port.write(&frame).is_err() {
                    self.observer.missed(1);
                }
            }
        }
        let is_idle = flow.next_arrival().is_none() && now >= flow.last_heard + FLOW_IDLE;
        if is_idle && let Some(key) = flow.key {
            self.slots.remove(&key);
            self.flows.remove(slot);
        } else {
            self.set_alarm(slot);
        }
    }
}

impl Medium for Mirror {
    fn turn(&mut self, ready: &Events, _now: Instant) {
        if !ready.is_empty() {
            self.unread = true;
        }
        let mut frame = [0; FRAME_BUFFER];
        let mut frames_read = 0;
        while self.unread && frames_read < SHARED_READS_A_TURN {
            match self.port.read(&mut frame) {
                Ok(length) if self.takes_packets => self.take_in(&frame[..length]),
                Ok(_) => {}
                Err(_) => self.unread = false,
            }
            frames_read += 1;
        }
        // The socket can only have overflowed if there was a lot in it.
        if frames_read > READS_A_TURN {
            self.observer.missed(self.port.take_overflow_count());
        }
        let now = Instant::now();
        while let Some(slot) = self.timers.pop_due(now) {
            self.let_out(slot, now);
        }
    }

    fn next_deadline(&self) -> Option<Instant> {
        if self.unread { Some(Instant::now()) } else { self.timers.next_deadline() }
    }

    fn set_conditions(&mut self, ways: &[Conditions; 2]) {
        self.ways = ways.clone();
        for (_, flow) in &mut self.flows {
            for (queue, way) in flow.queues.iter_mut().zip(ways) {
                queue.set_conditions(way);
            }
        }
    }

    fn wind_down(&mut self) -> bool {
        self.takes_packets = false;
        self.flows.iter().all(|(_, flow)| flow.next_arrival().is_none())
    }
}
