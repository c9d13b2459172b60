//! The few lines above a ladder that add it up: what went each way, and what became of it.

use super::event::{Event, Kind, Mark};
use super::line::{Line, Micros, Who};
use super::story::Story;
use super::words::{count, duration};
use crate::link::Direction;

/// Lines that were thinned out of a log, and the sum of their lengths.
#[derive(Clone, Copy, Default)]
struct Unlogged {
    lines: u64,
    bytes: u64,
}

/// The logger says whose lines it skipped, but not of which connection.
fn unlogged(story: &Story<'_>, kind: Kind, direction: Direction) -> Unlogged {
    let mut sum = Unlogged::default();
    for line in story.events.iter().map(|event| &event.line).filter(|line| line.what == "skipped") {
        let Some(lines) = line.number("lines") else { continue };
        let Some(bytes) = line.number("bytes") else { continue };
        let by_server = line.value("by") == Some("server");
        let theirs = match line.value("what") {
            Some("write" | "send_to" | "send") => Kind::Send,
            Some("read" | "recv_from" | "receive") => Kind::Receive,
            Some("drop") => Kind::Drop,
            _ => continue,
        };
        let is_up = match theirs {
            Kind::Send => !by_server,
            Kind::Receive => by_server,
            _ => line.value("dir") == Some("up"),
        };
        if theirs == kind && is_up == (direction == Direction::Up) {
            sum.lines = sum.lines.saturating_add(lines);
            sum.bytes = sum.bytes.saturating_add(bytes);
        }
    }
    sum
}

/// The events of one kind in one direction.
struct Tally<'a> {
    logged: Vec<&'a Event<'a>>,
    unlogged: Unlogged,
}

impl Tally<'_> {
    fn total(&self) -> u64 {
        self.unlogged.lines.saturating_add(self.logged.len() as u64)
    }

    fn bytes(&self) -> u64 {
        self.logged.iter().map(|event| event.len).fold(self.unlogged.bytes, u64::saturating_add)
    }

    fn logged_where(&self, is_wanted: impl Fn(&Event<'_>) -> bool) -> u64 {
        self.logged.iter().filter(|event| is_wanted(event)).count() as u64
    }
}

/// One sentence for each direction in which `shown` has traffic. If it `is_everyone`, thinned lines count too.
pub fn sentences(story: &Story<'_>, shown: &[&Event<'_>], is_everyone: bool) -> Vec<String> {
    let mut sentences = Vec::new();
    for (direction, way) in [(Direction::Up, "client to server"), (Direction::Down, "server to client")] {
        let tally = |kind| {
            let mut logged = shown.to_vec();
            logged.retain(|event| event.kind == kind && event.direction == direction && !event.is_end_of_stream());
            let unlogged = if is_everyone { unlogged(story, kind, direction) } else { Unlogged::default() };
            Tally { logged, unlogged }
        };
        if let Some(text) = sentence(story, &tally(Kind::Send), &tally(Kind::Receive), &tally(Kind::Drop)) {
            sentences.push(format!("{way}: {text}"));
        }
    }
    sentences
}

fn sentence(story: &Story<'_>, sends: &Tally<'_>, arrivals: &Tally<'_>, drops: &Tally<'_>) -> Option<String> {
    let first = sends.logged.first().or(arrivals.logged.first())?;
    let is_thinned = sends.unlogged.lines > 0 || arrivals.unlogged.lines > 0 || drops.unlogged.lines > 0;
    let unexplained_drops = drops.logged_where(|drop| drop.cause.is_none());
    let mut underneath = drops.unlogged.lines.saturating_add(unexplained_drops);
    let mut text = match first.mark {
        _ if sends.logged.is_empty() => format!("{}; the sender's log is missing", count(arrivals.total(), "arrival")),
        Mark::Offset(_) => stream(sends, arrivals),
        // With lines missing, sends cannot be paired off. But each bare datagram is one packet.
        _ if is_thinned && first.line.what == "send_to" => {
            underneath = 0;
            messages(sends.total(), arrivals.total(), drops.total())
        }
        _ if is_thinned => messages(sends.total(), arrivals.total(), 0),
        _ => {
            let arrived = sends.logged_where(|send| story.latency(send).is_some());
            let lost = sends.logged_where(|send| story.was_lost(send));
            messages(sends.total(), arrived, lost)
        }
    };
    let latencies: Vec<Micros> = sends.logged.iter().filter_map(|send| story.latency(send)).collect();
    if let (Some(&least), Some(&most)) = (latencies.iter().min(), latencies.iter().max()) {
        let among = if is_thinned { "of those that are logged, " } else { "" };
        text += &format!("; {among}the quickest took {}, the slowest {}", duration(least), duration(most));
    }
    if underneath > 0 {
        text += &format!("; underneath, the link dropped {}", count(underneath, "packet"));
    }
    Some(text)
}

