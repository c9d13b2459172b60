//! Which of a story's events are drawn: whose, from when to when, and whether routine ones too.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::ensure;

use super::event::{Event, Kind};
use super::line::{Who, unquote};
use super::story::Story;
use crate::multiplayer::text::printable;

const MOST_LISTED: usize = 32;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct View {
    /// Show one client only, by its port or its name
    #[arg(long, value_name = "PORT | NAME")]
    pub peer: Option<String>,
    /// Start this many seconds into the run
    #[arg(long, value_name = "SECONDS", value_parser = parse_time)]
    pub from: Option<f64>,
    /// Stop this many seconds into the run
    #[arg(long, value_name = "SECONDS", value_parser = parse_time)]
    pub to: Option<f64>,
    /// Also show the other players, the set-up of sockets, polls, and calls that would have blocked
    #[arg(long)]
    pub all: bool,
}

fn parse_time(text: &str) -> Result<f64, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse::<f64>().ok();
    seconds.filter(|seconds| seconds.is_finite() && *seconds >= 0.0).ok_or("give a number of seconds, such as 3 or 2.5")
}

/// A followed connection, whose every message is in the log.
pub struct Seat {
    pub conn: u16,
    name: String,
    transport: String,
}

impl Seat {
    fn announced_by(event: &Event<'_>) -> Option<Self> {
        if event.line.what != "follow" {
            return None;
        }
        let name = text_of(event, "name")?;
        let transport = text_of(event, "transport")?;
        Some(Self { conn: event.conn?, name: printable(&name), transport: printable(&transport) })
    }
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} over {}", self.name, self.transport)
    }
}

/// A [`View`] of one story.
pub struct Selection {
    view: View,
    pub peer: Option<BTreeSet<u16>>,
    /// Those over TCP come first, as on chapter 6's screen.
    pub seats: Vec<Seat>,
    followed: BTreeSet<u16>,
    /// A relay's log alone has no messages, and who came is then news.
    has_messages: bool,
}

impl Selection {
    pub fn new(story: &Story<'_>, view: &View) -> anyhow::Result<Self> {
        let peer = match &view.peer {
            Some(peer) => Some(connections_of(story, peer)?),
            None => None,
        };
        let mut seats = BTreeMap::new();
        for seat in story.events.iter().filter_map(Seat::announced_by) {
            if peer.as_ref().is_none_or(|peer| peer.contains(&seat.conn)) {
                seats.insert(seat.conn, seat);
            }
        }
        let mut seats: Vec<Seat> = seats.into_values().collect();
        seats.sort_by_key(|seat| seat.transport != "tcp");
        let followed = seats.iter().map(|seat| seat.conn).collect();
        let has_messages = story.events.iter().any(|event| matches!(event.kind, Kind::Send | Kind::Receive));
        Ok(Self { view: view.clone(), peer, seats, followed, has_messages })
    }

    pub fn has_connection_of(&self, event: &Event<'_>) -> bool {
        self.peer.as_ref().is_none_or(|peer| event.conn.is_some_and(|conn| peer.contains(&conn)))
    }

    /// Whether it is drawn, or would be with `--all`.
    pub fn covers(&self, story: &Story<'_>, event: &Event<'_>) -> bool {
        // As it is printed, so that a time can be copied from the ladder.
        let seconds = (story.seconds_at(event.line.at) * 1000.0).round() / 1000.0;
        let from = self.view.from.unwrap_or(0.0);
        let to = self.view.to.unwrap_or(f64::INFINITY);
        let is_drawn_with_its_send = event.kind == Kind::Drop && event.cause.is_some();
        (from..=to).contains(&seconds) && self.has_connection_of(event) && !is_drawn_with_its_send
    }

    pub fn shows(&self, story: &Story<'_>, event: &Event<'_>) -> bool {
        let is_bystander = !self.followed.is_empty() && event.conn.is_some_and(|conn| !self.followed.contains(&conn));
        let is_clutter = is_bystander || (self.has_messages && is_routine(event));
        self.covers(story, event) && (self.view.all || !is_clutter)
    }
}

/// Lines that the lesson of a log needs, and that would bury the conversation.
fn is_routine(event: &Event<'_>) -> bool {
    let routine = match (event.line.who, event.line.what, event.line.value("result")) {
        (_, _, Some("WouldBlock")) => true,
        (_, "poll" | "follow", _) | (Who::Link, "forward", _) | (Who::Run, "start", _) => true,
        (_, "socket" | "setsockopt" | "getsockopt" | "bind" | "listen", result) => result.is_none_or(|is| is == "ok"),
        _ => false,
    };
    routine && event.kind == Kind::Note
}

fn text_of(event: &Event<'_>, key: &str) -> Option<String> {
    let bytes = unquote(event.line.value(key)?);
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn connections_of(story: &Story<'_>, peer: &str) -> anyhow::Result<BTreeSet<u16>> {
    let name_of = |event: &Event<'_>| if event.kind == Kind::Note { text_of(event, "name") } else { None };
    let known: BTreeSet<_> = story.events.iter().filter_map(|event| Some((event.conn?, name_of(event)))).collect();
    let is_wanted = |(conn, name): &&(u16, Option<String>)| {
        peer.parse() == Ok(*conn) || name.as_ref().is_some_and(|name| name.to_lowercase() == peer.to_lowercase())
    };
    let wanted: BTreeSet<u16> = known.iter().filter(is_wanted).map(|(conn, _)| *conn).collect();
    let listed = known.iter().take(MOST_LISTED).map(|(conn, name)| name.clone().unwrap_or(conn.to_string()));
    ensure!(
        !wanted.is_empty(),
        "this run has no peer {peer:?}; it has: {}",
        printable(&listed.collect::<Vec<_>>().join(", "))
    );
    Ok(wanted)
}
