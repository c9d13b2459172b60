//! What each lost packet cost. Where order is kept, the messages behind it wait. Where it is not, the next one is the cure.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::event::{Event, Kind, Mark};
use super::line::Micros;
use super::packets::{Drops, by_flow};
use super::words::duration;

/// A message that is later than usual by this much has been held up, if a packet of it was dropped.
const LATE_AFTER_A_DROP: Micros = 8_000;
/// The same where no drop is logged, and jitter may be to blame.
const LATE: Micros = 60_000;
/// Messages that arrive this close together were let go together.
const TOGETHER: Micros = 3_000;
/// A kind of message is rare if it is less than one in this many.
const RARE: usize = 5;

#[derive(Clone, Copy, Debug)]
pub enum Setback {
    /// A message came `by` this much later than usual, and so many `behind` it had to wait for it.
    Late { by: Micros, behind: usize },
    /// So many were lost in a row, and the next of their kind came this long after the first would have.
    Lost { count: usize, next_after: Option<Micros>, is_rare_kind: bool },
}

impl Setback {
    /// For ranking. A kind of message that seldom comes is slow to be replaced, and is not what a player feels.
    pub fn cost(self) -> Micros {
        match self {
            Self::Late { by, .. } => by,
            Self::Lost { is_rare_kind: true, .. } => 0,
            Self::Lost { next_after, .. } => next_after.unwrap_or(0),
        }
    }

    /// A sentence about the message called `name`.
    pub fn tell(self, name: &str) -> String {
        match self {
            Self::Late { by, behind: 0 } => format!("{name} came {} late", duration(by)),
            Self::Late { by, behind } => format!("{name} came {} late, and held up {behind} more", duration(by)),
            Self::Lost { count, next_after, .. } => {
                let lost = if count == 1 {
                    format!("{name} was lost")
                } else {
                    format!("{name} and {} more were lost", count - 1)
                };
                match next_after {
                    Some(gap) => format!("{lost}; the next came {} later", duration(gap)),
                    None => lost,
                }
            }
        }
    }
}

pub fn find(events: &mut [Event<'_>], unfollowed_at: Option<Micros>) -> BTreeMap<usize, Setback> {
    let followed: HashSet<_> =
        events.iter().filter(|event| event.line.what == "follow").map(|event| event.conn).collect();
    let drops = Drops::of(events);
    let dropped: HashSet<usize> =
        events.iter().filter(|event| event.kind == Kind::Drop).filter_map(|event| event.about).collect();
    let mut setbacks = BTreeMap::new();
    for (flow, sends) in by_flow(events, |event| event.kind == Kind::Send) {
        let usual = usual_latency(events, &sends);
        let (unordered, ordered): (Vec<_>, Vec<_>) =
            sends.iter().partition(|&&send| events[send].mark == Mark::Content);
        if followed.contains(&flow.conn) {
            mark_missing(events, &unordered, unfollowed_at);
        }
        setbacks.extend(losses(events, &unordered, usual));
        setbacks.extend(hold_ups(events, &ordered, usual, &drops, &dropped));
    }
    setbacks
}

/// The lower quartile, since under heavy loss even the median has waited.
fn usual_latency(events: &[Event<'_>], sends: &[usize]) -> Micros {
    let mut latencies: Vec<Micros> = sends.iter().filter_map(|&send| events[send].latency(events)).collect();
    latencies.sort_unstable();
    latencies.get(latencies.len() / 4).copied().unwrap_or(0)
}

/// A real network logs no drops, and a snapshot that has been overtaken is thrown away on arrival.
fn mark_missing(events: &mut [Event<'_>], sends: &[usize], unfollowed_at: Option<Micros>) {
    let is_logged = |send: &Event<'_>, took| unfollowed_at.is_none_or(|at| send.line.at + took < at);
    let has_arrived = |send: &Event<'_>| send.latency(events).is_some_and(|took| is_logged(send, took));
    let last_arrived = sends.iter().rposition(|&send| has_arrived(&events[send]));
    for &send in &sends[..last_arrived.unwrap_or(0)] {
        events[send].is_missing = events[send].effect.is_none();
    }
}

fn kind_of<'a>(send: &Event<'a>) -> &'a str {
    send.data.trim_matches('"').split(' ').next().unwrap_or_default()
}

/// Messages of one kind that were lost in a row.
struct LostRun {
    first: usize,
    count: usize,
}

fn losses(events: &[Event<'_>], sends: &[usize], usual: Micros) -> Vec<(usize, Setback)> {
    let mut sent_of_kind: HashMap<&str, usize> = HashMap::new();
    for &send in sends {
        *sent_of_kind.entry(kind_of(&events[send])).or_default() += 1;
    }
    let mut found = Vec::new();
    let mut report = |run: LostRun, next_after| {
        let is_rare_kind = sent_of_kind[kind_of(&events[run.first])] * RARE < sends.len();
        found.push((run.first, Setback::Lost { count: run.count, next_after, is_rare_kind }));
    };
    let mut open_runs: HashMap<&str, LostRun> = HashMap::new();
    for &index in sends {
        let send = &events[index];
        let kind = kind_of(send);
        match send.latency(events) {
            Some(took) => {
                let Some(run) = open_runs.remove(kind) else { continue };
                let first_was_due = events[run.first].line.at + usual;
                let next_after = (send.line.at + took - first_was_due).max(0);
                report(run, Some(next_after));
            }
            None if send.effect.is_none() && !send.is_missing => {}
            None if send.is_worded => {
                let run = open_runs.entry(kind).or_insert(LostRun { first: index, count: 0 });
                run.count += 1;
            }
            None => report(LostRun { first: index, count: 1 }, None),
        }
    }
    for run in open_runs.into_values() {
        report(run, None);
    }
    found
}

fn hold_ups(
    events: &mut [Event<'_>],
    sends: &[usize],
    usual: Micros,
    drops: &Drops,
    dropped: &HashSet<usize>,
) -> Vec<(usize, Setback)> {
    let mut found = Vec::new();
    let mut let_go_at = Micros::MIN;
    for &send in sends {
        let Some(took) = events[send].latency(events) else { continue };
        let by = took - usual;
        let arrived_at = events[send].line.at + took;
        if by < LATE_AFTER_A_DROP {
            continue;
        }
        let datagram = drops.after(events, send).map(|suspect| suspect.drop);
        if let Some(drop) = datagram {
            events[drop].about.get_or_insert(send);
        }
        match found.last_mut() {
            Some((_, Setback::Late { behind, .. })) if arrived_at <= let_go_at + TOGETHER => *behind += 1,
            _ if by >= LATE || datagram.is_some() || dropped.contains(&send) => {
                found.push((send, Setback::Late { by, behind: 0 }));
                let_go_at = arrived_at;
            }
            _ => {}
        }
    }
    found
}
