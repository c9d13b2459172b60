//! What each mode has cost so far, and what became of the latest frames.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::fighter::Input;
use super::protocol::Mode;
use super::rules::{Duel, FRAME};
use crate::netcode::{Advance, Frame, Rollback};

const STRIP_FRAMES: usize = 64;

#[derive(Clone, Copy, Debug, Default)]
pub struct Costs {
    /// Sixtieths of a second, frozen ones included.
    pub ticks: u32,
    pub frozen: u32,
    pub rollbacks: u32,
    frames_rolled_back: u32,
    inputs: u32,
    input_wait: Duration,
}

impl Costs {
    /// `input_wait` is how long this frame's keys had waited, if any were played.
    fn add(&mut self, advance: Advance, input_wait: Option<Duration>) {
        self.ticks += 1;
        if advance.is_frozen {
            self.frozen += 1;
        }
        if advance.rolled_back > 0 {
            self.rollbacks += 1;
            self.frames_rolled_back += advance.rolled_back;
        }
        if let Some(wait) = input_wait {
            self.inputs += 1;
            self.input_wait += wait;
        }
    }

    pub fn mean_rollback(&self) -> f64 {
        f64::from(self.frames_rolled_back) / f64::from(self.rollbacks.max(1))
    }

    /// The mean time from reading the keys to playing their frame.
    pub fn felt_delay(&self) -> Duration {
        self.input_wait / self.inputs.max(1)
    }
}

#[derive(Default)]
pub struct Meter {
    /// In the order of [`Mode::ALL`].
    pub by_mode: [Costs; 3],
    pub total: Costs,
    /// For each of the latest frames, newest first: whether it has been played again.
    pub replayed: VecDeque<bool>,
    /// When the keys were read, for frames that are still to be played.
    read_at: VecDeque<(Frame, Instant)>,
    frozen_in_a_row: u32,
}

impl Meter {
    pub fn on_new_bout(&mut self) {
        *self = Self { by_mode: self.by_mode, total: self.total, ..Self::default() };
    }

    pub fn on_frame(&mut self, mode: Mode, advance: Advance, rollback: &Rollback<Duel, Input>, now: Instant) {
        if self.read_at.back().is_none_or(|&(end, _)| end < rollback.input_end()) {
            self.read_at.push_back((rollback.input_end(), now));
        }
        let played = self.read_at.pop_front_if(|(end, _)| *end <= rollback.next_frame());
        let input_wait = played.map(|(_, read_at)| now - read_at);
        self.by_mode[mode as usize].add(advance, input_wait);
        self.total.add(advance, input_wait);
        for replayed in self.replayed.iter_mut().take(advance.rolled_back as usize) {
            *replayed = true;
        }
        if !advance.is_frozen {
            self.replayed.truncate(STRIP_FRAMES - 1);
            self.replayed.push_front(false);
        }
        self.frozen_in_a_row = if advance.is_frozen { self.frozen_in_a_row + 1 } else { 0 };
    }

    pub fn frozen_for(&self) -> Duration {
        FRAME * self.frozen_in_a_row
    }
}