fn stream(writes: &Tally<'_>, reads: &Tally<'_>) -> String {
    let written = writes.bytes();
    let read = reads.bytes();
    let outcome = if read == written { "all of it arrived".into() } else { format!("{read} B are logged as arriving") };
    format!("{written} B in {}; {outcome}, in {}", count(writes.total(), "write"), count(reads.total(), "read"))
}

fn messages(sent: u64, arrived: u64, lost: u64) -> String {
    let mut text = format!("{sent} sent, {arrived} arrived, {lost} lost");
    let unknown = sent.saturating_sub(arrived).saturating_sub(lost);
    if unknown > 0 {
        text += &format!(", {unknown} with no arrival logged");
    }
    text
}

/// A real-time chapter logs summaries in place of the messages of anyone who is not followed, unless it is asked for more.
pub fn leaves_out_game_messages(story: &Story<'_>) -> bool {
    let lines = || story.events.iter().map(|event| &event.line);
    let is_of_a_game = |line: &&Line<'_>| line.what == "follow" || (line.what == "summary" && line.who != Who::Run);
    lines().any(|line| is_of_a_game(&line)) && !lines().any(|line| line.is_debug)
}

/// The whole run, from the server's summaries and the link's lines.
pub fn everyone(story: &Story<'_>) -> Option<String> {
    let summaries =
        story.events.iter().map(|event| &event.line).filter(|line| (line.who, line.what) == (Who::Server, "summary"));
    let sum = |key| summaries.clone().filter_map(|line| line.number::<u64>(key)).fold(0, u64::saturating_add);
    let mut parts = Vec::new();
    if let Some(players) = summaries.clone().filter_map(|line| line.number("players")).max() {
        let players = count(players, "player");
        let taken = sum("messages_in");
        let sent = sum("messages_out");
        parts.push(format!(
            "with at most {players} at once, the server took {taken} of the game's messages and sent {sent}"
        ));
    }
    let [up, down] = Direction::BOTH.map(|way| {
        let logged = story.events.iter().filter(|event| (event.kind, event.direction) == (Kind::Drop, way)).count();
        unlogged(story, Kind::Drop, way).lines.saturating_add(logged as u64)
    });
    if up > 0 || down > 0 {
        parts.push(format!("the link dropped {} to the server and {down} to the clients", count(up, "packet")));
    }
    (!parts.is_empty()).then(|| format!("in all: {}", parts.join("; ")))
}

/// Says so if lines are missing that the totals cannot take in.
pub fn uncounted(story: &Story<'_>, is_everyone: bool) -> Option<String> {
    let is_traffic = |what| ["write", "read", "send_to", "recv_from", "send", "receive", "drop"].contains(&what);
    let skipped = story.events.iter().map(|event| &event.line).filter(|line| line.what == "skipped");
    let lost_count = skipped
        .filter(|line| line.value("what").is_some_and(is_traffic) && (line.value("by").is_none() || !is_everyone));
    let lines = lost_count.filter_map(|line| line.number::<u64>("lines")).fold(0, u64::saturating_add);
    (lines > 0).then(|| format!("{} thinned out, which these totals leave out", count(lines, "line")))
}
