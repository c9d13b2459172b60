//! Plain mode: stdin lines are actions and stdout lines are events.

use std::fmt::Display;
use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{LazyLock, OnceLock};

use super::{printer, signals};
use crate::sys::Waker;
use crate::transport::MAX_MESSAGE;

/// Lines read ahead. Past this, whoever writes to our stdin waits.
const READ_AHEAD: usize = 64;

struct OnTerminal {
    stdin: bool,
    stdout: bool,
}

/// Remembered from the start, because a terminal that has been closed no longer says that it is one.
static ON_TERMINAL: LazyLock<OnTerminal> =
    LazyLock::new(|| OnTerminal { stdin: io::stdin().is_terminal(), stdout: io::stdout().is_terminal() });
static FAILURE: OnceLock<String> = OnceLock::new();

pub fn has_terminal() -> bool {
    ON_TERMINAL.stdin && ON_TERMINAL.stdout
}

/// A job that was started with `&` would be stopped as soon as it read from the terminal.
pub fn is_in_background() -> bool {
    #[cfg(unix)]
    return super::ui::job_control::is_in_foreground() == Some(false);
    #[cfg(not(unix))]
    return false;
}

/// Prints a line at once.
pub fn say(line: impl Display) {
    if ON_TERMINAL.stdout {
        note_written(writeln!(io::stdout(), "{line}"));
    } else {
        printer::print(&format!("{line}\n"), note_written);
    }
}

/// Lines that strangers can cause. There is a last one, as more could fill a pipe that nobody reads.
pub struct Rationed {
    left: usize,
    last_words: Option<&'static str>,
}

impl Rationed {
    pub fn new(lines: usize, last_words: &'static str) -> Self {
        Self { left: lines, last_words: Some(last_words) }
    }

    /// What to print in place of this line, if anything.
    pub fn pass(&mut self, line: String) -> Option<String> {
        if self.left == 0 {
            return self.last_words.take().map(str::to_owned);
        }
        self.left -= 1;
        Some(line)
    }
}

/// Output that cannot be written stops the run. That is a failure, as on a full disk, unless the reader has merely
/// gone, as `head` or a closed terminal has.
pub fn note_written(result: io::Result<()>) {
    let to_terminal = ON_TERMINAL.stdout;
    match result {
        Ok(()) => {}
        Err(error) if to_terminal || error.kind() == io::ErrorKind::BrokenPipe => signals::request_stop(),
        Err(error) => fail(format!("cannot write the output: {error}")),
    }
}

fn fail(cause: String) {
    FAILURE.get_or_init(|| cause);
    signals::request_stop();
}

/// Waits for the output, and says whether all of it could be written and all input so far read.
pub fn check_streams() -> anyhow::Result<()> {
    note_written(printer::flush());
    match FAILURE.get() {
        Some(cause) => Err(anyhow::anyhow!("{cause}")),
        None => Ok(()),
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
    pub fn start(count: usize, waker: Waker) -> Self {
        let (sender, receiver) = mpsc::sync_channel(READ_AHEAD);
        std::thread::spawn(move || {
            let mut stdin = io::stdin().lock();
            let from_terminal = ON_TERMINAL.stdin;
            for _ in 0..count {
                let line = match read_line(&mut stdin) {
                    Ok(Some(line)) => line,
                    Err(error) if !from_terminal => {
                        fail(format!("cannot read the input: {error}"));
                        break;
                    }
                    Ok(None) | Err(_) => break,
                };
                if sender.send(line).is_err() {
                    return;
                }
                waker.wake();
            }
            drop(sender);
            waker.wake();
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
    let count = input.take(MAX_MESSAGE as u64 + 1).read_until(b'\n', &mut bytes)?;
    if count == 0 {
        return Ok(None);
    }
    if bytes.len() > MAX_MESSAGE && !bytes.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Ok(Some(Line::TooLong));
    }
    let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(&bytes);
    Ok(Some(Line::Text(text.trim_end_matches(['\r', '\n']).to_owned())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ration_ends_with_one_last_line() {
        let mut ration = Rationed::new(2, "no more");
        assert_eq!(Vec::from_iter((1..9).filter_map(|line| ration.pass(line.to_string()))), ["1", "2", "no more"]);
    }
}
