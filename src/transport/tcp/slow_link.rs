//! Telling a very slow link from a peer that has gone.
//!
//! At a few kbit a second, TCP's first burst is a queue of ten seconds or more. The acks for the other direction wait
//! behind it, and so do needless resends. Nothing can then be read for far longer than a heartbeat, although all is
//! getting through. A connection that has seen its bytes crawl therefore waits longer.

use std::time::{Duration, Instant};

/// Part of a frame that comes this long after the part before it is a sign.
pub const CRAWL: Duration = Duration::from_millis(500);
/// One alone may be an outage, or a peer that has just stopped reading.
const SIGNS_NEEDED: u32 = 2;
/// How many times the usual timeout a slow link gets.
const PATIENCE: u32 = 6;
/// Signs are forgotten once the link has had none for this long.
const REMEMBERED: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub struct SlowLink {
    signs: u32,
    last_sign: Option<Instant>,
    last_look: Option<Written>,
}

/// How much of our stream the kernel has taken, and how much of that the peer's has acknowledged.
#[derive(Clone, Copy, Debug)]
pub struct Written {
    pub at: Instant,
    pub taken: u64,
    pub acked: u64,
}

impl SlowLink {
    pub fn on_sign(&mut self, now: Instant) {
        let earlier = if self.has_sign_near(now) { self.signs } else { 0 };
        self.signs = earlier.saturating_add(1);
        self.last_sign = Some(now);
    }

    /// It is a sign if some of what was waiting at the last look has got through, and some still has not.
    pub fn look_at(&mut self, written: Written) {
        if self.last_look.is_some_and(|last| written.at < last.at + CRAWL) {
            return;
        }
        let last = self.last_look.replace(written);
        if last.is_some_and(|last| last.acked < written.acked && written.acked < last.taken) {
            self.on_sign(written.at);
        }
    }

    /// When a wait that began at `since` is over, if the link is slow.
    pub fn gives_up(&self, since: Instant, usual_timeout: Duration) -> Option<Instant> {
        if self.signs < SIGNS_NEEDED || !self.has_sign_near(since) {
            return None;
        }
        let last_sign = self.last_sign?;
        Some(since.max(last_sign) + usual_timeout * PATIENCE)
    }

    fn has_sign_near(&self, time: Instant) -> bool {
        self.last_sign.is_some_and(|last| time < last + REMEMBERED)
    }
}
