//! The frame around every game: a title, the network panel, the tail of the log and a line of keys.
//!
//! At 80x24 the game gets 80x16. A smaller window drops the panels first.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Clear, Padding, Paragraph, Wrap};
use textwrap::{WordSeparator, WordSplitter};

use super::network_panel::{self, NetworkPanel};
use super::theme;
use crate::app::logging::tail;

/// A heading, the network panel's rows, and a line about the link.
const PANEL_HEIGHT: u16 = network_panel::ROWS + 2;
/// The least window that has the panels.
const ROOMY: Size = Size::new(80, 24);
/// A pane of the log that is narrower than this leaves some keys out.
const WIDE_LOG: u16 = 80;

/// What the frame shows.
pub struct Surround<'a> {
    pub title: &'a str,
    /// Role, address, transport and wire.
    pub place: &'a str,
    pub network: &'a NetworkPanel,
    /// The link as it is set now, if there is a wire.
    pub link: Option<Line<'a>>,
    pub keys: &'a str,
}

impl Surround<'_> {
    /// Draws the frame, and returns the area left for the game.
    pub fn draw(self, frame: &mut Frame) -> Rect {
        let roomy = frame.area().width >= ROOMY.width && frame.area().height >= ROOMY.height;
        let panel_height = if roomy { PANEL_HEIGHT } else { 0 };
        let heights = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(panel_height)];
        let [body, keys] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(frame.area());
        let [title, game, panels] = Layout::vertical(heights).areas(body);
        let heading = [Span::styled(self.title, theme::ACCENT), "  ".into(), self.place.into()];
        frame.render_widget(Line::from_iter(heading), title);
        frame.render_widget(key_line(self.keys), keys);

        let [panels, link] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(panels);
        let widths = [Constraint::Length(network_panel::WIDTH), Constraint::Fill(1)];
        let [network, log] = Layout::horizontal(widths).spacing(1).areas(panels);
        let network = draw_heading(frame, network, "network");
        self.network.draw(frame, network);
        let log = draw_heading(frame, log, "log");
        let left_out: &[&str] = if log.width < WIDE_LOG { &["conn", "n", "byte", "offset", "len"] } else { &[] };
        frame.render_widget(Paragraph::new(tail::pane(log.height.into(), left_out)).style(theme::FAINT), log);
        let no_link = || Line::styled("no link: --link mobile puts this run behind a bad network", theme::FAINT);
        frame.render_widget(self.link.unwrap_or_else(no_link), link);
        game
    }
}

/// Draws a rule with a title in it, and returns the area below.
pub fn draw_heading(frame: &mut Frame, area: Rect, title: &str) -> Rect {
    let block = Block::new().borders(Borders::TOP).border_style(theme::FAINT).title(format!("─ {title} "));
    frame.render_widget(&block, area);
    block.inner(area)
}

/// Hints are two spaces apart, and each starts with its key: `"r rematch  m mute"`.
pub fn key_line(hints: &str) -> Line<'_> {
    let hints = hints.split("  ").filter_map(|hint| hint.split_once(' '));
    hints.flat_map(|(key, does)| [key.bold(), Span::styled(format!(" {does}  "), theme::FAINT)]).collect()
}

/// Covers `area` with the chapter's help, from line `scroll` on. Returns how far it can be scrolled.
pub fn draw_help(frame: &mut Frame, area: Rect, text: &str, scroll: usize) -> usize {
    let block = Block::bordered().border_style(theme::ACCENT).padding(Padding::horizontal(1));
    let inner = block.inner(area);
    // A code is not broken at its dashes, so that it can be copied.
    let options = textwrap::Options::new(usize::from(inner.width).max(1))
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    let lines = textwrap::wrap(text, options);
    let most = lines.len().saturating_sub(inner.height.into());
    let hint = if most > 0 { " ↑↓ scroll, any other key closes " } else { " any key closes " };
    let shown: Vec<Line> = lines.into_iter().skip(scroll.min(most)).map(Line::raw).collect();
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(shown).block(block.title(" What to watch for ").title_bottom(hint)), area);
    most
}

/// A few words in the middle of an otherwise empty area.
pub fn draw_notice(frame: &mut Frame, area: Rect, text: &str) {
    let middle = Rect { y: area.y + area.height / 3, height: area.height - area.height / 3, ..area };
    frame.render_widget(Paragraph::new(text).centered().wrap(Wrap { trim: true }), middle);
}
