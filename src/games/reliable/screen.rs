//! The bench in slow motion: a row for each packet, the receiver's window, and the results of each setting.
//!
//! Sixty packets a second are too many to follow, so the picture is a replay. It falls behind, and now and then cuts
//! to the present. The results are always live.

use std::time::{Duration, Instant};

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::client::ReliableClient;
use super::picture::{RECEIVER_WIDTH, SENDER_WIDTH, ack_line, packet_line, rebuild_line, window_line};
use super::results::{describe, named};
use crate::app::ui::{Input, theme};
use crate::app::{LocalPlayer, Screen, ScreenStyle, View};
use crate::transport::udp::{Protection, Switches};

const SLOWER: u32 = 20;
const MOST_BEHIND: Duration = Duration::from_secs(20);
const SETTINGS_SHOWN: usize = 4;

#[derive(Default)]
pub struct ReliableScreen {
    replay: Option<Replay>,
    is_paused: bool,
}

#[derive(Clone, Copy)]
struct Replay {
    /// The moment on show, and when it was drawn.
    shown: Instant,
    drawn_at: Instant,
    switches: Switches,
}

impl Screen<ReliableClient> for ReliableScreen {
    fn style(&self) -> ScreenStyle {
        ScreenStyle { frame_every: Some(Duration::from_millis(50)), ..ScreenStyle::default() }
    }

    fn keys(&self) -> String {
        "1 resend  2 order  3 repeat  4 parity  Space pause  n now".to_owned()
    }

    fn input(&mut self, input: Input, you: &mut LocalPlayer<ReliableClient>) {
        match input {
            Input::Press(KeyCode::Char(key @ '1'..='4')) => {
                let mut switches = you.client.switches();
                let index = key as usize - '1' as usize;
                let (_, is_on) = &mut named(&mut switches)[index];
                **is_on = !**is_on;
                you.client.set_switches(switches);
            }
            Input::Press(KeyCode::Char(' ')) => self.is_paused = !self.is_paused,
            Input::Press(KeyCode::Char('n')) => *self = Self::default(),
            _ => {}
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, view: &View<ReliableClient>) {
        let client = view.you();
        let shown = self.advance(client, view.now);
        let heights = [
            Constraint::Length(2),
            Constraint::Fill(1),
            Constraint::Length(2 + u16::from(client.switches().parity)),
            Constraint::Length(5),
        ];
        let [top, packets, window, results] = Layout::vertical(heights).areas(area);
        let link_width = usize::from(area.width).saturating_sub(SENDER_WIDTH + RECEIVER_WIDTH).max(8);

        let pace = if self.is_paused { "paused".to_owned() } else { format!("{SLOWER} times slower") };
        let link = format!("{pace}, {:.0} s ago", (view.now - shown).as_secs_f32());
        let heading = format!("{:SENDER_WIDTH$}{link:^link_width$} the server", "you send");
        let mut draw = |lines: Vec<Line>, area: Rect| {
            for (line, row) in lines.into_iter().zip(area.rows()) {
                frame.render_widget(line, row);
            }
        };
        draw(vec![switch_line(client), Line::styled(heading, theme::FAINT)], top);
        let rows = client.history.sent_by(shown).take(packets.height.into());
        let mut rows: Vec<_> = rows.map(|packet| packet_line(packet, client, shown, link_width)).collect();
        rows.reverse();
        draw(rows, packets);
        draw(vec![ack_line(client, shown), window_line(client, shown), rebuild_line(client, shown)], window);
        draw(result_lines(client), results);
    }
}

impl ReliableScreen {
    /// Moves the replay on, and returns the moment to show.
    fn advance(&mut self, client: &ReliableClient, now: Instant) -> Instant {
        let is_on_record = |time| client.history.sent_by(time).next().is_some();
        let replay = self.replay.filter(|replay| replay.switches == client.switches() && is_on_record(replay.shown));
        let shown = match replay {
            Some(replay) if self.is_paused => replay.shown,
            Some(replay) if now - replay.shown < MOST_BEHIND => replay.shown + (now - replay.drawn_at) / SLOWER,
            _ => now,
        };
        self.replay = Some(Replay { shown, drawn_at: now, switches: client.switches() });
        shown
    }
}

fn switch_line(client: &ReliableClient) -> Line<'static> {
    let mut line = Line::default();
    for (name, is_on) in named(&mut client.switches()) {
        let (state, style) = if *is_on { ("ON ", theme::SELECTED) } else { ("off", theme::FAINT) };
        line.extend([Span::styled(format!(" {name} {state} "), style), " ".into()]);
    }
    let Some(sender) = client.sender() else { return line };
    line.push_span(match sender.stats().loss.unwrap_or_default() * 100.0 {
        0.0 => Span::styled(" no loss yet: press Ctrl-L", theme::ACCENT),
        loss => match sender.protection() {
            Protection { repeats: 0, .. } => format!(" loss {loss:.1}%").into(),
            Protection { repeats, sums: 0, .. } => format!(" loss {loss:.1}%, so repeats: {repeats}").into(),
            Protection { sums, .. } => format!(" loss {loss:.1}%, so sums: {sums}").into(),
        },
    });
    line
}

fn result_lines(client: &ReliableClient) -> Vec<Line<'static>> {
    let heading = "switches on           messages    lost  out of order     p50     p99  bytes each";
    let figures = client.results.figures();
    let present = describe(client.switches());
    let rows = figures[figures.len().saturating_sub(SETTINGS_SHOWN)..].iter().map(|row| {
        let text = format!(
            "{:22}{:8}{:7.1}%{:13.1}%{:5.0} ms{:5.0} ms{:12}",
            row.switches,
            row.messages,
            row.lost_percent,
            row.out_of_order_percent,
            row.p50_ms,
            row.p99_ms,
            row.bytes_per_message
        );
        Line::styled(text, if row.switches == present { theme::ACCENT } else { Style::new() })
    });
    [Line::styled(heading, theme::FAINT)].into_iter().chain(rows).collect()
}
