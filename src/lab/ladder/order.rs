//! Puts events from several clocks in one order, in which nothing arrives before it was sent.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

use super::event::{Event, Kind};
use super::line::Micros;
use crate::link::Direction;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FilePair {
    client: usize,
    server: usize,
}

/// How long each message seems to have taken, when each end goes by its own clock.
#[derive(Default)]
struct Trips {
    up: Vec<Micros>,
    down: Vec<Micros>,
}

/// Moves each client's log onto its server's clock, if their times cannot both be right. Returns each file's shift.
///
/// Like NTP, it takes the quick messages of both directions to have taken equally long.
pub fn align_clocks(events: &mut [Event<'_>], files: usize) -> Vec<Micros> {
    let mut shifts = vec![0; files];
    for (pair, trips) in trips_between_files(events) {
        shifts[pair.client] = match (quick(trips.up), quick(trips.down)) {
            (Some(up), Some(down)) if up < 0 || down < 0 => (up - down) / 2,
            (Some(up), None) => up.min(0),
            (None, Some(down)) => -down.min(0),
            _ => 0,
        };
    }
    for event in events {
        event.line.at += shifts[event.file];
    }
    shifts
}

fn trips_between_files(events: &[Event<'_>]) -> BTreeMap<FilePair, Trips> {
    let mut trips: BTreeMap<FilePair, Trips> = BTreeMap::new();
    for arrival in events.iter().filter(|event| event.kind == Kind::Receive) {
        let Some(cause) = arrival.cause else { continue };
        let send = &events[cause];
        if send.file == arrival.file {
            continue;
        }
        let took = arrival.line.at - send.line.at;
        match arrival.direction {
            Direction::Up => {
                let pair = FilePair { client: send.file, server: arrival.file };
                trips.entry(pair).or_default().up.push(took);
            }
            Direction::Down => {
                let pair = FilePair { client: arrival.file, server: send.file };
                trips.entry(pair).or_default().down.push(took);
            }
        }
    }
    trips
}

/// Not the very quickest: a send is logged after its call, so now and then its arrival is logged first.
fn quick(mut trips: Vec<Micros>) -> Option<Micros> {
    trips.sort_unstable();
    let lower_quartile = trips.len() / 4;
    trips.get(lower_quartile).copied()
}

/// Events that may be placed next, the earliest first.
#[derive(Default)]
struct Ready(BinaryHeap<Reverse<(Micros, usize)>>);

impl Ready {
    fn push(&mut self, events: &[Event<'_>], index: usize) {
        self.0.push(Reverse((events[index].line.at, index)));
    }

    fn pop(&mut self) -> Option<usize> {
        let Reverse((_, index)) = self.0.pop()?;
        Some(index)
    }
}

/// Merges by time, keeping each writer's own order. An arrival waits for its send, and then takes that time.
pub fn merge(events: &mut [Event<'_>]) -> Vec<usize> {
    // Each writer's lines as a chain: every event leads to that writer's next.
    let mut next = vec![None; events.len()];
    let mut firsts = HashMap::new();
    for (index, event) in events.iter().enumerate().rev() {
        let writer = (event.file, event.line.who);
        next[index] = firsts.insert(writer, index);
    }
    let mut ready = Ready::default();
    for first in firsts.into_values() {
        ready.push(events, first);
    }
    // Events that are next in their chain and wait for a send, by that send.
    let mut waiting: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    let mut order = Vec::with_capacity(events.len());
    let mut placed = vec![false; events.len()];
    let mut clock = Micros::MIN;
    loop {
        let Some(index) = ready.pop() else {
            // Everyone waits for someone else, which takes a wrong pair. Giving that pair up frees them.
            let Some((send, arrivals)) = waiting.pop_first() else { return order };
            events[send].effect = None;
            for arrival in arrivals {
                events[arrival].cause = None;
                ready.push(events, arrival);
            }
            continue;
        };
        if let Some(send) = events[index].cause.filter(|&send| !placed[send]) {
            waiting.entry(send).or_default().push(index);
            continue;
        }
        clock = clock.max(events[index].line.at);
        events[index].line.at = clock;
        placed[index] = true;
        order.push(index);
        for arrival in waiting.remove(&index).unwrap_or_default() {
            ready.push(events, arrival);
        }
        if let Some(following) = next[index] {
            ready.push(events, following);
        }
    }
}
