//! The relay in plain mode: a line of stdin replaces the link, and stdout says what has changed.

use std::io;
use std::time::{Duration, Instant};

use super::Relay;
use crate::app::logging::tail;
use crate::app::plain::{self, Line, Lines, say};
use crate::link::{Change, Link, LinkSpec};
use crate::multiplayer::text::printable;
use crate::sys::Reactor;

const MAX_LINE_BYTES: usize = 500;
/// A client that keeps retrying must not fill a pipe that nobody reads.
const REFUSAL_EVERY: Duration = Duration::from_secs(60);

pub fn obey(relay: &Relay, reactor: &mut Reactor) -> io::Result<()> {
    let input = if plain::is_in_background() { None } else { Some(Lines::start(usize::MAX, reactor.waker.clone())) };
    // A script's changes and a server's refusals are both logged, and that wakes this loop.
    tail::watch(reactor.waker.clone());
    let mut specs = relay.wire.specs();
    let mut refused_before = 0;
    let mut refusal_due = Instant::now();
    while !relay.is_over() {
        tail::mark_seen();
        if specs != relay.wire.specs() {
            specs = relay.wire.specs();
            say(format_args!("link: {}", Link::of(specs)));
        }
        let refused = relay.wire.stats().refused;
        if refused > refused_before && refusal_due <= Instant::now() {
            say(relay.refusal());
            refusal_due = Instant::now() + REFUSAL_EVERY;
        }
        refused_before = refused;
        match input.as_ref().and_then(Lines::take) {
            None | Some(Line::End) => {
                reactor.wait(relay.end)?;
            }
            Some(Line::Text(line)) if line.len() <= MAX_LINE_BYTES => specs = obey_line(relay, &line).unwrap_or(specs),
            Some(_) => say(format_args!("refused: a line is at most {MAX_LINE_BYTES} bytes")),
        }
    }
    Ok(())
}

/// Returns the new link, if the line gave one.
fn obey_line(relay: &Relay, line: &str) -> Option<[LinkSpec; 2]> {
    let entry = line.split('#').next().filter(|entry| !entry.trim().is_empty())?;
    match entry.parse::<Change>() {
        Ok(change) => relay.wire.change(change),
        Err(why) => {
            say(format_args!("refused: {}", printable(&why.to_string())));
            return None;
        }
    }
    let specs = relay.wire.specs();
    log::info!(target: "link", link:% = Link::of(specs); "changed");
    say(format_args!("link: {}", Link::of(specs)));
    Some(specs)
}
