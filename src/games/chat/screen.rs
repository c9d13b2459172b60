//! The chat screen: speech balloons, yours on the right, and the member list.

use std::time::Duration;

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::client::{ChatClient, Entry};
use super::insides::{LatestFrames, MEMBERS_WIDTH, SharedQueues, draw_members};
use crate::app::ui::{Input, theme};
use crate::app::{LocalPlayer, Screen, ScreenStyle, View};

/// A balloon's border and the space inside it, on both sides together.
const BALLOON_EDGES: usize = 4;
/// A smaller window leaves out the member list, or the frames.
const WIDTH_FOR_MEMBERS: u16 = 60;
const HEIGHT_FOR_FRAMES: u16 = 10;

#[derive(Default)]
pub struct ChatScreen {
    /// `None` unless scrolled back. Holding on to an entry keeps the view still while new ones arrive.
    anchor: Option<Anchor>,
    /// Lines to scroll back by at the next draw, which knows how the text wraps.
    scroll_by: isize,
    page: isize,
    frames: LatestFrames,
    queues: Option<SharedQueues>,
}

#[derive(Clone, Copy, PartialEq)]
struct Anchor {
    /// The number of the entry at the bottom.
    bottom: u64,
    /// How many of its lines are hidden below.
    hidden: usize,
}

impl Screen<ChatClient> for ChatScreen {
    fn style(&self) -> ScreenStyle {
        let has_gauge = self.queues.as_ref().is_some_and(|queues| queues.lock().unwrap().sleeper.is_some());
        let frame_every = has_gauge.then_some(Duration::from_millis(100));
        ScreenStyle { text_field: true, frame_every, ..ScreenStyle::default() }
    }

    fn keys(&self) -> String {
        if self.queues.is_some() {
            "Enter send  Tab slow reader  ↑↓ scroll"
        } else {
            "Enter send  ↑↓/PgUp/PgDn scroll"
        }
        .to_owned()
    }

    fn input(&mut self, input: Input, _: &mut LocalPlayer<ChatClient>) {
        if input == Input::Press(KeyCode::Tab)
            && let Some(queues) = &self.queues
        {
            let mut queues = queues.lock().unwrap();
            queues.is_asleep = !queues.is_asleep;
            queues.server.wake();
        }
        self.scroll_by += match input {
            Input::Press(KeyCode::Up) => 1,
            Input::Press(KeyCode::Down) => -1,
            Input::Press(KeyCode::PageUp) => self.page,
            Input::Press(KeyCode::PageDown) => -self.page,
            _ => 0,
        };
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, view: &View<ChatClient>) {
        let list_width = if area.width >= WIDTH_FOR_MEMBERS { MEMBERS_WIDTH } else { 0 };
        let frames_height = if area.height >= HEIGHT_FOR_FRAMES { 2 } else { 0 };
        let [room, frames] = Layout::vertical([Constraint::Fill(1), Constraint::Length(frames_height)]).areas(area);
        let [talk, list] = Layout::horizontal([Constraint::Fill(1), Constraint::Length(list_width)]).areas(room);
        self.draw_talk(frame, talk, view.you());
        let queues = self.queues.as_ref().map(|queues| queues.lock().unwrap());
        draw_members(frame, list, view.you(), queues.as_deref());
        self.frames.draw(frame, frames, view.players[0].net.transport());
    }
}

impl ChatScreen {
    pub fn new(queues: Option<SharedQueues>) -> Self {
        Self { queues, ..Self::default() }
    }

