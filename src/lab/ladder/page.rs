//! Ladders side by side at a given width, printed whole into a pipe or paged on a terminal.

use std::io;

use crossterm::event::{Event, KeyCode, KeyEventKind};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::style::Style;
use ratatui::text::{Line, Span, Text};
use unicode_width::UnicodeWidthStr;

use super::diagram::{Diagram, Piece, Pieces};
use super::rung::Tone;
use crate::app::ui::frame::key_line;
use crate::app::ui::{Features, Terminal, theme};
use crate::app::{plain, signals};
use crate::sys::Reactor;

const GUTTER: usize = 3;
const ROWS_BEFORE_A_MOMENT: usize = 1;
/// The last row may be cut, and the next page's first is under the rails' names.
const PAGE_OVERLAP: usize = 2;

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
        let plain = |text: String| vec![vec![Piece::plain(text)]];
        let mut lines: Vec<Pieces> = vec![Vec::new()];
        for (column, (diagram, heading)) in self.diagrams.iter().zip(&self.headings).enumerate() {
            let part = match number.checked_sub(self.rails_at) {
                None => plain(heading.get(number).cloned().unwrap_or_default()),
                Some(0) => plain(diagram.rails(self.width)),
                Some(below) => diagram.row(below - 1, self.width),
            };
            lines.resize(lines.len().max(part.len()), Vec::new());
            for (line, pieces) in lines.iter_mut().zip(part) {
                let used: usize = line.iter().map(|piece| piece.text.width()).sum();
                let starts_at = column * (self.width + GUTTER);
                let padding = " ".repeat(starts_at.saturating_sub(used));
                line.push(Piece::plain(padding));
                line.extend(pieces);
            }
        }
        lines
    }

    /// The top row at which the last one is just in view.
    fn last_top(&self, height: usize) -> usize {
        let mut lines = 0;
        let mut top = self.row_count() - 1;
        for number in (0..self.row_count()).rev() {
            lines += self.row(number).len();
            if lines > height {
                break;
            }
            top = number;
        }
        top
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
    line.into_iter().map(|piece| piece.text).collect()
}

pub fn browse(diagrams: &[Diagram<'_>]) -> io::Result<()> {
    let mut reactor = Reactor::new()?;
    let mut terminal = Terminal::open(Features::default(), reactor.waker.clone())?;
    let mut pager = Pager::new(diagrams);
    while !signals::stop_requested() {
        terminal.draw(|frame| pager.draw(frame));
        reactor.wait(None)?;
        while let Some(event) = terminal.next_event() {
            let Event::Key(key) = event else { continue };
            match key.code {
                _ if key.kind == KeyEventKind::Release => {}
                KeyCode::Char('q') | KeyCode::Esc => return Ok(()),
                code => pager.press(code),
            }
        }
    }
    Ok(())
}

/// Where a reader on a terminal has got to.
struct Pager<'a> {
    diagrams: &'a [Diagram<'a>],
    /// The first row on the screen. Drawing pulls it back into range.
    top: usize,
    /// The rows of the worst moments, and which of them was last jumped to.
    moments: Vec<usize>,
    moment: Option<usize>,
    /// How far a page scrolls, and the rails' row, as they were last drawn.
    page_step: usize,
    rails_at: usize,
}

impl<'a> Pager<'a> {
    fn new(diagrams: &'a [Diagram<'a>]) -> Self {
        let mut moments: Vec<usize> = diagrams.iter().flat_map(|diagram| &diagram.moments).copied().collect();
        moments.sort_unstable();
        Self { diagrams, top: 0, moments, moment: None, page_step: 1, rails_at: 0 }
    }

    fn press(&mut self, key: KeyCode) {
        match key {
            KeyCode::Down | KeyCode::Enter | KeyCode::Char('j') => self.top = self.top.saturating_add(1),
            KeyCode::Up | KeyCode::Char('k') => self.top = self.top.saturating_sub(1),
            KeyCode::PageDown | KeyCode::Char(' ') => self.top = self.top.saturating_add(self.page_step),
            KeyCode::PageUp | KeyCode::Char('b') => self.top = self.top.saturating_sub(self.page_step),
            KeyCode::Home | KeyCode::Char('g') => self.top = 0,
            KeyCode::End | KeyCode::Char('G') => self.top = usize::MAX,
            KeyCode::Char('n') if !self.moments.is_empty() => {
                let next = self.moment.map_or(0, |moment| moment + 1);
                self.jump_to(next % self.moments.len());
            }
            KeyCode::Char('N') if !self.moments.is_empty() => {
                let previous = self.moment.and_then(|moment| moment.checked_sub(1));
                self.jump_to(previous.unwrap_or(self.moments.len() - 1));
            }
            _ => {}
        }
    }

    fn jump_to(&mut self, moment: usize) {
        self.moment = Some(moment);
        self.top = self.rails_at + self.moments[moment].saturating_sub(ROWS_BEFORE_A_MOMENT);
    }

    fn draw(&mut self, frame: &mut Frame) {
        let [body, keys] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(frame.area());
        let page = Page::new(self.diagrams, body.width.into());
        let height = usize::from(body.height);
        self.top = self.top.min(page.last_top(height));
        let marked = self.moment.map(|moment| page.rails_at + 1 + self.moments[moment]);
        let mut lines = Vec::new();
        let mut end = self.top;
        while end < page.row_count() && lines.len() < height {
            // The rails' names stay on the first line once they have scrolled up to it.
            let number = if end == self.top { page.rails_at.min(end) } else { end };
            for pieces in page.row(number) {
                let line = Line::from_iter(pieces.into_iter().map(span_of));
                lines.push(if marked == Some(number) { line.style(theme::SELECTED) } else { line });
            }
            end += 1;
        }
        frame.render_widget(Text::from(lines), body);
        let position = Line::styled(format!("{end} of {}", page.row_count()), theme::FAINT);
        frame.render_widget(position.right_aligned(), keys);
        frame.render_widget(key_line("↑↓ scroll  space/b page  g/G ends  n/N worst moments  q quit"), keys);
        self.page_step = (end - self.top).saturating_sub(PAGE_OVERLAP).max(1);
        self.rails_at = page.rails_at;
    }
}

fn span_of(piece: Piece) -> Span<'static> {
    let style = match piece.tone {
        Tone::Plain => Style::new(),
        Tone::Faint => theme::FAINT,
        Tone::Loss => theme::PROBLEM,
    };
    Span::styled(piece.text, style)
}
