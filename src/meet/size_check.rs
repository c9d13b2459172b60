//! Whether a direct way carries the game's largest datagrams. A tunnel may pass every small probe and none of those.
//!
//! One full-sized probe is out at a time. If a small one that left after it is answered first, it was lost. No timer
//! decides that, so a slow link is not taken for a narrow one.

use std::time::{Duration, Instant};

use super::notes::Stamp;
use crate::transport::udp::ALWAYS_FITS;

/// So many losses in a row are no chance, even where a third of all packets is lost.
const LOSSES_IN_A_ROW: u32 = 10;
/// How long a verdict stands before it is checked again.
const REST: Duration = Duration::from_secs(3);

pub struct SizeCheck {
    /// Nothing has been checked yet, or the game has sent something large since.
    is_wanted: bool,
    rests_until: Instant,
    outstanding: Option<Stamp>,
    losses: u32,
}

impl SizeCheck {
    pub fn new(now: Instant) -> Self {
        Self { is_wanted: true, rests_until: now, outstanding: None, losses: 0 }
    }

    pub fn on_game_datagram(&mut self, length: usize) {
        self.is_wanted |= length > ALWAYS_FITS;
    }

    /// Whether a full-sized probe is to go now, with this stamp.
    pub fn take_probe(&mut self, stamp: Stamp, now: Instant) -> bool {
        let is_due = self.is_wanted && self.outstanding.is_none() && now >= self.rests_until;
        if is_due {
            self.outstanding = Some(stamp);
        }
        is_due
    }

    pub fn on_small_ack(&mut self, stamp: Stamp, now: Instant) {
        let has_overtaken = self.outstanding.is_some_and(|outstanding| outstanding < stamp);
        if has_overtaken {
            self.outstanding = None;
            self.losses = self.losses.saturating_add(1);
            self.rests_until = if self.is_too_narrow() { now + REST } else { now };
        }
    }

    pub fn on_full_ack(&mut self, now: Instant) {
        *self = Self { is_wanted: false, rests_until: now + REST, outstanding: None, losses: 0 };
    }

    pub fn is_in_doubt(&self) -> bool {
        self.losses > 0 && !self.is_too_narrow()
    }

    pub fn is_too_narrow(&self) -> bool {
        self.losses >= LOSSES_IN_A_ROW
    }
}
