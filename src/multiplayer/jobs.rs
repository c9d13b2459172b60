//! Slow work, such as saving a file or hashing a password, happens on another thread so that no tick waits for it.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use crate::sys::Waker;

const MAX_PENDING: usize = 256;

/// Too many jobs are waiting, and this one was not taken.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("too much work is waiting; try again in a moment")]
pub struct Busy;

type Job = Box<dyn FnOnce() + Send>;

/// Slow work that runs off the loop, one job at a time and in order. Each gives a `T`. Dropping this waits for them.
///
/// In the simulator a job runs at once, and takes no virtual time.
pub struct Jobs<T> {
    /// Started by the first job.
    thread: Option<(Sender<Job>, JoinHandle<()>)>,
    results: VecDeque<Receiver<T>>,
}

impl<T> Default for Jobs<T> {
    fn default() -> Self {
        Self { thread: None, results: VecDeque::new() }
    }
}

impl<T: Send + 'static> Jobs<T> {
    /// `waker` is your server's or client's, which gets a turn when the job is done.
    pub fn submit(&mut self, waker: Waker, work: impl FnOnce() -> T + Send + 'static) -> Result<(), Busy> {
        if self.results.len() == MAX_PENDING {
            return Err(Busy);
        }
        let (sender, result) = mpsc::channel();
        if waker.is_simulated() {
            let _ = sender.send(work());
        } else {
            let (jobs, _) = self.thread.get_or_insert_with(start_thread);
            let job = move || {
                let _ = sender.send(work());
                waker.wake();
            };
            jobs.send(Box::new(job)).map_err(|_| Busy)?;
        }
        self.results.push_back(result);
        Ok(())
    }

    /// The oldest job's result, if it is done. Call it in a `while let` at the end of each turn.
    pub fn take_finished(&mut self) -> Option<T> {
        let result = self.results.front()?.try_recv().ok()?;
        self.results.pop_front();
        Some(result)
    }

    /// Blocks until the oldest job is done, if there is one. It is for after the last turn.
    pub fn wait(&mut self) -> Option<T> {
        self.results.pop_front()?.recv().ok()
    }
}

fn start_thread() -> (Sender<Job>, JoinHandle<()>) {
    let (jobs, queue) = mpsc::channel::<Job>();
    let thread = thread::spawn(|| {
        for job in queue {
            job();
        }
    });
    (jobs, thread)
}

impl<T> Drop for Jobs<T> {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.thread.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}
