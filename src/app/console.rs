//! The user's side of a run: a screen with keys, or plain lines. A chapter's loop sees the same actions from both.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use ratatui::Frame;
use ratatui::layout::Rect;

use super::options::Role;
use super::route::Route;
use super::run::{Exit, Run};
use super::window::{Action, ScreenStyle, Window, name_seat};
use crate::app::plain::{self, Lines, Rationed};
use crate::app::signals;
use crate::meet::Via;
use crate::sys::Waker;
use crate::transport::{MAX_MESSAGE, Stats, earliest};

const MAX_MEETING_NEWS: usize = 200;

pub struct Console<'a> {
    run: &'a Run,
    /// Stdin is left alone until the first line is wanted, as a password may have to be typed first.
    lines: Option<Lines>,
    reads_stdin: bool,
    waker: Waker,
    window: Option<Window<'a>>,
    exit: Option<Exit>,
    meeting_news: Rationed,
}

impl<'a> Console<'a> {
    /// Keys, lines, signals and new log lines all wake `waker`.
    pub fn open(run: &'a Run, route: &'a Route, style: ScreenStyle, waker: Waker) -> io::Result<Self> {
        signals::wake_on_stop(waker.clone());
        if let Some(via) = &run.via {
            via.watch(waker.clone());
        }
        let reads_stdin = !run.has_screen && run.role.has_player() && !run.options.bot;
        let window = if run.has_screen { Some(Window::open(run, route, style, waker.clone())?) } else { None };
        let meeting_news = Rationed::new(MAX_MEETING_NEWS, "from here on, only the log says how the paths change");
        Ok(Self { run, lines: None, reads_stdin, waker, window, exit: None, meeting_news })
    }

    pub fn reports_key_releases(&self) -> bool {
        self.window.as_ref().is_some_and(|window| window.terminal.reports_key_releases())
    }

    /// Whether lines of stdin may still come.
    pub fn reads_stdin(&self) -> bool {
        self.reads_stdin
    }

    /// Lines of stdin wait until `wants_lines`, which is what slows down a fast writer.
    pub fn next_action(&mut self, wants_lines: bool) -> Option<Action> {
        if let Some(window) = &mut self.window {
            return window.next_action(&mut self.exit);
        }
        while wants_lines && self.reads_stdin {
            let lines = self.lines.get_or_insert_with(|| Lines::start(usize::MAX, self.waker.clone()));
            match lines.take()? {
                plain::Line::Text(text) => return Some(Action::Line(text)),
                plain::Line::TooLong => plain::say(format_args!("refused: a line is at most {MAX_MESSAGE} bytes")),
                plain::Line::End => {
                    self.reads_stdin = false;
                    // `--seconds` keeps the seat after its input has ended.
                    return self.run.options.seconds.is_none().then_some(Action::EndOfInput);
                }
            }
        }
        None
    }

    /// For the end of a run: lines that were never taken are not lost in silence.
    pub fn note_unread_input(&self) {
        if self.reads_stdin && matches!(self.lines.as_ref().and_then(Lines::take), Some(plain::Line::Text(_))) {
            plain::say("stopped before the end of the input; the rest of it was not sent");
        }
    }

    /// Says why a line was not taken. On a screen it goes back into the field.
    pub fn refuse(&mut self, line: String, reason: String) {
        match &mut self.window {
            Some(window) => window.refuse(line, reason),
            None => plain::say(format_args!("refused: {reason}")),
        }
    }

    /// Prints an event in plain mode. A screen shows it in its own way.
    pub fn report(&self, event: impl std::fmt::Display) {
        if self.window.is_none() {
            plain::say(event);
        }
    }

    /// A name may have several addresses, and this is the one that answered.
    pub fn set_server(&mut self, server: SocketAddr) {
        if let (Some(window), Role::Join { .. }) = (&mut self.window, &self.run.role) {
            window.place = name_seat(self.run, server);
        }
    }

    pub fn set_frame_every(&mut self, interval: Option<Duration>) {
        if let Some(window) = &mut self.window {
            window.style.frame_every = interval;
        }
    }

    /// Something that the game shows has changed.
    pub fn redraw(&mut self) {
        if let Some(window) = &mut self.window {
            window.stale = true;
        }
    }

    /// Whether a key, a signal or `--seconds` has ended the run.
    pub fn exit(&self, now: Instant) -> Option<Exit> {
        let over = signals::stop_requested() || self.stop_at().is_some_and(|at| now >= at);
        if over { Some(Exit::Quit) } else { self.exit }
    }

    fn stop_at(&self) -> Option<Instant> {
        self.run.options.seconds.map(|seconds| self.run.started + seconds)
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        earliest([self.stop_at(), self.window.as_ref().and_then(Window::next_deadline)])
    }

    /// Draws the screen, if there is one and it is time to. `game` fills the game's area.
    pub fn draw(&mut self, keys: &str, stats: impl FnOnce() -> Stats, game: impl FnOnce(&mut Frame, Rect)) {
        for news in self.run.via.iter().flat_map(Via::take_news) {
            if let Some(line) = self.meeting_news.pass(news) {
                self.report(line);
            }
        }
        if let Some(window) = &mut self.window {
            window.draw(self.run.info.binary, keys, stats, game);
        }
    }
}
