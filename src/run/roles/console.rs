//! The user's side of a run: a screen with keys, or plain lines. A chapter's loop sees the same actions from both.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEventKind};
use mio::Waker;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Line;

use super::link_keys::{self, LinkKeys};
use super::{Route, Run, ScreenStyle};
use crate::cli::logging::tail;
use crate::cli::options::Role;
use crate::cli::plain::{self, Lines};
use crate::cli::signals;
use crate::link::Wire;
use crate::transport::{MAX_MESSAGE, Stats, earliest};
use crate::ui::frame::{self, Surround};
use crate::ui::network_panel::NetworkPanel;
use crate::ui::{Input, Terminal, TextField, theme};

/// However much happens, a screen is drawn no more often than this.
const FASTEST_FRAME: Duration = Duration::from_millis(15);

pub enum Action {
    Input(Input),
    /// A line of stdin, or Enter in the text field. It can be handed back with [`Console::refuse`].
    Line(String),
    EndOfInput,
}

/// How the user ended a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Quit,
    /// Back to the start screen.
    Leave,
}

pub struct Console<'a> {
    run: &'a Run,
    /// Stdin is left alone until the first line is wanted, as a password may have to be typed first.
    lines: Option<Lines>,
    reads_stdin: bool,
    waker: Arc<Waker>,
    window: Option<Window<'a>>,
    exit: Option<Exit>,
}

struct Window<'a> {
    terminal: Terminal,
    style: ScreenStyle,
    place: String,
    help: String,
    /// How far the help is scrolled, while it is open.
    help_scroll: Option<usize>,
    field: TextField,
    problem: Option<String>,
    wire: Option<&'a Wire>,
    link_keys: Option<LinkKeys<'a>>,
    network: NetworkPanel,
    stale: bool,
    drawn_at: Instant,
}

impl<'a> Console<'a> {
    /// Keys, lines, signals and new log lines all wake `waker`.
    pub fn open(run: &'a Run, route: &'a Route, style: ScreenStyle, waker: Arc<Waker>) -> io::Result<Self> {
        signals::wake_on_stop(waker.clone());
        let reads_stdin = !run.has_screen && run.role.has_seat() && !run.options.bot;
        let window = run.has_screen.then(|| Window::open(run, route, style, waker.clone())).transpose()?;
        Ok(Self { run, lines: None, reads_stdin, waker, window, exit: None })
    }

    pub fn reports_key_releases(&self) -> bool {
        self.window.as_ref().is_some_and(|window| window.terminal.reports_key_releases())
    }

