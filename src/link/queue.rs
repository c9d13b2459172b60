//! One direction of a link, with no I/O and no clock: packets go in, and come out later, twice or never.
//!
//! ```text
//! push -> lost? -> bottlenecks (`rate` and a trace, whose buffers can overflow) -> delay and jitter -> held back? -> pop
//! ```

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::trace::Playback;
use super::{Conditions, LinkSpec};

/// A burst ends after this long without a packet. Otherwise TCP, which backs off, would never outlast one.
const BURST_MEMORY: Duration = Duration::from_millis(100);

/// How long a reordered packet is held back: enough for the next one of a 30 Hz game to overtake it.
const REORDER_HOLD: Duration = Duration::from_millis(40);

/// A bottleneck buffers this much traffic, and at least [`MIN_BUFFER_BYTES`], as a well-kept router does.
const BUFFER_TIME: Duration = Duration::from_millis(100);
const MIN_BUFFER_BYTES: usize = 8 * 1500;

/// The most that one direction holds in flight. Each packet counts as at least [`MIN_PACKET_COST`].
const MAX_BYTES: usize = 32 << 20;
const MIN_PACKET_COST: usize = 128;

/// The jitter's level runs from -1 to 1, so a step of this size can reach any level from any other.
const JITTER_SPAN: f64 = 2.0;

/// What became of a packet that was pushed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Queued,
    /// Lost by chance, as `loss` asks.
    Lost,
    /// There was no room: it came faster than `rate` for too long.
    Overflowed,
}

#[derive(Debug)]
struct InFlight<T> {
    due: Instant,
    cost: usize,
    packet: T,
}

#[derive(Clone, Copy, Debug)]
struct Pushed {
    at: Instant,
    was_lost: bool,
}

/// The same seed and the same pushes give the same fates.
#[derive(Debug)]
pub struct LinkQueue<T> {
    spec: LinkSpec,
    playback: Option<Playback>,
    random: ChaCha8Rng,
    /// Soonest first.
    in_flight: VecDeque<InFlight<T>>,
    cost_in_flight: usize,
    previous: Option<Pushed>,
    /// When the last packet is through `rate`, and when it has left both bottlenecks.
    rate_free_at: Option<Instant>,
    departed: Option<Instant>,
    /// When the last packet is due, not counting a hold for reordering.
    last_due: Option<Instant>,
    /// Where the delay is now, from -1 (the least) to 1 (the most).
    jitter_level: f64,
}

impl<T: Clone> LinkQueue<T> {
    pub fn new(spec: LinkSpec, seed: u64) -> Self {
        Self {
            spec,
            playback: None,
            random: ChaCha8Rng::seed_from_u64(seed),
            in_flight: VecDeque::new(),
            cost_in_flight: 0,
            previous: None,
            rate_free_at: None,
            departed: None,
            last_due: None,
            jitter_level: 0.0,
        }
    }

    pub(crate) fn under(conditions: &Conditions, seed: u64) -> Self {
        Self { playback: conditions.playback.clone(), ..Self::new(conditions.spec, seed) }
    }

    pub(crate) fn set_conditions(&mut self, Conditions { spec, playback }: &Conditions) {
        self.set_spec(*spec);
        let goes_on = match (&self.playback, playback) {
            (Some(old), Some(new)) => old.is_same_as(new),
            _ => false,
        };
        if !goes_on {
            self.playback = playback.clone();
        }
    }

    /// IP bytes on their way, with a small packet counted as 128.
    pub(crate) fn bytes_in_flight(&self) -> usize {
        self.cost_in_flight
    }

    pub fn spec(&self) -> LinkSpec {
        self.spec
    }

    /// Changes the link for packets pushed from now on. Those in flight arrive as planned.
    pub fn set_spec(&mut self, spec: LinkSpec) {
        if spec.loss != self.spec.loss {
            self.previous = None;
        }
        self.spec = spec;
    }

