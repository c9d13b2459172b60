//! How many reliable bytes may be on their way at once.
//!
//! The window grows while packets arrive and shrinks when they are lost, as TCP's does, so the two share a link.
//! The difference: a loss with no queue behind it is more likely noise than a full link, and costs much less. A game
//! that never fills its window is not cut for it at all.

use super::acks::SentPacket;
use super::layout::MAX_DATAGRAM;

/// A game's steady trickle fits in this, so no amount of loss holds it back.
const SMALLEST: usize = 4 * MAX_DATAGRAM;
const FIRST: usize = 10 * MAX_DATAGRAM;
/// How many percent of the window a loss leaves, with a queue behind it and without.
const KEPT_AFTER_A_QUEUE: usize = 70;
const KEPT_AFTER_NOISE: usize = 90;

#[derive(Debug)]
pub struct Congestion {
    window: usize,
    /// Until the first sign of a limit, the window doubles with each round trip.
    slow_start: bool,
    /// Bytes acked since the window last grew.
    credit: usize,
    /// Packets before this one left before the last cut, so their fate says nothing about the new window.
    cut_at: u64,
    /// Whether the window has held something back since then.
    was_full: bool,
}

impl Congestion {
    pub fn new() -> Self {
        Self { window: FIRST, slow_start: true, credit: 0, cut_at: 0, was_full: false }
    }

    pub fn window(&self) -> usize {
        self.window
    }

    /// The window is holding something back.
    pub fn on_full(&mut self) {
        self.was_full = true;
    }

    pub fn on_acked(&mut self, packet: &SentPacket, bytes: usize, is_queueing: bool) {
        // A window that is not used has not been shown to fit.
        if !packet.window_in_use || packet.number < self.cut_at {
            return;
        }
        if is_queueing {
            self.slow_start = false;
        }
        if self.slow_start {
            self.window += bytes;
            return;
        }
        self.credit += bytes;
        if self.credit >= self.window {
            self.credit = 0;
            self.window += MAX_DATAGRAM;
        }
    }

    pub fn on_lost(&mut self, packet: &SentPacket, next_number: u64, is_queueing: bool) {
        let tested_this_window = packet.window_in_use && packet.number >= self.cut_at;
        let may_be_our_fault = is_queueing || self.was_full;
        if tested_this_window && may_be_our_fault {
            let percent = if is_queueing { KEPT_AFTER_A_QUEUE } else { KEPT_AFTER_NOISE };
            self.window = SMALLEST.max(self.window / 100 * percent);
            self.slow_start = false;
            self.cut_at = next_number;
            self.was_full = false;
        }
    }

    /// Nothing has been acked for a long time, so what we knew of the link is void.
    pub fn on_outage(&mut self) {
        self.window = SMALLEST;
        self.slow_start = true;
    }
}
