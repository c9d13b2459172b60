//! Ladders side by side at a given width, printed whole into a pipe or paged on a terminal.

use std::io;

use crossterm::event::{Event, KeyCode, KeyEventKind};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::style::Style;
use ratatui::text::{Line, Span, Text};
use unicode_width::UnicodeWidthStr;

use super::diagram::{Diagram, Pieces};
use super::rung::Tone;
use crate::app::ui::frame::key_line;
use crate::app::ui::{Features, Terminal, theme};
use crate::app::{plain, signals};
use crate::sys::Reactor;

const GUTTER: usize = 3;
const ROWS_BEFORE_A_MOMENT: usize = 1;

struct Page<'a> {
    diagrams: &'a [Diagram<'a>],
    /// The width of each.
    width: usize,
    headings: Vec<Vec<String>>,
    /// The line that names the rails. The headings are above it, and the rungs below.
    rails_at: usize,
}

impl<'a> Page<'a> {
    fn new(diagrams: &'a [Diagram<'a>], total_width: usize) -> Self {
        let width = ((total_width + GUTTER) / diagrams.len()).saturating_sub(GUTTER);
        let headings: Vec<_> = diagrams.iter().map(|diagram| diagram.heading(width)).collect();
        let rails_at = headings.iter().map(Vec::len).max().unwrap_or(0) + 1;
        Self { diagrams, width, headings, rails_at }
    }

    /// A row is a line of the heading, or an event, which may take several lines.
    fn row_count(&self) -> usize {
        self.rails_at + 1 + self.diagrams.iter().map(Diagram::row_count).max().unwrap_or(0)
    }

    /// Each diagram's part is padded so that the next starts in its place.
    fn row(&self, number: usize) -> Vec<Pieces> {
        let plain = |text: String| vec![vec![(text, Tone::Plain)]];
        let mut lines: Vec<Pieces> = vec![Vec::new()];
        for (column, (diagram, heading)) in self.diagrams.iter().zip(&self.headings).enumerate() {
            let part = match number.checked_sub(self.rails_at) {
                None => plain(heading.get(number).cloned().unwrap_or_default()),
                Some(0) => plain(diagram.rails(self.width)),
                Some(below) => diagram.row(below - 1, self.width),
            };
            lines.resize(lines.len().max(part.len()), Vec::new());
            for (line, pieces) in lines.iter_mut().zip(part) {
                let used: usize = line.iter().map(|(text, _)| text.width()).sum();
                line.push((" ".repeat((column * (self.width + GUTTER)).saturating_sub(used)), Tone::Plain));
                line.extend(pieces);
            }
        }
        lines
    }

    /// The top row at which the last one is just in view.
    fn last_top(&self, height: usize) -> usize {
        let mut lines = 0;
        let fits = |&number: &usize| {
            lines += self.row(number).len();
            lines <= height
        };
        (0..self.row_count()).rev().take_while(fits).last().unwrap_or(self.row_count() - 1)
    }
}

pub fn print(diagrams: &[Diagram<'_>], width: usize) {
    let page = Page::new(diagrams, width);
    let lines = (0..page.row_count()).flat_map(|number| page.row(number));
    for line in lines.take_while(|_| !signals::stop_requested()) {
        plain::say(text_of(line).trim_end());
    }
}

pub fn text_of(line: Pieces) -> String {
    line.into_iter().map(|(text, _)| text).collect()
}

pub fn browse(diagrams: &[Diagram<'_>]) -> io::Result<()> {
    let mut reactor = Reactor::new()?;
    let mut terminal = Terminal::open(Features::default(), reactor.waker.clone())?;
    let mut moments = Vec::from_iter(diagrams.iter().flat_map(|diagram| diagram.moments.iter().copied()));
    moments.sort_unstable();
    // `moment` is the one that was last jumped to.
    let (mut top, mut height, mut rails_at, mut moment) = (0usize, 1, 0, None::<usize>);
    while !signals::stop_requested() {
        let marked = moment.map(|moment| moments[moment]);
        terminal.draw(|frame| (height, rails_at) = draw(frame, diagrams, &mut top, marked));
        reactor.wait(None)?;
        while let Some(event) = terminal.next_event() {
            let Event::Key(key) = event else { continue };
            top = match key.code {
                _ if key.kind == KeyEventKind::Release => top,
                KeyCode::Char('q') | KeyCode::Esc => return Ok(()),
                KeyCode::Down | KeyCode::Enter | KeyCode::Char('j') => top.saturating_add(1),
                KeyCode::Up | KeyCode::Char('k') => top.saturating_sub(1),
                KeyCode::PageDown | KeyCode::Char(' ') => top.saturating_add(height),
                KeyCode::PageUp | KeyCode::Char('b') => top.saturating_sub(height),
                KeyCode::Home | KeyCode::Char('g') => 0,
                KeyCode::End | KeyCode::Char('G') => usize::MAX,
                KeyCode::Char(key @ ('n' | 'N')) if !moments.is_empty() => {
                    let (step, last) = (if key == 'n' { 1 } else { moments.len() - 1 }, moments.len() - 1);
                    let next = moment.map_or(if key == 'n' { 0 } else { last }, |at| (at + step) % moments.len());
                    moment = Some(next);
                    rails_at + moments[next].saturating_sub(ROWS_BEFORE_A_MOMENT)
                }
                _ => top,
            };
        }
    }
    Ok(())
}

/// Draws from row `top` on, after pulling it back into range. Returns how far a page scrolls, and the rails' row.
fn draw(frame: &mut Frame, diagrams: &[Diagram<'_>], top: &mut usize, marked: Option<usize>) -> (usize, usize) {
    let [body, keys] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(frame.area());
    let (page, height) = (Page::new(diagrams, body.width.into()), usize::from(body.height));
    *top = page.last_top(height).min(*top);
    let style = |tone| match tone {
        Tone::Plain => Style::new(),
        Tone::Faint => theme::FAINT,
        Tone::Loss => theme::PROBLEM,
    };
    let (mut lines, mut end) = (Vec::new(), *top);
    while end < page.row_count() && lines.len() < height {
        // The rails' names stay on the first line once they have scrolled up to it.
        let number = if end == *top { page.rails_at.min(end) } else { end };
        let is_marked = marked.is_some_and(|row| number == page.rails_at + 1 + row);
        lines.extend(page.row(number).into_iter().map(|pieces| {
            let line = Line::from_iter(pieces.into_iter().map(|(text, tone)| Span::styled(text, style(tone))));
            if is_marked { line.style(theme::SELECTED) } else { line }
        }));
        end += 1;
    }
    frame.render_widget(Text::from(lines), body);
    frame.render_widget(Line::styled(format!("{end} of {}", page.row_count()), theme::FAINT).right_aligned(), keys);
    frame.render_widget(key_line("↑↓ scroll  space/b page  g/G ends  n/N worst moments  q quit"), keys);
    // The last row may be cut, and the next page's first is under the rails' names.
    ((end - *top).saturating_sub(2).max(1), page.rails_at)
}