    /// Lines of stdin wait until `wants_lines`, which is what slows down a fast writer.
    pub fn next_action(&mut self, wants_lines: bool) -> Option<Action> {
        while let Some(window) = &mut self.window {
            let event = window.terminal.next_event()?;
            window.stale = true;
            if let Some(action) = window.interpret(&event, &mut self.exit) {
                return Some(action);
            }
        }
        while wants_lines && self.reads_stdin {
            match self.lines.get_or_insert_with(|| Lines::start(usize::MAX, self.waker.clone())).take()? {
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

    /// Says why a line was not taken. On a screen it goes back into the field.
    pub fn refuse(&mut self, line: String, reason: String) {
        match &mut self.window {
            Some(window) => (window.field, window.problem) = (TextField::new(line), Some(reason)),
            None => plain::say(format_args!("refused: {reason}")),
        }
    }

    /// Prints an event in plain mode. A screen shows it in its own way.
    pub fn report(&self, event: impl std::fmt::Display) {
        if self.window.is_none() {
            plain::say(event);
        }
    }

    pub fn ring_bell(&mut self) {
        self.window.iter_mut().for_each(|window| window.terminal.ring_bell());
    }

    pub fn set_frame_every(&mut self, interval: Option<Duration>) {
        self.window.iter_mut().for_each(|window| window.style.frame_every = interval);
    }

    /// Something that the game shows has changed.
    pub fn redraw(&mut self) {
        self.window.iter_mut().for_each(|window| window.stale = true);
    }

    /// Whether a key, a signal or `--seconds` has ended the run.
    pub fn exit(&self, now: Instant) -> Option<Exit> {
        let over = signals::stop_requested() || self.stop_at().is_some_and(|at| now >= at);
        over.then_some(Exit::Quit).or(self.exit)
    }

    fn stop_at(&self) -> Option<Instant> {
        self.run.options.seconds.map(|seconds| self.run.started + seconds)
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let window = self.window.as_ref();
        earliest([self.stop_at(), window.and_then(Window::next_frame), window.and_then(|w| w.network.next_sample())])
    }

    /// Draws the screen, if there is one and it is time to. `game` fills the game's area.
    pub fn draw(&mut self, keys: &str, stats: impl FnOnce() -> Stats, game: impl FnOnce(&mut Frame, Rect)) {
        let Some(window) = &mut self.window else { return };
        let now = Instant::now();
        if window.network.next_sample().is_none_or(|at| now >= at) {
            window.network.sample(stats(), window.wire.map(Wire::stats), now);
            window.stale = true;
        }
        window.stale |= tail::has_changed();
        if window.next_frame().is_some_and(|at| now >= at) {
            (window.stale, window.drawn_at) = (false, now);
            window.draw(self.run.info.binary, keys, game);
        }
    }
}

impl<'a> Window<'a> {
    fn open(run: &Run, route: &'a Route, style: ScreenStyle, waker: Arc<Waker>) -> io::Result<Self> {
        tail::watch(waker.clone());
        let mut place = match (&run.role, route.invitations.first()) {
            (Role::Join { .. }, _) => format!("{} at {} over {}", run.name, route.public, run.transport),
            (role, Some(invitation)) => format!("{}; others type: {invitation}", role.word()),
            (_, None) => format!("{}, solo over {}", run.name, run.transport),
        };
        let mut help = vec![run.info.help.to_owned()];
        help.extend(route.wire.as_ref().map(|_| link_keys::HELP.to_owned()));
        help.extend(route.invitations.iter().map(|command| format!("Others can join with: {command}")));
        if let Some(note) = &run.wire_note {
            place += "; no kernel wire: see the help";
            help.insert(0, note.clone());
        }
        Ok(Self {
            terminal: Terminal::open(style.features, waker)?,
            style,
            place,
            help: help.join("\n\n"),
            help_scroll: None,
            field: TextField::default(),
            problem: None,
            wire: route.wire.as_ref(),
            link_keys: route.wire.as_ref().map(LinkKeys::new),
            network: NetworkPanel::default(),
            stale: true,
            drawn_at: run.started,
        })
    }

    fn next_frame(&self) -> Option<Instant> {
        let wait = if self.stale { Some(FASTEST_FRAME) } else { self.style.frame_every };
        wait.map(|wait| self.drawn_at + wait)
    }

    /// Takes the frame's own keys, and returns what is left for the chapter.
    fn interpret(&mut self, event: &Event, exit: &mut Option<Exit>) -> Option<Action> {
        let (code, control) = match *event {
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::Down(MouseButton::Left) => {
                return Some(Action::Input(Input::Click(Position::new(mouse.column, mouse.row))));
            }
            Event::Key(KeyEvent { code, kind: KeyEventKind::Release, .. }) => {
                return Some(Action::Input(Input::Release(code)));
            }
            Event::Key(KeyEvent { code, modifiers, .. }) => (code, modifiers == KeyModifiers::CONTROL),
            _ => return None,
        };
        let typing = self.style.text_field;
        match (code, self.help_scroll) {
            (KeyCode::Char(key @ ('d' | 'l' | 'x')), _) if control => self.link_keys.as_mut()?.press(key),
            (KeyCode::Down, Some(scroll)) => self.help_scroll = Some(scroll + 1),
            (KeyCode::Up, Some(scroll)) => self.help_scroll = Some(scroll.saturating_sub(1)),
            (_, Some(_)) => self.help_scroll = None,
            (KeyCode::Esc, _) => *exit = Some(Exit::Leave),
            (KeyCode::Enter, _) if typing => return self.submit(exit),
            (KeyCode::Char('?'), _) if !typing => self.help_scroll = Some(0),
            (KeyCode::Char('q'), _) if !typing => *exit = Some(Exit::Quit),
            _ if typing && self.field.edit(event) => {}
            _ if !control => return Some(Action::Input(Input::Press(code))),
            _ => {}
        }
        None
    }

    fn submit(&mut self, exit: &mut Option<Exit>) -> Option<Action> {
        let line = std::mem::take(&mut self.field).text().to_owned();
        self.problem = None;
        match line.trim() {
            "/help" => self.help_scroll = Some(0),
            "/quit" => *exit = Some(Exit::Quit),
            _ => return Some(Action::Line(line)),
        }
        None
    }

    fn draw(&mut self, title: &str, keys: &str, game: impl FnOnce(&mut Frame, Rect)) {
        let keys = match self.style.text_field {
            true => format!("{keys}  /help explain  Esc leave  ^C quit"),
            false => format!("{keys}  ? help  q quit"),
        };
        self.terminal.draw(|frame| {
            let link = self.link_keys.as_ref().map(LinkKeys::line);
            let area = Surround { title, place: &self.place, network: &self.network, link, keys: &keys }.draw(frame);
            if let Some(scroll) = &mut self.help_scroll {
                *scroll = frame::draw_help(frame, area, &self.help, *scroll).min(*scroll);
                return;
            }
            let heights = [self.problem.is_some(), self.style.text_field].map(|shown| Constraint::Length(shown.into()));
            let [above, problem, field] = Layout::vertical([Constraint::Fill(1), heights[0], heights[1]]).areas(area);
            game(frame, above);
            frame.render_widget(Line::styled(self.problem.as_deref().unwrap_or_default(), theme::PROBLEM), problem);
            let [prompt, field] = Layout::horizontal([Constraint::Length(2), Constraint::Fill(1)]).areas(field);
            frame.render_widget(Line::styled(">", theme::ACCENT), prompt);
            self.field.draw(frame, field, true);
        });
    }
}
