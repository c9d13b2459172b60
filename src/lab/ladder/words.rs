//! Counts, times and other people's text, as every part of a ladder prints them.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::line::Micros;
use crate::multiplayer::text::printable;

/// A time this long is given in whole milliseconds.
const NEEDS_NO_DECIMAL: Micros = 10_000;

pub fn count(number: u64, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

pub fn duration(micros: Micros) -> String {
    let millis = micros as f64 / 1000.0;
    if micros < NEEDS_NO_DECIMAL { format!("{millis:.1} ms") } else { format!("{millis:.0} ms") }
}

/// Someone else's text, made safe to print and cut to `width` columns.
pub fn fit(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.width() <= width {
        return text;
    }
    let mut start = String::new();
    let mut used = 0;
    for character in text.chars() {
        used += character.width().unwrap_or(0);
        if used >= width {
            break;
        }
        start.push(character);
    }
    start + "…"
}
