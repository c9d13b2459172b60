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
use crate::link::ClientStats;
use crate::sys::{Reactor, TransportKind, earliest};

const FRAME: Duration = Duration::from_millis(250);
const SAMPLE_EVERY: Duration = Duration::from_secs(1);
const REFUSAL_SHOWS_FOR: Duration = Duration::from_secs(10);

/// Each client's totals at the last sample, and its bytes a second in the time before that.
struct Rates {
    sampled_at: Instant,
    clients: HashMap<(SocketAddr, TransportKind), ([u64; 2], [u64; 2])>,
}

impl Rates {
    fn sample(&mut self, clients: &[ClientStats], now: Instant) {
        let seconds = (now - std::mem::replace(&mut self.sampled_at, now)).as_secs_f64();
        let sampled = clients.iter().map(|&ClientStats { address, protocol, ip_bytes, .. }| {
            let (before, _) = self.clients.get(&(address, protocol)).copied().unwrap_or_default();
            let rates = [0, 1].map(|way| (ip_bytes[way].saturating_sub(before[way]) as f64 / seconds) as u64);
            ((address, protocol), (ip_bytes, rates))
        });
        self.clients = sampled.collect();
    }

    fn of(&self, client: &ClientStats) -> [u64; 2] {
        self.clients.get(&(client.address, client.protocol)).map_or([0; 2], |&(_, rates)| rates)
    }
}

pub fn show(relay: &Relay, reactor: &mut Reactor) -> io::Result<()> {
    let mut terminal = Terminal::open(Features::default(), reactor.waker.clone())?;
    let (mut keys, mut rates) =
        (LinkKeys::new(relay.wire), Rates { sampled_at: Instant::now(), clients: HashMap::new() });
    // How many clients have been refused, and when the last was.
    let mut refused = (0, Instant::now());
    while !relay.is_over() {
        while let Some(event) = terminal.next_event() {
            match event.as_key_press_event().map(|key| key.code) {
                Some(KeyCode::Char('q') | KeyCode::Esc) => return Ok(()),
                Some(KeyCode::Char(key)) => keys.press(key),
                _ => {}
            }
        }
        let (mut clients, stats, now) = (relay.wire.clients(), relay.wire.stats(), Instant::now());
        if now >= rates.sampled_at + SAMPLE_EVERY {
            rates.sample(&clients, now);
        }
        if stats.refused > refused.0 {
            refused = (stats.refused, now);
        }
        // If they do not all fit, it is the silent ones that go.
        clients.sort_by_key(|client| rates.of(client) == [0; 2]);
        terminal.draw(|frame| {
            let rows = Layout::vertical([Length(1), Fill(1), Length(1), Length(5), Length(1), Length(1)]);
            let [title, table, problem, log, link, hints] = rows.areas(frame.area());
            let place = format!("  TCP and UDP, from {} to {}", relay.listen, relay.to);
            frame.render_widget(Line::from_iter([Span::styled("relay", theme::ACCENT), place.into()]), title);
            let totals =
                format!("clients: {}; packets: {}, of which dropped: {}", clients.len(), stats.packets, stats.lost);
            let table = draw_heading(frame, table, &totals);
            draw_clients(frame, table, relay, &clients, &rates);
            if refused.0 > 0 {
                let style = if now < refused.1 + REFUSAL_SHOWS_FOR { theme::PROBLEM } else { theme::FAINT };
                let text = format!("{} ({} so far)", relay.refusal(), refused.0);
                frame.render_widget(Line::styled(text, style), problem);
            }
            let log = draw_heading(frame, log, "log");
            frame.render_widget(Paragraph::new(tail::pane(log.height.into(), &[])).style(theme::FAINT), log);
            frame.render_widget(keys.line(), link);
            frame.render_widget(key_line("q quit"), hints);
            let note = Line::styled("up is towards the server; TCP's drops are modelled", theme::FAINT);
            frame.render_widget(note.right_aligned(), hints);
        });
        reactor.wait(earliest([relay.end, Some(now + FRAME)]))?;
    }
    Ok(())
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
