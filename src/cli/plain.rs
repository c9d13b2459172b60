//! Plain mode: stdin lines are actions and stdout lines are events.

use std::fmt::Display;
use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, TryRecvError};

use mio::Waker;

use super::signals;
use crate::transport::MAX_MESSAGE;

/// Lines read ahead. Past this, whoever writes to our stdin waits.
const READ_AHEAD: usize = 64;

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Prints a line at once. When nobody reads any more, as after `| head`, the run stops tidily.
pub fn say(line: impl Display) {
    if writeln!(io::stdout(), "{line}").is_err() {
        signals::request_stop();
    }
}

pub enum Line {
    Text(String),
    /// Longer than any message can be. It has been skipped.
    TooLong,
    End,
}

/// Stdin cannot be polled on every system, so a thread reads it and wakes the loop.
pub struct Lines(Receiver<Line>);

impl Lines {
    /// Reads at most `count` lines, and then leaves stdin to others.
    pub fn start(count: usize, waker: Arc<Waker>) -> Self {
        let (sender, receiver) = mpsc::sync_channel(READ_AHEAD);
        std::thread::spawn(move || {
            let mut stdin = io::stdin().lock();
            for line in std::iter::from_fn(|| read_line(&mut stdin).ok().flatten()).take(count) {
                if sender.send(line).is_err() {
                    return;
                }
                let _ = waker.wake();
            }
            drop(sender);
            let _ = waker.wake();
        });
        Self(receiver)
    }

    /// The next line, if one is waiting.
    pub fn take(&self) -> Option<Line> {
        match self.0.try_recv() {
            Ok(line) => Some(line),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Line::End),
        }
    }
}

fn read_line(input: &mut impl BufRead) -> io::Result<Option<Line>> {
    let mut bytes = Vec::new();
    if input.take(MAX_MESSAGE as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
        return Ok(None);
    }
    if bytes.len() > MAX_MESSAGE && !bytes.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Ok(Some(Line::TooLong));
    }
    let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(&bytes);
    Ok(Some(Line::Text(text.trim_end_matches(['\r', '\n']).to_owned())))
}