    /// Lays out only the entries in view, so a long history costs nothing.
    fn draw_talk(&mut self, frame: &mut Frame, area: Rect, client: &ChatClient) {
        let height = usize::from(area.height);
        let oldest = client.entries - client.history.len() as u64 + 1;
        if client.history.is_empty() {
            return;
        }
        let lines_of = |number: u64| {
            let entry = &client.history[(number - oldest) as usize];
            entry_lines(entry, entry.speaker.as_ref().is_some_and(|who| who.id == client.you), area.width.into())
        };
        let newest = Anchor { bottom: client.entries, hidden: 0 };
        let anchor = self.anchor.unwrap_or(newest);
        let mut bottom = anchor.bottom.max(oldest);
        let mut hidden = anchor.hidden as isize + self.scroll_by;
        self.scroll_by = 0;
        while bottom > oldest && hidden >= lines_of(bottom).len() as isize {
            hidden -= lines_of(bottom).len() as isize;
            bottom -= 1;
        }
        // There is nothing above the oldest entry, so scrolling stops when that is at the top.
        let above: isize = (oldest..=bottom).rev().take(height + 1).map(|number| lines_of(number).len() as isize).sum();
        hidden = hidden.min(above - height as isize);
        while bottom < client.entries && hidden < 0 {
            bottom += 1;
            hidden += lines_of(bottom).len() as isize;
        }
        let hidden = hidden.max(0) as usize;
        let anchor = Anchor { bottom, hidden };
        self.anchor = if anchor == newest { None } else { Some(anchor) };
        self.page = (height as isize - 2).max(1);

        let upwards = (oldest..=bottom).rev().flat_map(|number| lines_of(number).into_iter().rev());
        for (line, row) in upwards.skip(hidden).zip(area.rows().rev()) {
            frame.render_widget(line, row);
        }
        if self.anchor.is_some()
            && let Some(last_row) = area.rows().next_back()
        {
            frame.render_widget(
                Line::styled(" ↓ more below ", theme::SELECTED).centered(),
                last_row.centered_horizontally(Constraint::Max(14)),
            );
        }
    }
}

fn entry_lines(entry: &Entry, is_yours: bool, width: usize) -> Vec<Line<'static>> {
    let Some(speaker) = &entry.speaker else {
        let notice = wrap(&format!("{} {}", entry.stamp(), entry.text), width);
        return notice.into_iter().map(|line| Line::styled(line, theme::FAINT).centered()).collect();
    };
    let heading = format!(" {} {} ", speaker.name, entry.stamp());
    let text = wrap(&entry.text, (width * 4 / 5).saturating_sub(BALLOON_EDGES));
    let inner = text.iter().map(|line| line.width()).fold(heading.width(), usize::max);
    let colour = Style::new().fg(if is_yours { theme::BLUE } else { theme::player(speaker.id.0) });
    let edge = |text: String| Span::styled(text, colour);
    let mut lines = vec![Line::from(edge(format!("╭─{heading}{}─╮", "─".repeat(inner - heading.width()))))];
    lines.extend(text.into_iter().map(|line| {
        let closing = format!("{} │", " ".repeat(inner - line.width()));
        Line::from_iter([edge("│ ".to_owned()), Span::raw(line), edge(closing)])
    }));
    let (left, right) = if is_yours { ('╰', '┘') } else { ('└', '╯') };
    lines.push(Line::from(edge(format!("{left}{}{right}", "─".repeat(inner + 2)))));
    lines.into_iter().map(|line| if is_yours { line.right_aligned() } else { line }).collect()
}

/// Wraps by columns, between words where it can, and never inside a character that is made of several.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    let mut used = 0;
    let words = text.split_word_bounds();
    for piece in words.flat_map(|word| if word.width() > width { word.graphemes(true).collect() } else { vec![word] }) {
        if used > 0 && used + piece.width() > width {
            if piece.trim().is_empty() {
                continue;
            }
            lines.push(String::new());
            used = 0;
        }
        used += piece.width();
        lines.last_mut().expect("there is always a line").push_str(piece);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_wrap_by_columns_and_a_family_stays_together() {
        assert_eq!(wrap("日本語のテキスト", 6), ["日本語", "のテキ", "スト"]);
        assert_eq!(wrap("안녕 하세요", 7), ["안녕 ", "하세요"]);
        assert_eq!(wrap("👨‍👩‍👧👨‍👩‍👧👨‍👩‍👧", 4), ["👨‍👩‍👧👨‍👩‍👧", "👨‍👩‍👧"]);
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn wrapping_fits_the_width_and_loses_only_spaces(text in "[a-c 日テ한👋.]{0,60}", width in 2..20usize) {
            let lines = wrap(&text, width);
            assert!(lines.iter().all(|line| line.width() <= width));
            assert_eq!(lines.concat().replace(' ', ""), text.replace(' ', ""));
        }
    }
}
