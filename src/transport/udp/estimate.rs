//! What the acks reveal about the link: how long it is, whether it is full, and how it loses packets.

use std::time::{Duration, Instant};

/// The shortest round trip is forgotten after one to two of these, in case the route has changed.
const SHORTEST_LASTS: Duration = Duration::from_secs(3);
const FIRST_GUESS: Duration = Duration::from_millis(200);
/// A round trip may exceed the shortest by this much on any link.
const SMALLEST_MARGIN: Duration = Duration::from_millis(5);
/// This many long round trips in a row are a queue.
const QUEUE_SAMPLES: u32 = 6;

/// The round trip, smoothed as TCP does it (RFC 6298).
#[derive(Debug)]
pub struct RoundTrip {
    smoothed: Option<Duration>,
    rtt_variance: Duration,
    /// The shortest in this period and in the one before: the link with nothing queued on it.
    shortest: [Duration; 2],
    period_began: Instant,
    /// How far one sample usually is from the last. Unlike `rtt_variance`, it stays small while a queue grows steadily.
    jitter: Duration,
    last: Duration,
    /// Samples in a row that were too long for jitter to explain.
    long_ones: u32,
}

impl RoundTrip {
    pub fn new(now: Instant) -> Self {
        Self {
            smoothed: None,
            rtt_variance: Duration::ZERO,
            shortest: [Duration::MAX; 2],
            period_began: now,
            jitter: Duration::ZERO,
            last: Duration::ZERO,
            long_ones: 0,
        }
    }

    pub fn record(&mut self, sample: Duration, now: Instant) {
        if let Some(smoothed) = self.smoothed {
            self.rtt_variance = (7 * self.rtt_variance + smoothed.abs_diff(sample)) / 8;
            self.smoothed = Some((7 * smoothed + sample) / 8);
            self.jitter = (15 * self.jitter + self.last.abs_diff(sample)) / 16;
        } else {
            self.rtt_variance = sample / 4;
            self.smoothed = Some(sample);
        }
        self.last = sample;
        self.watch_for_a_queue(sample, now);
    }

    fn watch_for_a_queue(&mut self, sample: Duration, now: Instant) {
        if now - self.period_began > SHORTEST_LASTS {
            self.shortest = [sample, self.shortest[0]];
            self.period_began = now;
        }
        self.shortest[0] = self.shortest[0].min(sample);

        let shortest = self.shortest[0].min(self.shortest[1]);
        let margin = SMALLEST_MARGIN.max(shortest / 8) + 4 * self.jitter;
        self.long_ones = if sample > shortest + margin { self.long_ones.saturating_add(1) } else { 0 };
    }

    pub fn measured(&self) -> Option<Duration> {
        self.smoothed
    }

    /// The measured round trip, or a cautious guess until there is one.
    pub fn usual(&self) -> Duration {
        self.smoothed.unwrap_or(FIRST_GUESS)
    }

    /// A round trip that only a lost packet would exceed.
    pub fn longest(&self) -> Duration {
        self.usual() + self.rtt_variance * 4
    }

    /// Whether packets are waiting in a queue somewhere: the round trip has grown by more than jitter explains.
    pub fn is_queueing(&self) -> bool {
        self.long_ones >= QUEUE_SAMPLES
    }
}

/// The chance that we accept of every copy of a message being lost. Each such message holds up a round trip's worth
/// of others, so this is well below the one in a hundred that a player notices.
const ALL_COPIES_LOST: f32 = 0.0006;
const MAX_REPEATS: u8 = 16;
/// Losses in a row past this are an outage, which no repeat can bridge and which says nothing of what follows.
const OUTAGE: u32 = 20;

#[derive(Debug)]
pub struct Loss {
    /// The share of packets that are lost.
    overall: Average,
    /// The same for packets that follow a lost one. Where loss comes in bursts, it is far higher.
    after_a_loss: Average,
    lost_in_a_row: u32,
}

impl Loss {
    pub fn new() -> Self {
        Self { overall: Average::new(32.0, 256.0), after_a_loss: Average::new(3.0, 64.0), lost_in_a_row: 0 }
    }

    pub fn record(&mut self, lost: bool) {
        if lost && self.lost_in_a_row == OUTAGE {
            return;
        }
        self.overall.record(lost);
        if self.lost_in_a_row > 0 {
            self.after_a_loss.record(lost);
        }
        self.lost_in_a_row = if lost { self.lost_in_a_row + 1 } else { 0 };
    }

    pub fn share(&self) -> f32 {
        self.overall.value
    }

    /// How many of the following packets would need a copy of each message.
    pub fn repeats(&self) -> u8 {
        let next_lost_too = self.after_a_loss.value.max(self.overall.value);
        let mut all_lost = self.overall.value;
        let mut repeats = 0;
        while all_lost > ALL_COPIES_LOST && repeats < MAX_REPEATS {
            all_lost *= next_lost_too;
            repeats += 1;
        }
        repeats
    }
}

/// How often something has happened lately.
#[derive(Debug)]
struct Average {
    value: f32,
    samples: f32,
    memory: f32,
}

impl Average {
    /// Starts as if it had not happened in `samples` tries, so that one early mishap does not read as 100%.
    fn new(samples: f32, memory: f32) -> Self {
        Self { value: 0.0, samples, memory }
    }

    fn record(&mut self, happened: bool) {
        self.samples = self.memory.min(self.samples + 1.0);
        self.value += (f32::from(happened) - self.value) / self.samples;
        // Left to fade for ever, it would reach the tiny floats that processors are slow at.
        if self.value < 1e-6 {
            self.value = 0.0;
        }
    }
}
