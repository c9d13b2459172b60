//! What chapter 1's and 2's client sees of the person or script that drives it, which is on another thread.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Mutex, MutexGuard};

use crate::app::plain;
use crate::multiplayer::text::Quoted;
use crate::sys::Waker;

/// What a client tells its user.
pub enum Report<'a> {
    /// The model wire needs to be told of `TCP_NODELAY`.
    Connected {
        nodelay: bool,
    },
    Sent(&'a [u8]),
    Received(&'a [u8]),
    NoReply(&'a [u8]),
}

/// Whenever there is news, the client's `poll` is woken.
pub struct User<'a> {
    pub(super) shared: &'a Mutex<Shared>,
    pub(super) should_stop: &'a dyn Fn() -> bool,
}

#[derive(Default)]
pub(super) struct Shared {
    /// The console's thread.
    pub console: Waker,
    pub prints: bool,
    pub unsent: VecDeque<Vec<u8>>,
    pub is_finishing: bool,
    /// The connect has ended, but perhaps at a relay that will find no server.
    pub is_connected: bool,
    /// Whether the client has left Nagle's algorithm on, until the wire has been told.
    pub nagle: Option<bool>,
    /// Whether "connected" is still to be said.
    pub is_unannounced: bool,
    /// The address that the client is trying, or has reached.
    pub target: Option<SocketAddr>,
    pub was_heard: bool,
    pub has_sent: bool,
    pub has_ended: bool,
    /// Bytes that were given to send, and have not come back.
    pub unechoed: usize,
    /// While another of the server's addresses may be the right one: what to send again there.
    pub replay: Option<Vec<Vec<u8>>>,
    pub had_no_reply: bool,
}

impl User<'_> {
    pub fn next_message(&self) -> Option<Vec<u8>> {
        let mut shared = self.lock();
        let message = shared.unsent.pop_front()?;
        if let Some(replay) = &mut shared.replay {
            replay.push(message.clone());
        }
        if shared.unsent.is_empty() {
            shared.console.wake();
        }
        Some(message)
    }

    /// Whether the last message has been taken.
    pub fn is_done(&self) -> bool {
        let shared = self.lock();
        shared.is_finishing && shared.unsent.is_empty()
    }

    /// Whether to stop at once.
    pub fn has_left(&self) -> bool {
        let shared = self.lock();
        (self.should_stop)() || (shared.had_no_reply && shared.replay.is_some())
    }

    pub fn tell(&self, report: Report) {
        let mut shared = self.lock();
        let line = match report {
            Report::Connected { nodelay } => {
                shared.nagle = Some(!nodelay);
                shared.is_connected = true;
                shared.console.wake();
                return;
            }
            Report::Sent(bytes) => {
                shared.has_sent = true;
                format!("sent {} bytes: {}", bytes.len(), Quoted(bytes))
            }
            Report::Received(bytes) => {
                shared.confirm_server();
                shared.unechoed = shared.unechoed.saturating_sub(bytes.len());
                format!("received {} bytes: {}", bytes.len(), Quoted(bytes))
            }
            Report::NoReply(bytes) => {
                shared.had_no_reply = true;
                format!("no reply to {}", Quoted::preview(bytes))
            }
        };
        if shared.prints {
            plain::say(line);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap()
    }
}

impl Shared {
    pub fn aim_at(&mut self, target: SocketAddr, is_last_address: bool) {
        self.target = Some(target);
        self.replay = if is_last_address { None } else { Some(Vec::new()) };
    }

    /// That address was the wrong one, so what was sent there goes back to the front of the queue.
    pub fn start_over(&mut self, replay: Vec<Vec<u8>>) {
        for message in replay.into_iter().rev() {
            self.unsent.push_front(message);
        }
        self.is_connected = false;
        self.had_no_reply = false;
    }

    pub fn confirm_server(&mut self) {
        self.was_heard = true;
        self.replay = None;
    }
}
