//! Noticing that our own loop has stood still: at a breakpoint, after Ctrl-Z, or in a frozen virtual machine.
//!
//! That time is no silence of the peers, so it is not counted against them. And if one has hung up meanwhile, the
//! cause is here and not there.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use super::DisconnectReason;

/// A turn that is later than this is no mere slow frame. It is also how long the news of a hang-up may take afterwards.
const PAUSE: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub struct PauseDetector {
    last_turn: Option<Instant>,
    latest: Option<Pause>,
}

#[derive(Clone, Copy, Debug)]
struct Pause {
    ended: Instant,
    length: Duration,
}

impl PauseDetector {
    /// Call it as each turn begins, with when that was `due`. Returns the length of the pause, if there was one.
    pub fn turn(&mut self, due: Option<Instant>, now: Instant) -> Option<Duration> {
        let last_turn = self.last_turn.replace(now)?;
        let expected = due?.max(last_turn);
        if now <= expected + PAUSE {
            return None;
        }
        let length = now - last_turn;
        self.latest = Some(Pause { ended: now, length });
        Some(length)
    }

    /// The true reason for a connection that ends in this turn.
    pub fn explain(&self, reason: DisconnectReason) -> DisconnectReason {
        use DisconnectReason::{ClosedByPeer, ClosedMidMessage, Io, Paused, Refused};
        let has_hung_up = matches!(
            reason,
            ClosedByPeer
                | ClosedMidMessage
                | Refused
                | Io(ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted | ErrorKind::BrokenPipe)
        );
        match self.latest {
            Some(pause) if has_hung_up && self.last_turn <= Some(pause.ended + PAUSE) => Paused(pause.length),
            _ => reason,
        }
    }
}
