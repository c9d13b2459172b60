//! The network panel: round trip, loss and bytes a second, each with a graph of the last seconds.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::widgets::{Paragraph, Sparkline};

use super::theme;
use crate::link::WireStats;
use crate::transport::Stats;

pub const WIDTH: u16 = 32;
/// The panel's lines.
pub const ROWS: u16 = 4;
const SAMPLE_EVERY: Duration = Duration::from_secs(1);
const LABEL_WIDTH: u16 = 16;
const KEPT_SAMPLES: usize = (WIDTH - LABEL_WIDTH) as usize;
/// Loss is counted over a few samples, because one second of a quiet chapter holds too few packets.
const LOSS_SAMPLES: usize = 5;

struct Graph {
    label: &'static str,
    format: fn(u64) -> String,
    colour: Color,
    /// The least that fills it, so that noise does not look like news.
    least_top: u64,
}

const GRAPHS: [Graph; ROWS as usize] = [
    Graph { label: "rtt", format: round_trip, colour: theme::BLUE, least_top: 50_000 },
    Graph { label: "loss", format: loss, colour: theme::RED, least_top: 1_000 },
    Graph { label: "out", format: byte_rate, colour: theme::GREEN, least_top: 500 },
    Graph { label: "in", format: byte_rate, colour: theme::TEAL, least_top: 500 },
];

struct Sample {
    at: Instant,
    stats: Stats,
    wire: Option<WireStats>,
    /// Round trip in microseconds, loss in hundredths of a percent, and bytes a second out and in.
    plotted: [Option<u64>; ROWS as usize],
}

#[derive(Default)]
pub struct NetworkPanel {
    samples: VecDeque<Sample>,
}

impl NetworkPanel {
    pub fn next_sample(&self) -> Option<Instant> {
        self.samples.back().map(|last| last.at + SAMPLE_EVERY)
    }

    /// `wire` is what the wire counted, if this process has one. It sees the losses that TCP hides.
    pub fn sample(&mut self, stats: Stats, wire: Option<WireStats>, now: Instant) {
        let rate = |count: fn(&Stats) -> u64| {
            let last = self.samples.back()?;
            let bytes = count(&stats).saturating_sub(count(&last.stats));
            let seconds = (now - last.at).as_secs_f64();
            Some((bytes as f64 / seconds) as u64)
        };
        let loss = self.wire_loss(wire.as_ref()).or(stats.loss.map(f64::from));
        let plotted = [
            stats.round_trip.map(|time| time.as_micros() as u64),
            loss.map(|share| (share * 1e4) as u64),
            rate(|stats| stats.bytes_sent),
            rate(|stats| stats.bytes_received),
        ];
        if self.samples.len() == KEPT_SAMPLES {
            self.samples.pop_front();
        }
        self.samples.push_back(Sample { at: now, stats, wire, plotted });
    }

    fn wire_loss(&self, wire: Option<&WireStats>) -> Option<f64> {
        let wire = wire?;
        let oldest = self.samples.len().saturating_sub(LOSS_SAMPLES);
        let earlier = self.samples.get(oldest)?.wire?;
        let packets = wire.packets - earlier.packets;
        (packets > 0).then(|| (wire.lost - earlier.lost) as f64 / packets as f64)
    }

    pub fn draw(&self, frame: &mut Frame, area: Rect) {
        for (index, (graph, line)) in GRAPHS.iter().zip(area.rows()).enumerate() {
            let [text, plot] = Layout::horizontal([Constraint::Length(LABEL_WIDTH), Constraint::Fill(1)]).areas(line);
            let latest = self.samples.back().and_then(|sample| sample.plotted[index]);
            let latest = latest.map_or("-".to_owned(), graph.format);
            frame.render_widget(Paragraph::new(format!("{:<4}{latest:>11}", graph.label)), text);
            let values: Vec<u64> = self.samples.iter().map(|sample| sample.plotted[index].unwrap_or(0)).collect();
            let top = values.iter().copied().fold(graph.least_top, u64::max);
            let sparkline = Sparkline::default().data(&values).max(top).style(Style::new().fg(graph.colour));
            frame.render_widget(sparkline, plot);
        }
    }
}

fn round_trip(micros: u64) -> String {
    format!("{:.1} ms", micros as f64 / 1e3)
}

fn loss(hundredths_of_a_percent: u64) -> String {
    format!("{:.1} %", hundredths_of_a_percent as f64 / 1e2)
}

fn byte_rate(bytes: u64) -> String {
    byte_count(bytes) + "/s"
}

pub fn byte_count(bytes: u64) -> String {
    match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