    /// Sends a packet that is `ip_bytes` long with all its headers.
    pub fn push(&mut self, now: Instant, ip_bytes: usize, packet: T) -> Fate {
        // Every packet takes four draws, so that the seed fixes the nth packet's luck whatever became of the others.
        let [loss_draw, jitter_draw, reorder_draw, duplicate_draw]: [f64; 4] = self.random.random();
        let lost = loss_draw < self.chance_of_loss(now);
        self.previous = Some(Pushed { at: now, was_lost: lost });
        if lost {
            return Fate::Lost;
        }
        let cost = ip_bytes.max(MIN_PACKET_COST);
        if self.cost_in_flight + cost > MAX_BYTES {
            return Fate::Overflowed;
        }
        let Some(departure) = self.departure(now, ip_bytes) else { return Fate::Overflowed };
        let mut due = departure + self.flight_time(departure, jitter_draw);
        // When the delay is turned down, new packets still wait behind the old.
        if let Some(last_due) = self.last_due {
            due = due.max(last_due);
        }
        self.departed = Some(departure);
        self.last_due = Some(due);
        if reorder_draw < self.spec.reorder {
            due += REORDER_HOLD;
        }
        if duplicate_draw < self.spec.duplicate {
            self.insert(InFlight { due, cost, packet: packet.clone() });
        }
        self.insert(InFlight { due, cost, packet });
        Fate::Queued
    }

    /// Takes the next packet that has arrived by `now`.
    pub fn pop(&mut self, now: Instant) -> Option<T> {
        let arrived = self.in_flight.pop_front_if(|first| first.due <= now)?;
        self.cost_in_flight -= arrived.cost;
        Some(arrived.packet)
    }

    /// When the next packet arrives, or `None` if nothing is in flight.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.in_flight.front().map(|first| first.due)
    }

    /// Gilbert's model: the chance depends on whether the packet before was lost. The two chances are picked so that
    /// runs have the mean length `burst` and the overall share is `loss`.
    fn chance_of_loss(&self, now: Instant) -> f64 {
        let LinkSpec { loss, burst, .. } = self.spec;
        let Some(previous) = self.previous else { return loss };
        let is_recent = now - previous.at < BURST_MEMORY;
        let is_up_to_chance = loss > 0.0 && loss < 1.0;
        if !is_recent || !is_up_to_chance {
            return loss;
        }
        let burst_goes_on = loss.max(1.0 - 1.0 / burst);
        let burst_begins = (1.0 - burst_goes_on) * loss / (1.0 - loss);
        if previous.was_lost { burst_goes_on } else { burst_begins }
    }

    /// When a packet is through the bottlenecks, or `None` if the buffer in front of one is full.
    fn departure(&mut self, now: Instant, ip_bytes: usize) -> Option<Instant> {
        let mut through = now;
        if let Some(rate) = self.spec.rate {
            let start = self.rate_free_at.map_or(now, |free_at| free_at.max(now));
            let longest_wait = BUFFER_TIME.max(rate.time_for(MIN_BUFFER_BYTES));
            if start - now > longest_wait {
                return None;
            }
            through = start + rate.time_for(ip_bytes);
        }
        self.rate_free_at = Some(through);
        match &mut self.playback {
            Some(playback) => playback.departure(through, ip_bytes),
            None => Some(through),
        }
    }

    /// Jitter wanders, by no more than the time since the last packet, so no packet can overtake another. Drawing it
    /// afresh and then forcing the order would make a busy link slower than a quiet one.
    fn flight_time(&mut self, departure: Instant, draw: f64) -> Duration {
        let LinkSpec { delay, jitter, .. } = self.spec;
        if jitter.is_zero() {
            return delay;
        }
        let reach = match self.departed {
            Some(before) => (departure - before).div_duration_f64(jitter).min(JITTER_SPAN),
            None => JITTER_SPAN,
        };
        let level = self.jitter_level + reach * (2.0 * draw - 1.0);
        // Bouncing off the limits keeps every level equally likely.
        self.jitter_level = if level.abs() > 1.0 { 2.0 * level.signum() - level } else { level };
        // A `Duration` cannot be negative, so the jitter is added from its lowest point.
        let above_least = jitter.mul_f64(1.0 + self.jitter_level);
        (delay + above_least).saturating_sub(jitter)
    }

    fn insert(&mut self, packet: InFlight<T>) {
        self.cost_in_flight += packet.cost;
        let place = self.in_flight.partition_point(|other| other.due <= packet.due);
        self.in_flight.insert(place, packet);
    }
}
