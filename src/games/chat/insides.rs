//! What the chat screen shows of the transport: your latest frame each way, and the server's queue for each member.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Padding, Paragraph};
use unicode_width::UnicodeWidthStr;

use super::client::ChatClient;
use crate::app::logging::{Entry, tail};
use crate::app::ui::theme;
use crate::multiplayer::{PlayerId, TransportKind, Waker};
use crate::transport::Config;

pub const MEMBERS_WIDTH: u16 = 27;
/// What is left of that inside the border.
const INNER_WIDTH: usize = MEMBERS_WIDTH as usize - 2;

/// Straight from a server in the same process. No real client could know it.
#[derive(Default)]
pub struct Queues {
    /// The bytes that wait for each member.
    pub waiting: BTreeMap<PlayerId, usize>,
    pub sleeper: Option<SleeperGauge>,
    /// The screen sets this, and then wakes the server.
    pub is_asleep: bool,
    pub server: Waker,
}

/// The member who can stop reading.
#[derive(Clone, Copy)]
pub struct SleeperGauge {
    pub id: PlayerId,
    /// The bytes that have left its queue and that it has not read.
    pub in_kernel: u64,
}

pub type SharedQueues = Arc<Mutex<Queues>>;

/// The log has each message's true length and its start, whoever wrote the other end.
#[derive(Default)]
pub struct LatestFrames([Option<(u32, String)>; 2]);

impl LatestFrames {
    pub fn draw(&mut self, frame: &mut Frame, area: Rect, transport: TransportKind) {
        let entries = tail::all();
        let ways = [("send", "sent"), ("receive", " got")];
        for (((what, label), latest), row) in ways.into_iter().zip(&mut self.0).zip(area.rows()) {
            if let Some(entry) = entries.iter().rfind(|entry| entry.is("client", what)) {
                *latest = length_and_text(entry);
            }
            let Some((length, text)) = latest else { continue };
            let prefix = match transport {
                TransportKind::Tcp => length.to_be_bytes().map(|byte| format!("{byte:02x}")).join(" "),
                TransportKind::Udp => "no frame".to_owned(),
            };
            let spans = [
                Span::styled(format!("{label} "), theme::FAINT),
                Span::styled(prefix, theme::SELECTED),
                Span::styled(format!(" {length:>4} B "), theme::FAINT),
                Span::raw(text.as_str()),
                Span::styled(if text.len() < *length as usize { "…" } else { "" }, theme::FAINT),
            ];
            frame.render_widget(Line::from_iter(spans), row);
        }
    }
}

fn length_and_text(entry: &Entry) -> Option<(u32, String)> {
    let length = entry.value("len")?.parse().ok()?;
    Some((length, entry.data()?))
}

pub fn draw_members(frame: &mut Frame, area: Rect, client: &ChatClient, queues: Option<&Queues>) {
    let heading = Span::styled(format!("{} in the room", client.members.len()), theme::FAINT);
    let mut lines = vec![spread(heading, queues.map_or("", |_| "queue").to_owned())];
    for (&id, name) in client.members.iter().take(area.height.into()) {
        let style = if id == client.you { theme::ACCENT } else { Style::new().fg(theme::player(id.0)) };
        let waiting = queues.and_then(|queues| queues.waiting.get(&id));
        lines.push(spread(
            Span::styled(name.as_str(), style),
            waiting.map_or(String::new(), |&bytes| size(bytes as u64)),
        ));
    }
    if let Some(gauge) = queues.and_then(sleepers_gauge) {
        lines.resize(usize::from(area.height).saturating_sub(gauge.len()), Line::default());
        lines.extend(gauge);
    }
    let block = Block::new().borders(Borders::LEFT).border_style(theme::FAINT).padding(Padding::left(1));
    frame.render_widget(Paragraph::new(lines).block(block), area);
}

fn sleepers_gauge(queues: &Queues) -> Option<[Line<'static>; 4]> {
    let SleeperGauge { id, in_kernel } = queues.sleeper?;
    let waiting = *queues.waiting.get(&id)?;
    let cap = Config::default().max_queued_bytes;
    let filled = (waiting * INNER_WIDTH).div_ceil(cap);
    Some([
        match queues.is_asleep {
            true => Line::styled("sleepy is not reading", theme::PROBLEM),
            false => Line::raw("sleepy is reading"),
        },
        spread(Span::styled("kernel buffers", theme::FAINT), size(in_kernel)),
        spread(Span::styled(format!("queue, of {} MiB", cap >> 20), theme::FAINT), size(waiting as u64)),
        Line::from_iter([Span::raw("█".repeat(filled)), Span::styled("░".repeat(INNER_WIDTH - filled), theme::FAINT)]),
    ])
}

fn spread(left: Span<'_>, right: String) -> Line<'_> {
    let gap = " ".repeat(INNER_WIDTH.saturating_sub(left.width() + right.width()).max(1));
    Line::from_iter([left, Span::styled(gap + &right, theme::FAINT)])
}

fn size(bytes: u64) -> String {
    if bytes < 1024 { format!("{bytes} B") } else { format!("{} KiB", bytes >> 10) }
}
