//! The stopwatch: what each setting of the switches did to the messages that were sent under it.

use std::collections::VecDeque;
use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::transport::udp::Switches;

/// A setting is judged by its latest messages, so that the figures follow a change of the link.
const MESSAGES_KEPT: usize = 1000;
/// The most messages that may await their fate. The bench stops sending there.
const MAX_OPEN: usize = 1000;

#[derive(Clone, Copy)]
struct Outcome {
    sent_at: Instant,
    delivered_at: Option<Instant>,
    /// Whether it arrived after a later one.
    was_overtaken: bool,
    /// What the sender put on the link from this message until the next.
    ip_bytes: usize,
}

#[derive(Default)]
pub struct Results {
    /// Messages whose fate is not final, up to the last one sent.
    open: VecDeque<Outcome>,
    pub sent: u64,
    newest_delivered: u64,
    /// Messages before this one were sent under another setting than the present one, and count for neither.
    counted_from: u64,
    /// The present setting comes last.
    settings: Vec<(Switches, VecDeque<Outcome>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Figures {
    pub switches: String,
    pub messages: usize,
    pub lost_percent: f64,
    pub out_of_order_percent: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
    pub bytes_per_message: usize,
}

impl Results {
    pub fn begin(&mut self, switches: Switches) {
        let known = self.settings.iter().position(|(used, _)| *used == switches);
        let outcomes = known.map(|index| self.settings.remove(index).1).unwrap_or_default();
        self.settings.push((switches, outcomes));
        self.counted_from = self.sent;
    }

    pub fn has_room(&self) -> bool {
        self.open.len() < MAX_OPEN
    }

    pub fn on_sent(&mut self, now: Instant) {
        self.open.push_back(Outcome { sent_at: now, delivered_at: None, was_overtaken: false, ip_bytes: 0 });
        self.sent += 1;
    }

    pub fn on_datagram(&mut self, ip_bytes: usize) {
        if let Some(message) = self.open.back_mut() {
            message.ip_bytes += ip_bytes;
        }
    }

    pub fn on_delivered(&mut self, number: u64, at: Instant) {
        let index = number.checked_sub(self.oldest_open()).and_then(|index| index.try_into().ok());
        if let Some(message) = index.and_then(|index| self.open.get_mut(index)) {
            message.delivered_at = Some(at);
            message.was_overtaken = number < self.newest_delivered;
            self.newest_delivered = self.newest_delivered.max(number);
        }
    }

    /// The receiver has moved past every message before `waiting_for`, so one that it has not delivered is lost.
    pub fn settle(&mut self, waiting_for: u64) {
        // The last message stays open, since it is still gathering bytes.
        while self.open.len() > 1 && self.oldest_open() < waiting_for {
            let counts = self.oldest_open() >= self.counted_from;
            let Some(outcome) = self.open.pop_front() else { break };
            if counts && let Some((_, outcomes)) = self.settings.last_mut() {
                outcomes.truncate(MESSAGES_KEPT - 1);
                outcomes.push_front(outcome);
            }
        }
    }

    fn oldest_open(&self) -> u64 {
        self.sent - self.open.len() as u64
    }

    /// Each setting that has results, ending with the one that was used last.
    pub fn figures(&self) -> Vec<Figures> {
        let used = self.settings.iter().filter(|(_, outcomes)| !outcomes.is_empty());
        used.map(|(switches, outcomes)| Figures::of(*switches, outcomes)).collect()
    }
}

impl Figures {
    fn of(switches: Switches, outcomes: &VecDeque<Outcome>) -> Self {
        let mut latencies: Vec<Duration> =
            outcomes.iter().filter_map(|message| Some(message.delivered_at? - message.sent_at)).collect();
        latencies.sort_unstable();
        let ms = |percent: usize| {
            latencies.get(latencies.len() * percent / 100).map_or(0.0, |time| time.as_secs_f64() * 1e3)
        };
        let share = |count: usize| 100.0 * count as f64 / outcomes.len() as f64;
        let overtaken = outcomes.iter().filter(|message| message.was_overtaken).count();
        let ip_bytes: usize = outcomes.iter().map(|message| message.ip_bytes).sum();
        Self {
            switches: describe(switches),
            messages: outcomes.len(),
            lost_percent: share(outcomes.len() - latencies.len()),
            out_of_order_percent: share(overtaken),
            p50_ms: ms(50),
            p99_ms: ms(99),
            bytes_per_message: ip_bytes / outcomes.len(),
        }
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { switches, messages, lost_percent, out_of_order_percent, p50_ms, p99_ms, bytes_per_message } = self;
        write!(
            f,
            "{switches}: {messages} messages, {lost_percent:.1}% lost, {out_of_order_percent:.1}% out of order, "
        )?;
        write!(f, "p50 {p50_ms:.0} ms, p99 {p99_ms:.0} ms, {bytes_per_message} bytes each")
    }
}

/// The switches by name, in the order of their keys.
pub fn named(switches: &mut Switches) -> [(&'static str, &mut bool); 4] {
    [
        ("resend", &mut switches.resend),
        ("order", &mut switches.order),
        ("repeat", &mut switches.repeat),
        ("parity", &mut switches.parity),
    ]
}

/// Such as `resend+order`.
pub fn describe(mut switches: Switches) -> String {
    let on: Vec<_> = named(&mut switches).into_iter().filter(|(_, is_on)| **is_on).map(|(name, _)| name).collect();
    if on.is_empty() { "none".to_owned() } else { on.join("+") }
}
