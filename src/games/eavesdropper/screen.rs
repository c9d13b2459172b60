//! Chapter 12's screen: the chat as you see it, and below it the same as Eve sees it.

use std::time::Duration;

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::eve::Attack;
use super::lines::TappedClient;
use super::wiretap::Sighting;
use crate::app::logging::tail;
use crate::app::ui::{Input, theme};
use crate::app::{LocalPlayer, Screen, ScreenStyle, View};
use crate::link::Direction;

pub struct EveScreen {
    is_secure: bool,
    /// Only `solo` can start again with security the other way.
    can_switch: bool,
    /// The checks that the log has named since Eve's latest attack, which soon scroll out of its panel.
    stopped_by: String,
}

impl Screen<TappedClient> for EveScreen {
    fn style(&self) -> ScreenStyle {
        ScreenStyle { text_field: true, frame_every: Some(Duration::from_millis(200)), ..ScreenStyle::default() }
    }

    fn keys(&self) -> String {
        format!("F1-F4 set Eve to work{}", if self.can_switch { "  Tab security" } else { "" })
    }

    fn input(&mut self, input: Input, you: &mut LocalPlayer<TappedClient>) {
        let Some(mut wiretap) = you.client.wiretap.as_ref().map(|wiretap| wiretap.lock().unwrap()) else { return };
        match input {
            Input::Press(KeyCode::F(1)) => wiretap.read(),
            Input::Press(KeyCode::F(2)) => wiretap.arm(Attack::Alter),
            Input::Press(KeyCode::F(3)) => wiretap.arm(Attack::Replay),
            Input::Press(KeyCode::F(4)) => wiretap.arm(Attack::Goodbye),
            Input::Press(KeyCode::Tab) if self.can_switch => {
                wiretap.wants_switch = true;
                you.net.leave();
            }
            _ => {}
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, view: &View<TappedClient>) {
        let TappedClient { chat, wiretap: Some(wiretap) } = view.you() else { return };
        let wiretap = wiretap.lock().unwrap();
        let heights = [
            Constraint::Fill(2),
            Constraint::Length(1),
            Constraint::Fill(3),
            Constraint::Length(2),
            Constraint::Length(1),
        ];
        let [talk, path, packets, note, menu] = Layout::vertical(heights).areas(area);
        for (entry, row) in chat.history.iter().rev().zip(talk.rows().rev()) {
            let style = entry.speaker.as_ref().map_or(theme::FAINT, |who| Style::new().fg(theme::player(who.id.0)));
            frame.render_widget(Line::styled(entry.to_string(), style), row);
        }
        frame.render_widget(self.path_line(area.width.into()), path);
        for (sighting, row) in wiretap.seen.iter().rev().zip(packets.rows().rev()) {
            frame.render_widget(bytes_line(sighting, row.width.into()), row);
        }
        self.read_log();
        let mut words = wiretap.note.clone();
        if wiretap.has_attacked && !wiretap.is_armed() {
            words += &self.stopped_by;
        }
        frame.render_widget(Paragraph::new(words).bold().wrap(Wrap { trim: true }), note);
        frame.render_widget(Line::styled("F1 /read    F2 /alter    F3 /replay    F4 /goodbye", theme::FAINT), menu);
    }
}

impl EveScreen {
    pub fn new(is_secure: bool, can_switch: bool) -> Self {
        Self { is_secure, can_switch, stopped_by: String::new() }
    }

    fn read_log(&mut self) {
        let entries = tail::all();
        let Some(attack) = entries.iter().rposition(|entry| entry.is("link", "eve")) else { return };
        let rejections = entries[attack..].iter().filter(|entry| entry.is("server", "rejected"));
        let checks = Vec::from_iter(rejections.filter_map(|entry| entry.value("check")));
        self.stopped_by =
            if checks.is_empty() { String::new() } else { format!(" [stopped by: {}]", checks.join(", ")) };
    }

    fn path_line(&self, width: usize) -> Line<'static> {
        let (rule, words, colour) =
            if self.is_secure { ('═', " sealed ", theme::GREEN) } else { ('─', " in the clear ", theme::ORANGE) };
        let half = String::from(rule).repeat(width.saturating_sub(16 + 2 * words.len()) / 4);
        let leg = Span::styled(format!("{half}{words}{half}"), colour);
        Line::from_iter(["you ".bold(), leg.clone(), Span::styled(" Eve ", theme::PROBLEM), leg, " server".bold()])
    }
}

/// The first bytes in hex, and as many of the last as fit as text. `!` marks one that Eve made or changed.
fn bytes_line(Sighting { direction, bytes, is_forged }: &Sighting, width: usize) -> Line<'static> {
    let (head, rest) = bytes.split_at(bytes.len().min(5));
    let arrow = if *direction == Direction::Up { '→' } else { '←' };
    let label = format!("{}{arrow}{:>4} B ", if *is_forged { '!' } else { ' ' }, bytes.len());
    let hex = format!("{:<15}", String::from_iter(head.iter().map(|byte| format!("{byte:02x} "))));
    let rest = &rest[rest.len().saturating_sub(width.saturating_sub(24))..];
    let text = rest.iter().map(|&byte| if (b' '..=b'~').contains(&byte) { char::from(byte) } else { '·' });
    let line = Line::from_iter([label.into(), Span::styled(hex, theme::FAINT), String::from_iter(text).into()]);
    if *is_forged { line.style(theme::PROBLEM) } else { line }
}
