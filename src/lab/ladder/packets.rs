//! Which message a packet carried. The link sees packets, and the two ends see messages.
//!
//! Over TCP both name the same bytes of the stream. Over UDP a packet leaves just after its message is logged.

use std::collections::HashMap;

use super::event::{Event, Kind, Mark};
use super::line::{Micros, Who};
use crate::link::Direction;

/// The longest from a message's log line to that of its packet's drop, on a busy machine.
const SOON: Micros = 25_000;
/// A packet at least this long may be one fragment of a longer message.
const FULL_PACKET: u64 = 1100;
/// How many of the drops that follow a send are looked at.
const MOST_SUSPECTS: usize = 4;

/// One direction of one connection.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Flow {
    pub conn: Option<u16>,
    is_up: bool,
}

pub fn flow_of(event: &Event<'_>) -> Flow {
    Flow { conn: event.conn, is_up: event.direction == Direction::Up }
}

/// The indexes of the events that are `wanted`, for each flow, in the order of their logs.
pub fn by_flow(events: &[Event<'_>], wanted: impl Fn(&Event<'_>) -> bool) -> HashMap<Flow, Vec<usize>> {
    let mut flows = HashMap::<_, Vec<_>>::new();
    for (index, event) in events.iter().enumerate().filter(|(_, event)| wanted(event)) {
        flows.entry(flow_of(event)).or_default().push(index);
    }
    flows
}

/// A drop that may have had a send in it. The likelier of two is the lesser.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Suspect {
    /// How soon after the send it came.
    gap: Micros,
    pub drop: usize,
}

/// The datagrams that the link dropped.
pub struct Drops(HashMap<Flow, Vec<usize>>);

impl Drops {
    pub fn of(events: &[Event<'_>]) -> Self {
        let mut flows = by_flow(events, |event| event.kind == Kind::Drop && event.line.value("proto") == Some("udp"));
        for drops in flows.values_mut() {
            drops.sort_by_key(|&drop| events[drop].line.at);
        }
        Self(flows)
    }

    pub fn after(&self, events: &[Event<'_>], send: usize) -> Option<Suspect> {
        let send = &events[send];
        let drops = self.0.get(&flow_of(send))?;
        let first_later = drops.partition_point(|&drop| events[drop].line.at < send.line.at);
        for &drop in drops[first_later..].iter().take(MOST_SUSPECTS) {
            let gap = events[drop].line.at - send.line.at;
            let is_long_enough = events[drop].len > send.len.min(FULL_PACKET);
            if gap <= SOON && is_long_enough {
                return Some(Suspect { gap, drop });
            }
        }
        None
    }
}

/// Ties each drop and resend of TCP's bytes to the first message in them, and each resend of ours to its message.
pub fn name_packets(events: &mut [Event<'_>]) {
    let in_streams = by_flow(events, |event| event.kind == Kind::Send && event.stream_bytes().is_some());
    let numbered = by_flow(events, |event| event.kind == Kind::Send && matches!(event.mark, Mark::Number(_)));
    for index in 0..events.len() {
        let event = &events[index];
        let flow = flow_of(event);
        events[index].about = match (event.line.who, event.line.what) {
            (Who::Link, "drop" | "resend") => in_streams.get(&flow).and_then(|sends| first_in(event, sends, events)),
            (_, "resend") => numbered.get(&flow).and_then(|sends| oldest_unacked(event, sends, events)),
            _ => None,
        };
    }
}

/// The first of `sends` with bytes in a TCP packet.
fn first_in(packet: &Event<'_>, sends: &[usize], events: &[Event<'_>]) -> Option<usize> {
    let carried = packet.stream_bytes()?;
    let bytes_of = |send: usize| events[send].stream_bytes().unwrap_or_default();
    let wholly_before = sends.partition_point(|&send| bytes_of(send).end <= carried.start);
    let first = *sends.get(wholly_before)?;
    (bytes_of(first).start < carried.end).then_some(first)
}

/// The one of `sends` that a resend of ours names.
fn oldest_unacked(resend: &Event<'_>, sends: &[usize], events: &[Event<'_>]) -> Option<usize> {
    let wanted = resend.line.number("oldest_unacked")?;
    let older = sends.partition_point(|&send| matches!(events[send].mark, Mark::Number(number) if number < wanted));
    let found = *sends.get(older)?;
    (events[found].mark == Mark::Number(wanted)).then_some(found)
}
