//! The start screen: solo, host or join, with an address, a name and a link.

use std::fmt::Display;
use std::io;
use std::net::SocketAddr;
use std::str::FromStr;

use crossterm::event::{Event, KeyCode};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{List, ListState, Paragraph, Wrap};

use super::frame::key_line;
use super::{Features, Terminal, TextField, theme};
use crate::app::options::Role;
use crate::app::{lan, signals};
use crate::link::LinkSpec;
use crate::meet::discovery::Advert;
use crate::multiplayer::{Code, Name};
use crate::sys::Reactor;

const ROLES: [(&str, &str); 3] = [
    ("Solo", "play here, with bots"),
    ("Host", "create a room that others can join"),
    ("Join", "go to someone's room, at the address below"),
];
const SOLO: usize = 0;
const HOST: usize = 1;
const JOIN: usize = 2;
const FIELDS: [(&str, &str); 4] = [
    ("Address", "HOST or HOST:PORT"),
    ("Name", "1 to 16 letters or digits"),
    ("Link", "empty, wifi, mobile, loss=5% …"),
    ("Code", "of a secure server"),
];
const ADDRESS: usize = 0;
const CODE: usize = 3;
const MOST_SERVERS_SHOWN: usize = 6;

#[derive(Clone, Debug)]
pub struct Choice {
    pub role: Role,
    pub name: Name,
    pub link: Option<LinkSpec>,
    pub code: Option<Code>,
}

struct Form {
    role: usize,
    /// The field being edited. With none, the keys choose the role.
    focus: Option<usize>,
    fields: [TextField; 4],
    /// This chapter's servers on the LAN, and which of them is in the address field.
    found: Vec<(SocketAddr, Advert)>,
    picked: usize,
    notice: String,
}

/// Shows the form, filled in from `last` and with `notice` below it. Returns `None` if the user quits.
pub fn ask(title: &str, lesson: &str, last: &Choice, notice: &str) -> io::Result<Option<Choice>> {
    let mut reactor = Reactor::new()?;
    let mut terminal = Terminal::open(Features::default(), reactor.waker.clone())?;
    let mut form = Form::new(last, notice);
    while !signals::stop_requested() {
        terminal.draw(|frame| form.draw(frame, title, lesson));
        reactor.wait(None)?;
        while let Some(event) = terminal.next_event() {
            match event.as_key_press_event().map(|key| key.code) {
                Some(KeyCode::Esc) => return Ok(None),
                Some(KeyCode::Char('q')) if form.focus.is_none() => return Ok(None),
                Some(KeyCode::Char('f')) if form.focus.is_none() => {
                    form.notice = "Searching …".to_owned();
                    terminal.draw(|frame| form.draw(frame, title, lesson));
                    form.search(title);
                }
                Some(KeyCode::Enter) => match form.choice() {
                    Ok(choice) => return Ok(Some(choice)),
                    Err(problem) => form.notice = problem,
                },
                Some(key) => form.press(key, &event),
                None => {}
            }
        }
    }
    Ok(None)
}

impl Form {
    fn new(last: &Choice, notice: &str) -> Self {
        let role = match last.role {
            Role::Solo => SOLO,
            Role::Host | Role::Server => HOST,
            Role::Join { .. } => JOIN,
        };
        let address = match &last.role {
            Role::Join { address } => address.to_string(),
            _ => "127.0.0.1".to_owned(),
        };
        let link = last.link.map(|link| link.to_string()).unwrap_or_default();
        let code = last.code.as_ref().map(Code::to_string).unwrap_or_default();
        let fields = [address, last.name.to_string(), link, code].map(TextField::new);
        Self { role, focus: None, fields, found: Vec::new(), picked: 0, notice: notice.to_owned() }
    }

    fn search(&mut self, chapter: &str) {
        match lan::search() {
            Ok(mut found) => {
                found.retain(|(_, advert)| advert.game == chapter);
                let notice = if found.is_empty() { lan::NONE_FOUND } else { "← and → choose, and Enter joins." };
                self.notice = notice.to_owned();
                self.found = found;
                self.pick(0);
            }
            Err(error) => {
                self.notice = format!("{error:#}");
                self.found.clear();
            }
        }
    }

    fn pick(&mut self, index: usize) {
        if let Some((address, _)) = self.found.get(index) {
            self.fields[ADDRESS] = TextField::new(address.to_string());
            self.picked = index;
            self.role = JOIN;
        }
    }

