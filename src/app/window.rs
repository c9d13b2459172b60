//! The console on a terminal: the frame's own keys, the help and the text field, around whatever the chapter draws.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEventKind};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Line;

use super::link_keys::{self, LinkKeys};
use super::route::Route;
use super::run::{Exit, Run};
use crate::app::logging::tail;
use crate::app::options::Role;
use crate::app::ui::Features;
use crate::app::ui::frame::{self, Surround};
use crate::app::ui::network_panel::NetworkPanel;
use crate::app::ui::{Input, Terminal, TextField, theme};
use crate::link::Wire;
use crate::meet::Via;
use crate::sys::Waker;
use crate::transport::{Stats, earliest};

/// However much happens, a screen is drawn no more often than this.
const FASTEST_FRAME: Duration = Duration::from_millis(15);
/// Each edit takes time in proportion to the text, so a paste of any size must stop somewhere.
const MAX_FIELD_BYTES: usize = 8_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct ScreenStyle {
    pub features: Features,
    /// A text field below the game, whose lines go to [`super::GameClient::line`].
    pub text_field: bool,
    /// Draws this often even if nothing has happened, for what moves by itself. It may change during a run.
    pub frame_every: Option<Duration>,
}

pub enum Action {
    Input(Input),
    /// A line of stdin, or Enter in the text field.
    Line(String),
    EndOfInput,
}

pub struct Window<'a> {
    pub terminal: Terminal,
    pub style: ScreenStyle,
    pub place: String,
    help: String,
    /// How far the help is scrolled, while it is open.
    help_scroll: Option<usize>,
    field: TextField,
    problem: Option<String>,
    wire: Option<&'a Wire>,
    link_keys: Option<LinkKeys<'a>>,
    via: Option<Via>,
    /// A link that has no wire, for the link keys to act on.
    simulated_link: Option<String>,
    network: NetworkPanel,
    pub stale: bool,
    drawn_at: Instant,
}

fn name_transport(run: &Run) -> String {
    format!("{}{}", if run.code.is_some() { "secure " } else { "" }, run.transport)
}

/// The heading of `join`.
pub fn name_seat(run: &Run, server: SocketAddr) -> String {
    format!("{} at {} over {}", run.name, run.name_place(server), name_transport(run))
}

fn heading(run: &Run, route: &Route) -> String {
    let place = match (&run.role, route.invitations.first(), &run.code) {
        (Role::Join { .. }, ..) => name_seat(run, route.public),
        // The whole line is too long for a heading.
        (_, Some(_), Some(code)) => format!("code {code}; the rest: see help"),
        (role, Some(invitation), None) => format!("{}; others type: {invitation}", role.word()),
        (_, None, _) => format!("{}, solo over {}", run.name, name_transport(run)),
    };
    if run.wire_note.is_some() { place + "; no kernel wire: see the help" } else { place }
}

fn help(run: &Run, route: &Route) -> String {
    let mut paragraphs = Vec::new();
    if let Some(note) = &run.wire_note {
        paragraphs.push(note.clone());
    }
    for command in &route.invitations {
        paragraphs.push(format!("Others can join with: {command}"));
    }
    for warning in &route.warnings {
        paragraphs.push(format!("This is {warning}."));
    }
    paragraphs.push(run.info.help.to_owned());
    if route.wire.is_some() {
        paragraphs.push(link_keys::HELP.to_owned());
    }
    paragraphs.join("\n\n")
}

impl<'a> Window<'a> {
    pub fn open(run: &Run, route: &'a Route, style: ScreenStyle, waker: Waker) -> io::Result<Self> {
        tail::watch(waker.clone());
        Ok(Self {
            terminal: Terminal::open(style.features, waker)?,
            style,
            place: heading(run, route),
            help: help(run, route),
            help_scroll: None,
            field: TextField::default(),
            problem: None,
            wire: route.wire.as_ref(),
            link_keys: route.wire.as_ref().map(LinkKeys::new),
            via: run.via.clone(),
            simulated_link: run.link.as_ref().map(|(link, _)| format!("simulated link: {link}")),
            network: NetworkPanel::default(),
            stale: true,
            drawn_at: run.started,
        })
    }

