//! What stands above a ladder: its files, its totals, its worst moments, and anything that a reader should allow for.

use std::cmp::Reverse;
use std::path::PathBuf;

use super::event::Event;
use super::line::{MICROS_A_SECOND, Micros};
use super::story::Story;
use super::summary;
use super::view::{Seat, Selection};
use super::words::count;

/// A smaller difference between two clocks is not worth a remark.
const NOTABLE_SHIFT: Micros = 2000;
const MOST_FILES: usize = 8;
const MOST_MOMENTS: usize = 4;

/// The sends at which the costliest setbacks begin, in time order. Followed connections get equal shares of the list.
pub fn worst_moments(story: &Story<'_>, selection: &Selection) -> Vec<usize> {
    let mut moments: Vec<usize> = story.setbacks.keys().copied().collect();
    moments.retain(|&send| selection.shows(story, &story.events[send]));
    moments.sort_by_key(|send| Reverse(story.setbacks[send].cost()));
    let mut worst: Vec<usize> = Vec::new();
    if selection.seats.is_empty() {
        worst.extend(moments.iter().take(MOST_MOMENTS));
    }
    for seat in selection.seats.iter().take(MOST_MOMENTS) {
        let share = MOST_MOMENTS.div_ceil(selection.seats.len());
        let theirs = moments.iter().filter(|&&send| story.events[send].conn == Some(seat.conn));
        worst.extend(theirs.take(share));
    }
    worst.sort_by_key(|&send| story.events[send].line.at);
    worst
}

pub fn lines(story: &Story<'_>, paths: &[PathBuf], selection: &Selection, moments: &[usize]) -> Vec<String> {
    let mut lines: Vec<String> = paths.iter().take(MOST_FILES).map(|path| path.display().to_string()).collect();
    if paths.len() > MOST_FILES {
        lines.push(format!("and {} more", paths.len() - MOST_FILES));
    }
    let first = &story.events[story.order[0]].line;
    if first.what == "start" {
        let settings = first.pairs().map(|(key, value)| format!("{key}={value} "));
        lines.push(settings.collect());
    }
    lines.extend(totals(story, selection));
    for (path, &shift) in paths.iter().zip(&story.shifts) {
        if shift.abs() > NOTABLE_SHIFT {
            let seconds = shift as f64 / MICROS_A_SECOND;
            lines.push(format!("the clocks disagree: {} was moved by {seconds:+.3} s", path.display()));
        }
    }
    if story.skipped > 0 {
        lines.push(format!("skipped {} (cut short, or not from socketlab)", count(story.skipped as u64, "line")));
    }
    if !moments.is_empty() {
        lines.push("the worst moments:".to_owned());
    }
    for &send in moments {
        lines.push(tell_moment(story, selection, send));
    }
    lines
}

fn tell_moment(story: &Story<'_>, selection: &Selection, index: usize) -> String {
    let send = &story.events[index];
    let seconds = story.seconds_at(send.line.at);
    let whose = match selection.seats.iter().find(|seat| Some(seat.conn) == send.conn) {
        Some(seat) if selection.seats.len() > 1 => format!("{seat}: "),
        _ => String::new(),
    };
    let setback = story.setbacks[&index].tell(&send.label());
    format!("{seconds:7.3} {whose}{setback}")
}

/// These are of the whole run, whatever part of it is shown.
fn totals(story: &Story<'_>, selection: &Selection) -> Vec<String> {
    let mut lines = Vec::new();
    for seat in selection.seats.iter().take(MOST_FILES) {
        lines.extend(totals_of_seat(story, seat));
    }
    let is_everyone = selection.peer.is_none();
    let leaves_some_out = summary::leaves_out_game_messages(story);
    let has_own_totals = selection.seats.is_empty() && !leaves_some_out;
    if has_own_totals {
        let events: Vec<&Event<'_>> = story.events.iter().filter(|event| selection.has_connection_of(event)).collect();
        lines.extend(summary::sentences(story, &events, is_everyone));
    }
    if !has_own_totals || (lines.is_empty() && is_everyone) {
        lines.extend(summary::everyone(story));
    }
    lines.extend(summary::uncounted(story, !has_own_totals || is_everyone));
    if leaves_some_out && selection.seats.is_empty() {
        lines.push("these players' game messages are not logged one by one; RUST_LOG=debug adds them".to_owned());
    }
    lines
}

fn totals_of_seat(story: &Story<'_>, seat: &Seat) -> Vec<String> {
    let is_followed = |event: &Event<'_>| story.unfollowed_at.is_none_or(|at| event.line.at < at);
    let theirs = story.events.iter().filter(|event| event.conn == Some(seat.conn));
    let events: Vec<&Event<'_>> = theirs.filter(|event| is_followed(event)).collect();
    let title = match story.unfollowed_at {
        Some(at) => format!("{seat} in the first {:.0} s:", story.seconds_at(at)),
        None => format!("{seat}:"),
    };
    let mut lines = vec![title];
    for sentence in summary::sentences(story, &events, false) {
        lines.push(format!("  {sentence}"));
    }
    lines
}
