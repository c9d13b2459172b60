//! How long a closing connection waits for its last bytes to be delivered: for as long as they are getting there.

use std::time::{Duration, Instant};

/// A link of 1 kbit a second.
const SLOWEST_MILLIS_A_BYTE: u64 = 8;
const LONGEST_ALLOWANCE: Duration = Duration::from_secs(600);

/// The longest that a relay on the way, which acknowledges everything at once, is given to pass `bytes` on.
pub fn relay_allowance(bytes: u64) -> Duration {
    Duration::from_millis(SLOWEST_MILLIS_A_BYTE * bytes).min(LONGEST_ALLOWANCE)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linger {
    /// Bytes in our queue and our kernel's, when they were last counted.
    outstanding: usize,
    pub last_progress: Instant,
    relay_deadline: Instant,
}

impl Linger {
    /// `stream_length` is all that this connection has sent or queued.
    pub fn new(outstanding: usize, stream_length: u64, now: Instant) -> Self {
        Self { outstanding, last_progress: now, relay_deadline: now + relay_allowance(stream_length) }
    }

    pub fn update(&mut self, outstanding: usize, last_heard: Instant, now: Instant) {
        if outstanding < self.outstanding {
            self.last_progress = now;
        } else if outstanding == 0 {
            // Everything has left, and the peer talks on as if it had not seen our end. A slow relay would explain that.
            self.last_progress = self.last_progress.max(last_heard.min(self.relay_deadline));
        }
        self.outstanding = outstanding;
    }
}
