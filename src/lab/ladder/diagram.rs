//! One run's ladder: a heading, and then a row for each event. Rows are drawn only when asked for.
//!
//! Two followed connections get a ladder each, side by side and on one clock, so that they can be compared at a glance.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{bail, ensure};
use unicode_width::UnicodeWidthStr;

use super::heading;
use super::line::Micros;
use super::rung::{self, Rung, Tone};
use super::story::Story;
use super::view::{Selection, View};
use super::words::{count, fit};
use crate::multiplayer::text::printable;

/// Events of two ladders that are this close share a row.
const SAME_MOMENT: Micros = 1_000;
const TIME_WIDTH: usize = 8;
const PEER_WIDTH: usize = 6;
const NARROWEST_HEADING: usize = 8;

/// One line of text, in pieces that each have a tone.
pub type Pieces = Vec<Piece>;

#[derive(Clone)]
pub struct Piece {
    pub text: String,
    pub tone: Tone,
}

impl Piece {
    pub fn plain(text: String) -> Self {
        Self { text, tone: Tone::Plain }
    }
}

/// Indexes of events.
#[derive(Clone, Copy)]
enum Row {
    Whole(usize),
    Halves([Option<usize>; 2]),
}

impl Row {
    fn events(self) -> impl Iterator<Item = usize> {
        let events = match self {
            Self::Whole(event) => [Some(event), None],
            Self::Halves(events) => events,
        };
        events.into_iter().flatten()
    }
}

pub struct Diagram<'a> {
    story: &'a Story<'a>,
    heading: Vec<String>,
    rows: Vec<Row>,
    /// The rows of the heading's worst moments.
    pub moments: Vec<usize>,
    /// The names of the two ladders, if there are two.
    halves: Option<[String; 2]>,
    /// Whether one ladder has several connections, so that each line has to name its own.
    crowded: bool,
}

impl<'a> Diagram<'a> {
    /// It `may_split` if it has the page to itself.
    pub fn new(story: &'a Story<'a>, paths: &[PathBuf], view: &View, may_split: bool) -> anyhow::Result<Self> {
        let Some(&last) = story.order.last() else {
            bail!("there are no log lines in {} ({} skipped)", paths[0].display(), count(story.skipped as u64, "line"));
        };
        let length = story.seconds_at(story.events[last].line.at);
        ensure!(
            view.from.is_none_or(|from| from <= length),
            "--from is past the end of this run, which took {length:.3} s"
        );
        let selection = Selection::new(story, view)?;
        let mut shown = story.order.clone();
        shown.retain(|&index| selection.covers(story, &story.events[index]));
        let covered = shown.len();
        shown.retain(|&index| selection.shows(story, &story.events[index]));
        let hidden = covered - shown.len();

        let worst = heading::worst_moments(story, &selection);
        let mut heading = heading::lines(story, paths, &selection, &worst);
        if hidden > 0 {
            let of = if selection.seats.is_empty() { "set-up and polling" } else { "set-up and of the other players" };
            heading.push(format!("--all adds {} of {of}", count(hidden as u64, "line")));
        }

        let mut halves = None;
        let rows = match &selection.seats[..] {
            [left, right] if may_split && !view.all => {
                halves = Some([left.to_string(), right.to_string()]);
                split(story, &shown, left.conn)
            }
            _ => shown.iter().copied().map(Row::Whole).collect(),
        };
        let is_worst = |row: Row| row.events().any(|event| worst.contains(&event));
        let moments = (0..rows.len()).filter(|&number| is_worst(rows[number])).collect();
        let connections: BTreeSet<u16> = shown.iter().filter_map(|&index| story.events[index].conn).collect();
        let crowded = halves.is_none() && connections.len() > 1;
        Ok(Self { story, heading, rows, moments, halves, crowded })
    }

