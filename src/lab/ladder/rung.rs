//! One event as a line or a few between the two rails of the ladder. The client is on the left and the server on the right.
//!
//! ```text
//! ├─ send_to 5 B "hello" ─────────────────── 51 ms ─>│   it arrived, this much later
//! ├─ send_to 5 B "again" ──X lost                    │   the link dropped it
//! │                            recv_from 5 B "hello" ┤
//! ```

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::event::{Event, Kind, Mark};
use super::line::Who;
use super::setback::Setback;
use super::story::Story;
use super::words::{duration, fit};
use crate::link::Direction;

/// Between rails closer than this, a line shows its data without the call and the length.
const NARROW: usize = 44;
/// The same for a message in words, which are longer.
const NARROW_FOR_WORDS: usize = 66;
/// A note that needs more lines than this is cut.
const MAX_LINES: usize = 3;
/// The shaft of an arrow that never arrived stops after this many columns.
const SHORT_SHAFT: usize = 2;

/// What a line is about, for a screen to colour it by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Plain,
    Faint,
    Loss,
}

pub struct Rung {
    pub lines: Vec<String>,
    pub tone: Tone,
}

impl Rung {
    pub const NONE: Self = Self { lines: Vec::new(), tone: Tone::Plain };
}

/// Each line has `width` columns, both rails included.
pub fn draw(story: &Story<'_>, index: usize, width: usize) -> Rung {
    let event = &story.events[index];
    let inner = width.saturating_sub(2);
    let who = event.line.who;
    let lines = match event.kind {
        Kind::Send => {
            let mut lines = vec![arrow(story, event, inner)];
            if let Some(lost @ Setback::Lost { next_after: Some(_), .. }) = story.setbacks.get(&index) {
                lines.extend(place(&lost.tell("it"), who, inner));
            }
            lines
        }
        Kind::Receive => {
            let text = fit(&arrival(story, event, inner), inner.saturating_sub(2));
            vec![between_rails(&text, who, inner, ['├', '┤'])]
        }
        Kind::Drop => place(&drop(story, event), who, inner),
        Kind::Note => place(&note(story, event), who, inner),
    };
    Rung { lines, tone: tone(story, event) }
}

fn tone(story: &Story<'_>, event: &Event<'_>) -> Tone {
    match event.kind {
        Kind::Send if story.was_lost(event) => Tone::Loss,
        Kind::Send | Kind::Receive => Tone::Plain,
        Kind::Drop => Tone::Loss,
        Kind::Note if event.line.what == "stall" => Tone::Loss,
        Kind::Note => Tone::Faint,
    }
}

/// Text on its writer's side. A long line is wrapped short of the far rail, where it would look like the other end's.
fn place(text: &str, who: Who, inner: usize) -> Vec<String> {
    let is_an_end = matches!(who, Who::Client | Who::Server);
    let reach = if is_an_end { inner * 3 / 4 } else { inner };
    let room = reach.saturating_sub(2).max(1);
    let text = fit(text, MAX_LINES * room);
    if text.width() <= room {
        return vec![between_rails(&text, who, inner, ['│'; 2])];
    }
    let options = textwrap::Options::new(room).word_separator(textwrap::WordSeparator::AsciiSpace);
    textwrap::wrap(&text, options).iter().map(|line| between_rails(line, who, inner, ['│'; 2])).collect()
}

fn between_rails(text: &str, who: Who, inner: usize, [left, right]: [char; 2]) -> String {
    let gap = " ".repeat(inner.saturating_sub(text.width() + 2));
    match who {
        Who::Client => format!("{left} {text} {gap}│"),
        Who::Server => format!("│{gap} {text} {right}"),
        Who::Link | Who::Run => format!("│{} {text} {}│", &gap[..gap.len() / 2], &gap[gap.len() / 2..]),
    }
}

fn arrow(story: &Story<'_>, event: &Event<'_>, inner: usize) -> String {
    let latency = story.latency(event);
    // The far end of the arrow, as it reads when it points right and when it points left.
    let [to_right, to_left] = match latency.map(duration) {
        Some(took) => [format!(" {took} ─>"), format!("<─ {took} ")],
        None if story.was_lost(event) => ["X lost  ", "  lost X"].map(String::from),
        None => [" ?  ", "  ? "].map(String::from),
    };
    let label = fit(&traffic(event, inner), inner.saturating_sub(to_right.width() + 4));
    let room = inner.saturating_sub(label.width() + to_right.width() + 3);
    let length = if latency.is_some() { room } else { room.min(SHORT_SHAFT) };
    let shaft = "─".repeat(length);
    let gap = " ".repeat(room - length);
    match event.direction {
        Direction::Up => format!("├─ {label} {shaft}{to_right}{gap}│"),
        Direction::Down => format!("│{gap}{to_left}{shaft} {label} ─┤"),
    }
}

fn traffic(event: &Event<'_>, inner: usize) -> String {
    let narrow = if event.is_worded { NARROW_FOR_WORDS } else { NARROW };
    if inner < narrow {
        return event.label();
    }
    let number = if let Mark::Number(number) = event.mark { format!(" #{number}") } else { String::new() };
    format!("{}{number} {} B {}", event.line.what, event.len, event.label())
}

fn arrival(story: &Story<'_>, event: &Event<'_>, inner: usize) -> String {
    let first = event.cause.and_then(|send| story.events[send].effect).map(|arrival| &story.events[arrival]);
    match event.mark {
        _ if event.is_end_of_stream() => "read 0 B: end of stream".into(),
        Mark::Content if first.is_some_and(|first| !std::ptr::eq(first, event)) => {
            format!("again: {}", traffic(event, inner))
        }
        _ => traffic(event, inner),
    }
}

/// A drop that is not that of one whole send, so it happened below the program's own messages.
fn drop(story: &Story<'_>, event: &Event<'_>) -> String {
    let carried = event.about.map(|send| &story.events[send]).filter(|send| send.line.what == "send");
    let towards = if event.direction == Direction::Up { "server" } else { "client" };
    let what = match (carried, event.stream_bytes(), event.line.value("proto")) {
        (Some(send), ..) => send.label(),
        (_, Some(Range { start, end }), _) => format!("bytes {start}..{end} to the {towards}"),
        (_, _, Some("tcp")) if event.len == 0 => format!("an ack or control packet to the {towards}"),
        _ => format!("a packet of {} B to the {towards}", event.len),
    };
    let modelled = if event.line.value("modelled") == Some("true") { " (modelled)" } else { "" };
    let setback = event.about.and_then(|send| story.setbacks.get(&send));
    let cost = setback.map_or(String::new(), |late| late.tell(": it"));
    format!("X dropped {what}{modelled}{cost}")
}

fn note(story: &Story<'_>, event: &Event<'_>) -> String {
    if let Some(send) = event.about {
        return format!("resend {}", story.events[send].label());
    }
    if let (Who::Link, Some(Range { start, end })) = (event.line.who, event.stream_bytes()) {
        return format!("{} bytes {start}..{end}", event.line.what);
    }
    let mut text = event.line.what.to_owned();
    for (key, value) in event.line.pairs().filter(|(key, _)| *key != "conn") {
        text += &format!(" {key}={value}");
    }
    text
}
