//! The lines of several logs as one story: each event with its connection, what caused it, and what came of it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::event::{Event, Kind};
use super::line::{Line, MICROS_A_SECOND, Micros, Who};
use super::setback::{self, Setback};
use super::{order, packets, pairing};

/// More links than this between a client and its server must be a loop in a damaged log.
const MAX_HOPS: usize = 4;

pub struct Story<'a> {
    /// In the order of the files. Their times have been moved onto one clock.
    pub events: Vec<Event<'a>>,
    /// Indexes of `events` in time order, with no arrival before its send.
    pub order: Vec<usize>,
    /// What was added to each file's times.
    pub shifts: Vec<Micros>,
    /// Lines that were cut short, or that are not log lines.
    pub skipped: usize,
    /// By the index of the send at which each begins.
    pub setbacks: BTreeMap<usize, Setback>,
    /// When followed connections began to be thinned like the rest, if they did.
    pub unfollowed_at: Option<Micros>,
}

impl<'a> Story<'a> {
    pub fn of(texts: &'a [String]) -> Self {
        let mut events = Vec::new();
        let mut skipped = 0;
        for (file, text) in texts.iter().enumerate() {
            for text in text.split_inclusive('\n').filter(|text| !text.trim().is_empty()) {
                // A line without its end may have lost digits, so it is not believed.
                match Line::parse(text).filter(|_| text.ends_with('\n')) {
                    Some(line) => events.push(Event::new(line, file)),
                    None => skipped += 1,
                }
            }
        }
        undo_relays(&mut events);
        undo_home_router(&mut events);
        pairing::pair(&mut events);
        let shifts = order::align_clocks(&mut events, texts.len());
        if shifts.iter().any(|&shift| shift != 0) {
            // Drops are matched by their times, which have only now become comparable.
            for event in &mut events {
                event.cause = None;
                event.effect = None;
            }
            pairing::pair(&mut events);
        }
        packets::name_packets(&mut events);
        let order = order::merge(&mut events);
        let unfollowed_at =
            events.iter().filter(|event| event.line.what == "unfollow").map(|event| event.line.at).min();
        let setbacks = setback::find(&mut events, unfollowed_at);
        Self { events, order, shifts, skipped, setbacks, unfollowed_at }
    }

    /// The time from the first line, in seconds.
    pub fn seconds_at(&self, at: Micros) -> f64 {
        let start = self.order.first().map_or(at, |&first| self.events[first].line.at);
        (at - start) as f64 / MICROS_A_SECOND
    }

    /// How long a send took to arrive.
    pub fn latency(&self, send: &Event<'_>) -> Option<Micros> {
        send.latency(&self.events)
    }

    pub fn was_lost(&self, send: &Event<'_>) -> bool {
        send.is_missing || send.effect.is_some_and(|effect| self.events[effect].kind == Kind::Drop)
    }
}

/// Gives both ends' lines the client's own port. A relay changes it on the way, and logs that it did.
fn undo_relays(events: &mut [Event<'_>]) {
    let mut port_before: HashMap<u16, u16> = HashMap::new();
    for forward in events.iter().filter(|event| event.line.who == Who::Link && event.line.what == "forward") {
        if let Some(after) = forward.line.number("as")
            && let Some(before) = forward.conn
        {
            port_before.insert(after, before);
        }
    }
    let own_ports = ports(events, Who::Client);
    for event in events.iter_mut().filter(|event| event.line.who != Who::Client) {
        let Some(port) = &mut event.conn else { continue };
        for hop in 0..MAX_HOPS {
            // The server's port is always the relay's. A link's own lines may have the client's already.
            let may_be_a_relays = (hop == 0 && event.line.who == Who::Server) || !own_ports.contains(port);
            if may_be_a_relays && let Some(&before) = port_before.get(port) {
                *port = before;
            }
        }
    }
}

/// A home router changes the port too, and logs nothing. With one stranger on each side there is no doubt.
fn undo_home_router(events: &mut [Event<'_>]) {
    let own_ports = ports(events, Who::Client);
    let seen_ports = ports(events, Who::Server);
    let only_own: Vec<u16> = own_ports.difference(&seen_ports).copied().collect();
    let only_seen: Vec<u16> = seen_ports.difference(&own_ports).copied().collect();
    let [own] = only_own[..] else { return };
    let [seen] = only_seen[..] else { return };
    for event in events.iter_mut().filter(|event| event.conn == Some(seen)) {
        event.conn = Some(own);
    }
}

fn ports(events: &[Event<'_>], who: Who) -> BTreeSet<u16> {
    events
        .iter()
        .filter(|event| event.line.who == who && event.kind != Kind::Note)
        .filter_map(|event| event.conn)
        .collect()
}