    fn press(&mut self, key: KeyCode, event: &Event) {
        match (key, self.focus) {
            (KeyCode::Left, None) => self.pick(self.picked.saturating_sub(1)),
            (KeyCode::Right, None) => self.pick(self.picked + 1),
            (KeyCode::Up, None) => self.role = self.role.saturating_sub(1),
            (KeyCode::Down, None) if self.role < JOIN => self.role += 1,
            (KeyCode::Down | KeyCode::Tab, None) => self.focus = Some(ADDRESS),
            (KeyCode::Down | KeyCode::Tab, Some(field)) => {
                self.focus = if field + 1 < FIELDS.len() { Some(field + 1) } else { None };
            }
            (KeyCode::Up | KeyCode::BackTab, Some(field)) => self.focus = field.checked_sub(1),
            (_, Some(field)) => {
                let edited = self.fields[field].edit(event);
                // Only a join has a use for an address.
                if edited && field == ADDRESS {
                    self.role = JOIN;
                }
            }
            _ => {}
        }
    }

    fn choice(&self) -> Result<Choice, String> {
        let [address, name, link, code] = self.fields.each_ref().map(|field| field.text().trim());
        let role = match self.role {
            JOIN => Role::Join { address: address.parse()? },
            SOLO => Role::Solo,
            _ => Role::Host,
        };
        let name = name.parse::<Name>().map_err(|error| error.to_string())?;
        let code = parse_unless_empty(code)?;
        let link = parse_unless_empty(link)?;
        Ok(Choice { role, name, link, code })
    }

    fn draw(&self, frame: &mut Frame, title: &str, lesson: &str) {
        use Constraint::{Fill, Length};
        let servers = self.found.len().min(MOST_SERVERS_SHOWN) as u16;
        let layout = Layout::vertical([Length(3), Length(4), Length(5), Length(servers), Fill(1), Length(1)]);
        let [heading, roles, fields, found, notice, keys] = layout.areas(frame.area().inner(Margin::new(2, 1)));
        frame.render_widget(Paragraph::new(vec![Line::styled(title, theme::ACCENT), Line::raw(lesson)]), heading);
        self.draw_roles(frame, roles);
        self.draw_fields(frame, fields);
        let list = List::new(self.found.iter().map(lan::describe)).highlight_symbol("> ");
        frame.render_stateful_widget(list, found, &mut ListState::default().with_selected(Some(self.picked)));
        let text = Paragraph::new(self.notice.as_str()).style(theme::ORANGE).wrap(Wrap { trim: false });
        frame.render_widget(text, notice);
        frame.render_widget(key_line("↑↓ choose  Tab edit the fields  f find on the LAN  Enter start  Esc quit"), keys);
    }

    fn draw_roles(&self, frame: &mut Frame, area: Rect) {
        for (index, ((role, does), row)) in ROLES.into_iter().zip(area.rows()).enumerate() {
            let chosen = index == self.role;
            let style = if chosen && self.focus.is_none() { theme::SELECTED } else { Style::new() };
            let pointer = if chosen { '>' } else { ' ' };
            let label = Span::styled(format!("{pointer} {role} "), style);
            let about = Span::styled(format!("    {does}"), theme::FAINT);
            frame.render_widget(Line::from_iter([label, about]), row);
        }
    }

    fn draw_fields(&self, frame: &mut Frame, area: Rect) {
        for (index, ((name, hint), row)) in FIELDS.into_iter().zip(area.rows()).enumerate() {
            let hint_width = if index == CODE { 19 } else { 30 };
            let widths = [Constraint::Length(10), Constraint::Fill(1), Constraint::Max(hint_width)];
            let [label, field, help] = Layout::horizontal(widths).spacing(1).areas(row);
            let focused = self.focus == Some(index);
            let style = if focused { theme::ACCENT } else { Style::new() };
            frame.render_widget(Span::styled(format!("  {name}"), style), label);
            self.fields[index].draw(frame, field, focused);
            frame.render_widget(Span::styled(hint, theme::FAINT), help);
        }
    }
}

fn parse_unless_empty<T: FromStr<Err: Display>>(text: &str) -> Result<Option<T>, String> {
    if text.is_empty() {
        return Ok(None);
    }
    text.parse::<T>().map(Some).map_err(|error| error.to_string())
}
