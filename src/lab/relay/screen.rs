//! The relay on a terminal: a row for each client, the tail of the log, and the chapters' keys for the link.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Row, Table};

use super::Relay;
use crate::app::link_keys::LinkKeys;
use crate::app::logging::tail;
use crate::app::ui::frame::{draw_heading, draw_notice, key_line};
use crate::app::ui::network_panel::byte_count;
use crate::app::ui::{Features, Terminal, theme};
use crate::link::{ClientStats, WireStats};
use crate::sys::{Reactor, TransportKind, earliest};

const FRAME: Duration = Duration::from_millis(250);
const SAMPLE_EVERY: Duration = Duration::from_secs(1);
const REFUSAL_SHOWS_FOR: Duration = Duration::from_secs(10);

/// One client at the last sample, up and down.
#[derive(Clone, Copy, Default)]
struct Sample {
    ip_bytes: [u64; 2],
    /// In the time before it.
    bytes_a_second: [u64; 2],
}

struct Rates {
    sampled_at: Instant,
    samples: HashMap<(SocketAddr, TransportKind), Sample>,
}

impl Rates {
    fn sample(&mut self, clients: &[ClientStats], now: Instant) {
        let seconds = (now - self.sampled_at).as_secs_f64();
        let mut samples = HashMap::new();
        for client in clients {
            let before = self.last_sample(client);
            let grown = [0, 1].map(|way| client.ip_bytes[way].saturating_sub(before.ip_bytes[way]));
            let bytes_a_second = grown.map(|bytes| (bytes as f64 / seconds) as u64);
            samples.insert((client.address, client.protocol), Sample { ip_bytes: client.ip_bytes, bytes_a_second });
        }
        self.samples = samples;
        self.sampled_at = now;
    }

    fn last_sample(&self, client: &ClientStats) -> Sample {
        self.samples.get(&(client.address, client.protocol)).copied().unwrap_or_default()
    }

    fn of(&self, client: &ClientStats) -> [u64; 2] {
        self.last_sample(client).bytes_a_second
    }
}

struct Screen<'a> {
    relay: &'a Relay<'a>,
    keys: LinkKeys<'a>,
    clients: Vec<ClientStats>,
    stats: WireStats,
    rates: Rates,
    last_refusal_at: Instant,
}

pub fn show(relay: &Relay, reactor: &mut Reactor) -> io::Result<()> {
    let mut terminal = Terminal::open(Features::default(), reactor.waker.clone())?;
    let mut screen = Screen::new(relay, Instant::now());
    while !relay.is_over() {
        while let Some(event) = terminal.next_event() {
            match event.as_key_press_event().map(|key| key.code) {
                Some(KeyCode::Char('q') | KeyCode::Esc) => return Ok(()),
                Some(KeyCode::Char(key)) => screen.keys.press(key),
                _ => {}
            }
        }
        let now = Instant::now();
        screen.refresh(now);
        terminal.draw(|frame| screen.draw(frame, now));
        reactor.wait(earliest([relay.end, Some(now + FRAME)]))?;
    }
    Ok(())
}

impl<'a> Screen<'a> {
    fn new(relay: &'a Relay<'a>, now: Instant) -> Self {
        Self {
            relay,
            keys: LinkKeys::new(relay.wire),
            clients: Vec::new(),
            stats: WireStats::default(),
            rates: Rates { sampled_at: now, samples: HashMap::new() },
            last_refusal_at: now,
        }
    }

    fn refresh(&mut self, now: Instant) {
        self.clients = self.relay.wire.clients();
        if now >= self.rates.sampled_at + SAMPLE_EVERY {
            self.rates.sample(&self.clients, now);
        }
        // If they do not all fit, it is the silent ones that go.
        self.clients.sort_by_key(|client| self.rates.of(client) == [0; 2]);

        let stats = self.relay.wire.stats();
        if stats.refused > self.stats.refused {
            self.last_refusal_at = now;
        }
        self.stats = stats;
    }

    fn draw(&self, frame: &mut Frame, now: Instant) {
        let rows = Layout::vertical([Length(1), Fill(1), Length(1), Length(5), Length(1), Length(1)]);
        let [title, table, problem, log, link, hints] = rows.areas(frame.area());
        let place = format!("  TCP and UDP, from {} to {}", self.relay.listen, self.relay.to);
        frame.render_widget(Line::from_iter([Span::styled("relay", theme::ACCENT), place.into()]), title);

        let WireStats { packets, lost, refused, .. } = self.stats;
        let totals = format!("clients: {}; packets: {packets}, of which dropped: {lost}", self.clients.len());
        let table = draw_heading(frame, table, &totals);
        draw_clients(frame, table, self.relay, &self.clients, &self.rates);
        if refused > 0 {
            let is_recent = now < self.last_refusal_at + REFUSAL_SHOWS_FOR;
            let style = if is_recent { theme::PROBLEM } else { theme::FAINT };
            let text = format!("{} ({refused} so far)", self.relay.refusal());
            frame.render_widget(Line::styled(text, style), problem);
        }

        let log = draw_heading(frame, log, "log");
        frame.render_widget(Paragraph::new(tail::pane(log.height.into(), &[])).style(theme::FAINT), log);
        frame.render_widget(self.keys.line(), link);
        frame.render_widget(key_line("q quit"), hints);
        let note = Line::styled("up is towards the server; TCP's drops are modelled", theme::FAINT);
        frame.render_widget(note.right_aligned(), hints);
    }
}

fn draw_clients(frame: &mut Frame, area: Rect, relay: &Relay, clients: &[ClientStats], rates: &Rates) {
    if clients.is_empty() {
        return draw_notice(frame, area, &format!("Point your client at {}", relay.listen));
    }
    let row = |cells: [String; 7]| {
        let [client, figures @ ..] = cells.map(Line::raw);
        Row::new([client].into_iter().chain(figures.map(Line::right_aligned)))
    };
    let heading = row(["client", "", "up", "down", "drops up", "drops down", "queued"].map(String::from));
    let rows = clients.iter().take(area.height.into()).map(|client| {
        let [up, down] = rates.of(client).map(|rate| byte_count(rate) + "/s");
        let [lost_up, lost_down] = client.lost.map(|lost| lost.to_string());
        let queued = byte_count(client.queued_bytes as u64);
        row([client.address.to_string(), client.protocol.to_string(), up, down, lost_up, lost_down, queued])
    });
    let widths = [Fill(1), Length(3), Length(10), Length(10), Length(9), Length(11), Length(9)];
    frame.render_widget(Table::new(rows, widths).header(heading.style(theme::FAINT)), area);
}
