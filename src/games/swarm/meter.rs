//! What the server costs. The chapter tells the meter how long each turn took.

use std::time::{Duration, Instant};

use hdrhistogram::Histogram;

use super::protocol::{Gauges, Savings};
use crate::games::tanks::rules::TICKS_PER_SECOND;
use crate::netcode::Tick;

/// A minute. A longer tick is counted as this.
const LONGEST_TICK_US: u64 = 60_000_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub ticks: u64,
    pub player_ticks: u64,
    /// Of the game's messages, without the transport's headers.
    pub bytes: u64,
    /// Of the server's thread, in the kernel and out of it, in ticks and between them.
    pub cpu: Duration,
    in_ticks: Duration,
}

#[derive(Default)]
pub struct Meter {
    pub gauges: Gauges,
    pub totals: Totals,
    pub most_players: usize,
    at_last_reading: Totals,
    tick_times_us: Option<Histogram<u64>>,
    /// If the turn that is running has worked on a tick, whether it ended it.
    pub(super) ends_tick: Option<bool>,
    /// The time of this tick's earlier turns.
    so_far: Duration,
    in_turns: Duration,
    /// When the last tick ended, and the count and sum of the gaps between ticks.
    last_tick: Option<Instant>,
    gaps: u64,
    in_gaps: Duration,
}

impl Meter {
    pub fn tick_ended(&mut self, players: usize, bytes_ever: u64, now: Instant) {
        self.ends_tick = Some(true);
        self.totals.ticks += 1;
        self.totals.player_ticks += players as u64;
        self.totals.bytes = bytes_ever;
        self.most_players = self.most_players.max(players);
        if let Some(last) = self.last_tick {
            self.gaps += 1;
            self.in_gaps += now - last;
        }
        self.last_tick = Some(now);
    }

    /// The server has stopped ticking, and the wait for the next player is no slow tick.
    pub fn rest(&mut self) {
        self.last_tick = None;
        self.so_far = Duration::ZERO;
    }

    /// Call it on the server's thread after every turn, its flush included. Returns whether a tick ended.
    pub fn turn_took(&mut self, took: Duration) -> bool {
        self.in_turns += took;
        let Some(ends_tick) = self.ends_tick.take() else { return false };
        self.so_far += took;
        if !ends_tick {
            return false;
        }
        let tick_time = std::mem::take(&mut self.so_far);
        let empty = || Histogram::new_with_max(LONGEST_TICK_US, 2).expect("a minute at two digits is within its range");
        self.tick_times_us.get_or_insert_with(empty).saturating_record(tick_time.as_micros() as u64);
        self.totals.in_ticks += tick_time;
        // Windows charges a thread in steps of 15.6 ms, which is hundreds of ticks' worth.
        self.totals.cpu = if cfg!(windows) { self.in_turns } else { cpu_time::ThreadTime::now().as_duration() };
        true
    }

    pub(super) fn read_gauges(&mut self, players: usize, savings: Savings, tick: Tick) {
        let now = self.totals;
        let before = self.at_last_reading;
        self.at_last_reading = now;
        let ticks = (now.ticks - before.ticks).max(1);
        let player_ticks = (now.player_ticks - before.player_ticks).max(1);
        self.gauges = Gauges {
            players: players as u32,
            savings,
            tick_us: ((now.in_ticks - before.in_ticks).as_micros() as u64 / ticks) as u32,
            bytes: ((now.bytes - before.bytes) / player_ticks) as u32,
            cpu_ns: (now.cpu.saturating_sub(before.cpu).as_nanos() as u64 / player_ticks) as u32,
        };
        if tick.0.is_multiple_of(TICKS_PER_SECOND) {
            let Gauges { savings, tick_us, bytes: bytes_each, cpu_ns: cpu_ns_each, .. } = self.gauges;
            log::info!(target: "server", snapshots = savings.word(), tick_us, bytes_each, cpu_ns_each; "cost");
        }
    }

    /// Ticks a second while anyone played. Like the next three it is of the whole run, and `None` before there is any.
    pub fn tick_hz(&self) -> Option<f64> {
        (!self.in_gaps.is_zero()).then(|| self.gaps as f64 / self.in_gaps.as_secs_f64())
    }

    pub fn tick_p99_ms(&self) -> Option<f64> {
        Some(self.tick_times_us.as_ref()?.value_at_quantile(0.99) as f64 / 1e3)
    }

    pub fn bytes_per_player_tick(&self) -> Option<f64> {
        self.per_player_tick(self.totals.bytes as f64)
    }

    pub fn cpu_us_per_player_tick(&self) -> Option<f64> {
        self.per_player_tick(self.totals.cpu.as_secs_f64() * 1e6)
    }

    fn per_player_tick(&self, total: f64) -> Option<f64> {
        (self.totals.player_ticks > 0).then(|| total / self.totals.player_ticks as f64)
    }
}
