//! The menu of chapters and tools. Each choice runs as a child, which has the terminal to itself until it ends.

use std::io;
use std::process::Stdio;

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin};
use ratatui::text::{Line, Span};
use ratatui::widgets::{List, ListState, Paragraph, Wrap};

use crate::app::plain::Lines;
use crate::app::ui::frame::key_line;
use crate::app::ui::{self, Features, Terminal, theme};
use crate::app::{child, plain, signals};
use crate::chapters;
use crate::sys::Reactor;

struct Item {
    key: char,
    /// The word after `socketlab`.
    command: &'static str,
    about: &'static str,
    /// It leaves a report on the normal screen, which the menu must not cover at once.
    prints: bool,
}

/// In the order of the chapters.
const CHAPTER_KEYS: &str = "1234567890dsm";

const TOOLS: [Item; 3] = [
    Item { key: 'c', command: "compare", about: "TCP beside UDP on a link that loses packets", prints: true },
    Item { key: 'l', command: "logs", about: "The last run, as a conversation between its two ends", prints: false },
    Item { key: 't', command: "tour", about: "Every chapter with bots, in about half a minute", prints: true },
];

pub fn run() -> anyhow::Result<()> {
    let chapters = chapters::ALL.iter().zip(CHAPTER_KEYS.chars());
    let chapters =
        chapters.map(|((info, _), key)| Item { key, command: info.binary, about: info.lesson, prints: false });
    let items: Vec<Item> = chapters.chain(TOOLS).collect();
    let mut state = ListState::default().with_selected(Some(0));
    let mut notice = String::new();
    while let Some(item) = choose(&items, &mut state, &notice)? {
        ui::wait_until_keys_are_free();
        let mut command = child::this_program(&[item.command])?;
        let output = child::run(command.stderr(Stdio::piped()))?;
        notice = String::from_utf8_lossy(&output.stderr).into_owned();
        if item.prints && output.status.success() {
            wait_for_enter()?;
        }
    }
    Ok(())
}

fn choose<'a>(items: &'a [Item], state: &mut ListState, notice: &str) -> io::Result<Option<&'a Item>> {
    let mut reactor = Reactor::new()?;
    let mut terminal = Terminal::open(Features::default(), reactor.waker.clone())?;
    while !signals::stop_requested() {
        terminal.draw(|frame| draw(frame, items, state, notice));
        reactor.wait(None)?;
        while let Some(event) = terminal.next_event() {
            let at = state.selected().unwrap_or(0);
            match event.as_key_press_event().map(|key| key.code) {
                Some(KeyCode::Esc | KeyCode::Char('q')) => return Ok(None),
                Some(KeyCode::Up) => state.select(Some((at + items.len() - 1) % items.len())),
                Some(KeyCode::Down) => state.select(Some((at + 1) % items.len())),
                Some(KeyCode::Enter) => return Ok(items.get(at)),
                Some(KeyCode::Char(key)) => {
                    if let Some(index) = items.iter().position(|item| item.key == key) {
                        state.select(Some(index));
                        return Ok(items.get(index));
                    }
                }
                _ => {}
            }
        }
    }
    Ok(None)
}

fn draw(frame: &mut Frame, items: &[Item], state: &mut ListState, notice: &str) {
    let heights =
        [Constraint::Length(3), Constraint::Max(items.len() as u16 + 1), Constraint::Fill(1), Constraint::Length(1)];
    let [heading, list, below, keys] = Layout::vertical(heights).areas(frame.area().inner(Margin::new(1, 1)));
    let title = [
        Line::styled("socketlab", theme::ACCENT),
        Line::raw("Game networking, from one socket to thousands of players"),
    ];
    frame.render_widget(Paragraph::new(title.to_vec()), heading);
    let rows = items.iter().map(|item| {
        let key = format!("{} ", item.key);
        let command = format!("{:<15}", item.command);
        Line::from_iter([Span::styled(key, theme::FAINT), Span::raw(command), Span::raw(item.about)])
    });
    frame.render_stateful_widget(List::new(rows).highlight_style(theme::SELECTED), list, state);
    frame.render_widget(Paragraph::new(notice).style(theme::ORANGE).wrap(Wrap { trim: false }), below);
    frame.render_widget(key_line("↑↓ choose  Enter start  q quit"), keys);
}

fn wait_for_enter() -> io::Result<()> {
    plain::say("\nPress Enter for the menu.");
    let mut reactor = Reactor::new()?;
    signals::wake_on_stop(reactor.waker.clone());
    let line = Lines::start(1, reactor.waker.clone());
    while line.take().is_none() && !signals::stop_requested() {
        reactor.wait(None)?;
    }
    Ok(())
}
