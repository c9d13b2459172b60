//! Where a thread waits, and how another ends that wait.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use mio::{Events, Poll, Registry, Token};

const EVENTS_A_WAIT: usize = 1024;

/// A `Poll` with its waker.
pub struct Reactor {
    pub poll: Poll,
    /// The sockets that the last wait found ready.
    pub ready: Events,
    pub waker: Waker,
}

impl Reactor {
    pub fn new() -> io::Result<Self> {
        let poll = Poll::new()?;
        let waker = Waker::new(poll.registry())?;
        Ok(Self { poll, ready: Events::with_capacity(EVENTS_A_WAIT), waker })
    }

    /// Blocks until there is something to do, or until `deadline`, and returns the time.
    pub fn wait(&mut self, deadline: Option<Instant>) -> io::Result<Instant> {
        let timeout = deadline.map(|at| at.saturating_duration_since(Instant::now()));
        match self.poll.poll(&mut self.ready, timeout) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => self.ready.clear(),
            result => result?,
        }
        Ok(Instant::now())
    }
}

/// Ends a loop's wait from another thread. Put your news in a channel first, and then wake the loop to look.
#[derive(Clone, Debug, Default)]
pub struct Waker(Option<Arc<mio::Waker>>);

impl Waker {
    pub(crate) const TOKEN: Token = Token(usize::MAX);

    pub(crate) fn new(registry: &Registry) -> io::Result<Self> {
        let waker = mio::Waker::new(registry, Self::TOKEN)?;
        Ok(Self(Some(Arc::new(waker))))
    }

    /// The loop's wait returns at once. If it is not waiting now, its next wait does.
    pub fn wake(&self) {
        if let Some(waker) = &self.0 {
            // This fails only when the loop has gone.
            let _ = waker.wake();
        }
    }

    /// A simulated loop never waits, and has nothing to wake.
    pub(crate) fn is_simulated(&self) -> bool {
        self.0.is_none()
    }
}