    pub fn heading(&self, width: usize) -> Vec<String> {
        let options = textwrap::Options::new(width.max(NARROWEST_HEADING)).subsequent_indent("    ");
        let mut lines = Vec::new();
        for text in &self.heading {
            for line in textwrap::wrap(&printable(text), &options) {
                lines.push(line.into_owned());
            }
        }
        lines
    }

    /// The names of the columns.
    pub fn rails(&self, width: usize) -> String {
        if let Some([left, right]) = &self.halves {
            let room = half_of(width).saturating_sub("client".len() + "server".len());
            let rails_of = |name| format!("client{:^room$}server", fit(name, room.saturating_sub(2)));
            return format!("seconds {} {}", rails_of(left), rails_of(right));
        }
        let left = format!("seconds {}client", if self.crowded { " peer " } else { "" });
        let room = width.saturating_sub(left.width());
        format!("{left}{:>room$}", "server")
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// A row's lines. There are none past the last row.
    pub fn row(&self, index: usize, width: usize) -> Vec<Pieces> {
        let Some(&row) = self.rows.get(index) else { return Vec::new() };
        let Some(first) = row.events().next() else { return Vec::new() };
        let margin = self.margin(first);
        let half = half_of(width);
        let draw = |event, width| rung::draw(self.story, event, width);
        let rungs = match row {
            Row::Whole(event) if self.halves.is_some() => vec![draw(event, 2 * half + 1)],
            Row::Whole(event) => vec![draw(event, width.saturating_sub(margin.len()))],
            Row::Halves(events) => {
                let draw_half = |event: Option<usize>| event.map_or(Rung::NONE, |event| draw(event, half));
                Vec::from(events.map(draw_half))
            }
        };
        side_by_side(&margin, &rungs, half)
    }

    /// An event's time, and its connection if that is in doubt.
    fn margin(&self, index: usize) -> String {
        let event = &self.story.events[index];
        let time = format!("{:7.3} ", self.story.seconds_at(event.line.at));
        if !self.crowded {
            return time;
        }
        let peer = event.conn.map_or(String::new(), |conn| format!("{conn} "));
        format!("{time}{peer:>PEER_WIDTH$}")
    }
}

/// Where one rung has fewer lines than the other, its bare rails go on.
fn side_by_side(margin: &str, rungs: &[Rung], half: usize) -> Vec<Pieces> {
    let height = rungs.iter().map(|rung| rung.lines.len()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for number in 0..height {
        let margin = if number == 0 { margin.to_owned() } else { " ".repeat(margin.len()) };
        let mut pieces = vec![Piece::plain(margin)];
        for (rung, gutter) in rungs.iter().zip(["", " "]) {
            let piece = match rung.lines.get(number) {
                Some(line) => Piece { text: format!("{gutter}{line}"), tone: rung.tone },
                None => Piece::plain(format!("{gutter}│{}│", " ".repeat(half.saturating_sub(2)))),
            };
            pieces.push(piece);
        }
        lines.push(pieces);
    }
    lines
}

fn half_of(width: usize) -> usize {
    width.saturating_sub(TIME_WIDTH + 1) / 2
}

/// Rows for two ladders. What belongs to no connection goes across both.
fn split(story: &Story<'_>, shown: &[usize], left: u16) -> Vec<Row> {
    let mut rows = Vec::new();
    for &index in shown {
        let event = &story.events[index];
        let Some(conn) = event.conn else {
            rows.push(Row::Whole(index));
            continue;
        };
        let half = if conn == left { 0 } else { 1 };
        let is_with = |other: Option<usize>| {
            other.is_some_and(|other| event.line.at - story.events[other].line.at <= SAME_MOMENT)
        };
        match rows.last_mut() {
            Some(Row::Halves(halves)) if halves[half].is_none() && is_with(halves[1 - half]) => {
                halves[half] = Some(index)
            }
            _ => {
                let mut halves = [None; 2];
                halves[half] = Some(index);
                rows.push(Row::Halves(halves));
            }
        }
    }
    rows
}
