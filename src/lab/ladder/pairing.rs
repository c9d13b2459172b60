//! Finds each arrival's send by what was sent, never by when: two machines' clocks can be minutes apart.

use std::borrow::Cow;
use std::collections::HashMap;

use super::event::{Event, Kind, Mark};
use super::line::{Micros, unquote};
use super::packets::{Drops, flow_of};

/// A message may be this much quicker than the quickest of its equals so far.
const JITTER: Micros = 5_000;

/// Within one direction of one connection, events with the same key may be about the same data.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Stream,
    Number(u64),
    Content(u64, Cow<'a, [u8]>),
}

/// Indexes of events, each list in the order of its log.
#[derive(Default)]
struct Group {
    sends: Vec<usize>,
    arrivals: Vec<usize>,
    drops: Vec<usize>,
}

impl Group {
    fn missing(&self) -> usize {
        self.sends.len().saturating_sub(self.arrivals.len())
    }
}

pub fn pair(events: &mut [Event<'_>]) {
    let drops = Drops::of(events);
    let mut groups: HashMap<_, Group> = HashMap::new();
    for (index, event) in events.iter().enumerate().filter(|(_, event)| event.kind != Kind::Note) {
        let key = match event.mark {
            Mark::Offset(_) => Key::Stream,
            Mark::Number(number) => Key::Number(number),
            Mark::Content => Key::Content(event.len, unquote(event.data)),
        };
        let group = groups.entry((flow_of(event), key)).or_default();
        match event.kind {
            Kind::Send => group.sends.push(index),
            Kind::Receive => group.arrivals.push(index),
            _ => group.drops.push(index),
        }
    }
    for ((_, key), group) in groups {
        match key {
            Key::Stream => pair_stream(events, &group),
            Key::Content(..) if group.sends.first().is_some_and(|&send| events[send].line.what == "send") => {
                pair_unreliable(events, group, &drops);
            }
            _ => pair_messages(events, &group),
        }
    }
}

/// A write has arrived when its last byte has been read, and a read comes after the write of its last byte.
fn pair_stream(events: &mut [Event<'_>], group: &Group) {
    let last_byte = |event: &Event<'_>| match event.mark {
        Mark::Offset(offset) => offset.saturating_add(event.len).checked_sub(1),
        _ => None,
    };
    let holder = |events: &[Event<'_>], among: &[usize], of: usize| {
        let byte = last_byte(&events[of])?;
        let wholly_before = among.partition_point(|&other| last_byte(&events[other]) < Some(byte));
        let found = *among.get(wholly_before)?;
        // Lines may be missing from a log, so the next one along need not hold that byte.
        matches!(events[found].mark, Mark::Offset(offset) if offset <= byte).then_some(found)
    };
    for &write in &group.sends {
        events[write].effect = holder(events, &group.arrivals, write);
    }
    for &read in &group.arrivals {
        events[read].cause = holder(events, &group.sends, read);
    }
}

/// An unreliable message is only part of its packet, so a drop is known to be its own by coming just after it.
fn pair_unreliable(events: &mut [Event<'_>], mut group: Group, drops: &Drops) {
    if group.missing() > 0 {
        let mut suspects = Vec::new();
        for &send in &group.sends {
            if let Some(suspect) = drops.after(events, send) {
                suspects.push((suspect, send));
            }
        }
        suspects.sort_unstable();
        for (suspect, send) in suspects.into_iter().take(group.missing()) {
            tie(events, send, suspect.drop);
        }
        group.sends.retain(|&send| events[send].effect.is_none());
    }
    // Others may have gone with no drop logged. An arrival then belongs to the last send that was in time for it.
    let mut spare = group.missing();
    let mut sends = group.sends.iter().copied().peekable();
    let mut arrivals = group.arrivals.iter().copied().peekable();
    let mut quickest: Option<Micros> = None;
    while let Some(send) = sends.next()
        && let Some(&arrival) = arrivals.peek()
    {
        let took = |send: usize| events[arrival].line.at - events[send].line.at;
        let next_fits = match (sends.peek(), quickest) {
            (Some(&next), Some(quickest)) => took(next) >= quickest - JITTER,
            _ => false,
        };
        if spare > 0 && next_fits {
            spare -= 1;
            continue;
        }
        quickest = Some(took(send).min(quickest.unwrap_or(Micros::MAX)));
        tie(events, send, arrival);
        arrivals.next();
    }
}

fn tie(events: &mut [Event<'_>], send: usize, effect: usize) {
    events[send].effect = Some(effect);
    events[effect].cause = Some(send);
}

/// Equal datagrams cannot be told apart. Each drop takes the last one sent before it, and the rest pair off in order.
fn pair_messages(events: &mut [Event<'_>], group: &Group) {
    let mut sends = group.sends.iter().copied().peekable();
    let mut candidates = Vec::new();
    // A large datagram can be dropped several times over, a fragment at a time.
    for &drop in group.drops.iter().take(group.missing()) {
        while let Some(earlier) = sends.next_if(|&send| events[send].line.at <= events[drop].line.at) {
            candidates.push(earlier);
        }
        if let Some(send) = candidates.pop().or_else(|| sends.next()) {
            tie(events, send, drop);
        }
    }
    candidates.extend(sends);
    for (place, &arrival) in group.arrivals.iter().enumerate() {
        // Arrivals beyond the number of sends are the link's duplicates.
        if let Some(&send) = candidates.get(place).or(candidates.last()) {
            events[arrival].cause = Some(send);
            events[send].effect.get_or_insert(arrival);
        }
    }
}
