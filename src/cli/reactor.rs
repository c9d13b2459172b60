//! Where a thread waits: in `mio::Poll`, until a socket is ready, a deadline comes or another thread wakes it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Instant;

use mio::{Events, Poll, Registry, Token, Waker};

/// The token of the waker. Sockets may use any other.
pub const WAKER: Token = Token(usize::MAX - 1);

pub struct Reactor {
    poll: Poll,
    ready: Events,
    waker: Arc<Waker>,
    stop: Arc<AtomicBool>,
}

impl Reactor {
    pub fn new() -> io::Result<Self> {
        let poll = Poll::new()?;
        let waker = Arc::new(Waker::new(poll.registry(), WAKER)?);
        Ok(Self { poll, ready: Events::with_capacity(1024), waker, stop: Arc::default() })
    }

    pub fn registry(&self) -> &Registry {
        self.poll.registry()
    }

    /// For other threads: put something in a channel, then wake this one to look.
    pub fn waker(&self) -> Arc<Waker> {
        self.waker.clone()
    }

    /// Blocks until there is something to do, or until `deadline`, and returns the time.
    pub fn wait(&mut self, deadline: Option<Instant>) -> io::Result<Instant> {
        let timeout = deadline.map(|at| at.saturating_duration_since(Instant::now()));
        match self.poll.poll(&mut self.ready, timeout) {
            // A signal cut the wait short. That is no failure.
            Err(error) if error.kind() == io::ErrorKind::Interrupted => self.ready.clear(),
            result => result?,
        }
        Ok(Instant::now())
    }

    /// The sockets that the last wait found ready.
    pub fn ready(&self) -> &Events {
        &self.ready
    }

    /// Whether this thread's [`Worker`] has been asked to stop.
    pub fn should_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// For a loop that calls `poll` itself: hands over the `Poll`, and a way to ask [`Self::should_stop`].
    pub fn lend_poll<T>(mut self, work: impl FnOnce(&mut Poll, &dyn Fn() -> bool) -> T) -> T {
        work(&mut self.poll, &|| self.stop.load(Ordering::Relaxed))
    }

    /// Moves the reactor to a thread of its own.
    pub fn spawn<T: Send + 'static>(
        self,
        name: &str,
        work: impl FnOnce(Reactor) -> io::Result<T> + Send + 'static,
    ) -> io::Result<Worker<T>> {
        let (waker, stop) = (self.waker(), self.stop.clone());
        let thread = std::thread::Builder::new().name(name.to_owned()).spawn(move || work(self))?;
        Ok(Worker { thread: Some(thread), waker, stop })
    }
}

/// A thread that waits in a [`Reactor`]. Dropping it stops the thread too.
pub struct Worker<T> {
    thread: Option<JoinHandle<io::Result<T>>>,
    waker: Arc<Waker>,
    stop: Arc<AtomicBool>,
}

impl<T> Worker<T> {
    /// Asks the thread to stop, waits for it, and returns what it made.
    pub fn stop(mut self) -> io::Result<T> {
        self.join()
    }

    /// A thread that ends before it is asked to has failed, and `stop` says how.
    pub fn has_ended(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Does not wait.
    pub fn ask_to_stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
        let _ = self.waker.wake();
    }

    fn join(&mut self) -> io::Result<T> {
        self.ask_to_stop();
        let joined = self.thread.take().and_then(|thread| thread.join().ok());
        joined.unwrap_or_else(|| Err(io::Error::other("a thread panicked")))
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        let _ = self.join();
    }
}
