//! How many segments modelled TCP may have in flight: CUBIC, the default of Linux, Windows and macOS.
//!
//! This is why loss hurts a game that sends very little. A few losses shrink the window below one round trip's worth
//! of messages, and from then on new messages wait at the sender, though none of them was lost.

use std::time::{Duration, Instant};

const INITIAL: f64 = 10.0;
/// What is left of the window after a loss.
const CUT: f64 = 0.7;
/// A loss leaves at least this many segments. Only a timeout leaves fewer.
const LEAST_AFTER_CUT: f64 = 2.0;
/// The steepness of the cubic curve, in segments per second cubed.
const STEEPNESS: f64 = 0.4;
/// The least growth, in segments a round trip. Small windows grow at this rate.
const STEADY_GROWTH: f64 = 3.0 * (1.0 - CUT) / (1.0 + CUT);
/// In segments. So on the curve, the window grows by at most a half in a round trip.
const MAX_GROWTH_AN_ACK: f64 = 0.5;

#[derive(Clone, Debug)]
pub struct Window {
    size: f64,
    /// Below this size the window doubles every round trip.
    slow_start_ends: f64,
    /// The size at the last loss, where the curve flattens.
    plateau: f64,
    /// When the curve began, and how many seconds it takes to reach the plateau.
    curve: Option<(Instant, f64)>,
}

impl Window {
    pub fn new() -> Self {
        Self { size: INITIAL, slow_start_ends: f64::INFINITY, plateau: 0.0, curve: None }
    }

    pub fn segments(&self) -> usize {
        self.size as usize
    }

    pub fn is_collapsed(&self) -> bool {
        self.size < LEAST_AFTER_CUT
    }

    /// One segment was acknowledged while the window was what held the sender back.
    pub fn grow(&mut self, now: Instant, round_trip: Duration) {
        if self.size < self.slow_start_ends {
            self.size += 1.0;
            return;
        }
        let to_plateau = ((self.plateau - self.size).max(0.0) / STEEPNESS).cbrt();
        let (start, to_plateau) = *self.curve.get_or_insert((now, to_plateau));
        let past_plateau = (now + round_trip - start).as_secs_f64() - to_plateau;
        let target = self.plateau + STEEPNESS * past_plateau.powi(3);
        let growth_a_round_trip = (target - self.size).max(STEADY_GROWTH);
        self.size += (growth_a_round_trip / self.size).min(MAX_GROWTH_AN_ACK);
    }

    /// The sender is not using its window, so time spent like this must not count as growth.
    pub fn rest(&mut self) {
        self.curve = None;
    }

    pub fn cut(&mut self) {
        self.plateau = self.size.floor();
        self.size = (self.plateau * CUT).floor().max(LEAST_AFTER_CUT);
        self.slow_start_ends = self.size;
        self.curve = None;
    }

    /// After a timeout the sender knows nothing about the path, and starts again with one segment.
    pub fn collapse(&mut self) {
        self.size = 1.0;
    }
}
