//! The screen while a comparison runs: each row's latency over the last seconds, and a progress bar.
//!
//! The measuring has a thread of its own, so that drawing never makes a message late.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use crossterm::event::{Event, KeyCode};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Axis, Chart, Dataset, Gauge};

use super::ends::Row;
use super::measure::{Measurement, Outcome, Progress};
use super::plan::{Plan, WARM_UP};
use crate::app::signals;
use crate::app::ui::frame::{draw_heading, key_line};
use crate::app::ui::{Features, Terminal, theme};
use crate::link::units::millis;
use crate::sys::Reactor;

const FRAME: Duration = Duration::from_millis(100);
const SHOWN_SECONDS: f64 = 6.0;
/// Each row has a scale of its own, which moves in steps of this many milliseconds so that it does not twitch.
const SCALE_STEP: f64 = 50.0;
/// The scale reaches at least this many times the deadline.
const DEADLINE_HEADROOM: f64 = 1.2;
const DEADLINE_DOTS: u32 = 30;

#[derive(Clone, Copy)]
struct RunningBatch {
    number: usize,
    loss: f64,
    started: Instant,
}

#[derive(Clone, Default)]
struct Live {
    batch: Option<RunningBatch>,
    /// When each recent message was sent, in seconds, and its latency in milliseconds.
    points: BTreeMap<Row, VecDeque<(f64, f64)>>,
}

/// Runs the measurement with the chart on the screen.
pub fn watch(measurement: Measurement<'_>) -> anyhow::Result<Outcome> {
    let plan = measurement.plan;
    let live = Mutex::new(Live::default());
    let mut reactor = Reactor::new()?;
    let mut terminal = Terminal::open(Features::default(), reactor.waker.clone())?;
    thread::scope(|scope| {
        let measuring = scope.spawn(|| measurement.run(&mut |progress| live.lock().unwrap().note(progress)));
        while !measuring.is_finished() {
            while let Some(event) = terminal.next_event() {
                if matches!(event, Event::Key(key) if matches!(key.code, KeyCode::Char('q') | KeyCode::Esc)) {
                    signals::request_stop();
                }
            }
            let snapshot = live.lock().unwrap().clone();
            terminal.draw(|frame| snapshot.draw(frame, plan));
            if let Err(error) = reactor.wait(Some(Instant::now() + FRAME)) {
                // The scope waits for the measuring thread.
                signals::request_stop();
                return Err(error.into());
            }
        }
        measuring.join().map_err(|_| anyhow!("the measuring thread panicked"))?
    })
}

impl Live {
    fn note(&mut self, progress: Progress) {
        match progress {
            Progress::Batch { number, loss, started } => {
                self.batch = Some(RunningBatch { number, loss, started });
                self.points.clear();
            }
            Progress::Arrival { row, sent, latency } => {
                let points = self.points.entry(row).or_default();
                points.push_back((sent.as_secs_f64(), millis(latency)));
                let left_edge = sent.as_secs_f64() - SHOWN_SECONDS;
                while points.front().is_some_and(|&(oldest, _)| oldest < left_edge) {
                    points.pop_front();
                }
            }
        }
    }

    fn draw(&self, frame: &mut Frame, plan: &Plan) {
        let heights = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1), Constraint::Length(1)];
        let [title, charts, bar, keys] = Layout::vertical(heights).areas(frame.area());
        let first_batch = RunningBatch { number: 0, loss: plan.losses()[0], started: Instant::now() };
        let RunningBatch { number, loss, started } = self.batch.unwrap_or(first_batch);
        let place = format!("  {} wire  {}", plan.wire, plan.link_at(loss));
        frame.render_widget(Line::from_iter([Span::styled("compare", theme::ACCENT), place.into()]), title);

        let elapsed = started.elapsed();
        let right = elapsed.as_secs_f64().max(SHOWN_SECONDS);
        let panels = Layout::vertical(plan.rows.iter().map(|_| Constraint::Fill(1))).split(charts);
        for (&row, &panel) in plan.rows.iter().zip(panels.iter()) {
            self.draw_row(frame, panel, row, right, millis(plan.deadline));
        }

        let whole = WARM_UP + plan.length;
        let stage = match self.batch {
            _ if signals::stop_requested() => "stopping",
            None => "connecting",
            _ if elapsed < WARM_UP => "warming up",
            _ if elapsed < whole => "measuring",
            _ => "waiting for the last messages",
        };
        let done_of_this_batch = elapsed.div_duration_f64(whole).min(1.0);
        let done = (number as f64 + done_of_this_batch) / plan.batches().len() as f64;
        let gauge = Gauge::default().ratio(done).label(format!("{stage}, {:.0}%", done * 100.0));
        frame.render_widget(gauge.gauge_style(Style::new().fg(theme::GREY)), bar);
        frame.render_widget(key_line("q stop and show the results so far"), keys);
        let legend = format!("the grey dots are the deadline, {} ms", millis(plan.deadline));
        frame.render_widget(Line::styled(legend, theme::FAINT).right_aligned(), keys);
    }

    fn draw_row(&self, frame: &mut Frame, area: Rect, row: Row, right: f64, deadline: f64) {
        let points: Vec<(f64, f64)> = self.points.get(&row).into_iter().flatten().copied().collect();
        let worst = points.iter().map(|(_, ms)| *ms).reduce(f64::max);
        let title = match worst {
            Some(ms) => format!("{row}: latency of each message, lately {ms:.0} ms at worst"),
            None => row.to_string(),
        };
        let area = draw_heading(frame, area, &title);
        let highest = worst.unwrap_or(0.0).max(DEADLINE_HEADROOM * deadline);
        let top = (highest / SCALE_STEP).ceil() * SCALE_STEP;
        let time_of = |dash: u32| right - SHOWN_SECONDS * f64::from(dash) / f64::from(DEADLINE_DOTS);
        let dashes: Vec<(f64, f64)> = (0..=DEADLINE_DOTS).map(|dash| (time_of(dash), deadline)).collect();
        let dashes = Dataset::default().marker(Marker::Braille).style(theme::FAINT).data(&dashes);
        let dots = Dataset::default().marker(Marker::Braille).style(colour(row)).data(&points);
        let latency =
            Axis::default().bounds([0.0, top]).labels(["0".into(), format!("{top:>4} ms")]).style(theme::FAINT);
        let time = Axis::default().bounds([right - SHOWN_SECONDS, right]);
        frame.render_widget(Chart::new(vec![dashes, dots]).x_axis(time).y_axis(latency), area);
    }
}

fn colour(row: Row) -> Color {
    match row {
        Row::Tcp => theme::ORANGE,
        Row::TcpNagle => theme::PURPLE,
        Row::Udp => theme::BLUE,
        Row::UdpReliable => theme::GREEN,
    }
}