    pub fn next_action(&mut self, exit: &mut Option<Exit>) -> Option<Action> {
        loop {
            let event = self.terminal.next_event()?;
            self.stale = true;
            if let Some(action) = self.interpret(&event, exit) {
                return Some(action);
            }
        }
    }

    pub fn refuse(&mut self, line: String, reason: String) {
        self.field = TextField::new(line);
        self.problem = Some(reason);
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        earliest([self.next_frame(), self.network.next_sample()])
    }

    pub fn draw(
        &mut self,
        title: &str,
        keys: &str,
        stats: impl FnOnce() -> Stats,
        game: impl FnOnce(&mut Frame, Rect),
    ) {
        let now = Instant::now();
        if self.network.next_sample().is_none_or(|at| now >= at) {
            self.network.sample(stats(), self.wire.map(Wire::stats), now);
            self.stale = true;
        }
        self.stale |= tail::has_changed() || self.terminal.is_blank();
        if self.next_frame().is_some_and(|at| now >= at) {
            self.stale = false;
            self.drawn_at = now;
            self.paint(title, keys, game);
        }
    }

    fn next_frame(&self) -> Option<Instant> {
        let wait = if self.stale { Some(FASTEST_FRAME) } else { self.style.frame_every };
        wait.map(|wait| self.drawn_at + wait)
    }

    /// Takes the frame's own keys, and returns what is left for the chapter.
    fn interpret(&mut self, event: &Event, exit: &mut Option<Exit>) -> Option<Action> {
        let (code, control) = match *event {
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::Down(MouseButton::Left) => {
                let cell = Position::new(mouse.column, mouse.row);
                return Some(Action::Input(Input::Click(cell)));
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
            (KeyCode::Char(_), _) if typing && !control && self.field.text().len() >= MAX_FIELD_BYTES => {
                self.problem = Some(format!("the field is full, at {MAX_FIELD_BYTES} bytes; Ctrl-U clears it"));
            }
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

    fn link_line(&self) -> Option<Line<'static>> {
        if let Some(link_keys) = &self.link_keys {
            return Some(link_keys.line());
        }
        if let Some(via) = &self.via {
            return Some(super::via::line(via));
        }
        let simulated = self.simulated_link.clone()?;
        Some(Line::styled(simulated, theme::FAINT))
    }

    fn paint(&mut self, title: &str, keys: &str, game: impl FnOnce(&mut Frame, Rect)) {
        let own_keys = if self.style.text_field { "/help explain  Esc leave  ^C quit" } else { "? help  q quit" };
        let keys = format!("{keys}  {own_keys}");
        let link = self.link_line();
        self.terminal.draw(|frame| {
            let area = Surround { title, place: &self.place, network: &self.network, link, keys: &keys }.draw(frame);
            if let Some(scroll) = &mut self.help_scroll {
                let furthest = frame::draw_help(frame, area, &self.help, *scroll);
                *scroll = furthest.min(*scroll);
                return;
            }
            let line_if = |is_shown: bool| Constraint::Length(is_shown.into());
            let heights = [Constraint::Fill(1), line_if(self.problem.is_some()), line_if(self.style.text_field)];
            let [above, problem, field] = Layout::vertical(heights).areas(area);
            game(frame, above);
            frame.render_widget(Line::styled(self.problem.as_deref().unwrap_or_default(), theme::PROBLEM), problem);
            let [prompt, field] = Layout::horizontal([Constraint::Length(2), Constraint::Fill(1)]).areas(field);
            frame.render_widget(Line::styled(">", theme::ACCENT), prompt);
            self.field.draw(frame, field, true);
        });
    }
}
