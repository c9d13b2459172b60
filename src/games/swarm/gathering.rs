//! Letting inputs gather. A server that is woken by each datagram pays for a wake-up for each, though no input is used
//! before the next tick. So a busy one sleeps where no datagram can wake it, and then reads them all at once.

use std::time::{Duration, Instant};

/// A turn that could not finish its reading may mean a flood, and gathering a flood would push out the players' own.
const WARY_AFTER_BACKLOG: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Gathering {
    wary_until: Option<Instant>,
}

impl Gathering {
    /// Call it after a turn that began at `now`. What the network has `due` waits too, as its acks and resends can ride
    /// in the next tick's packets.
    pub fn sleep(&mut self, until: Option<Instant>, due: Option<Instant>, now: Instant) {
        if due.is_some_and(|due| due <= now) {
            self.wary_until = Some(now + WARY_AFTER_BACKLOG);
        }
        let is_wary = self.wary_until.is_some_and(|wary_until| now < wary_until);
        if !is_wary && let Some(until) = until {
            std::thread::sleep(until.saturating_duration_since(Instant::now()));
        }
    }
}
