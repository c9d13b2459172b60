//! Slow work, such as saving a file or hashing a password, happens on another thread so that no tick waits for it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use mio::Waker;

const MAX_PENDING: usize = 256;

/// Who does the work.
#[derive(Clone)]
pub enum Runner {
    /// A thread, started by the first job, which wakes this poll after each.
    Thread(Arc<Waker>),
    /// The caller, at once. Virtual time does not pass meanwhile, so this is for the simulator.
    Inline,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("too much work is waiting; try again in a moment")]
pub struct Busy;

type Job<T> = Box<dyn FnOnce() -> T + Send>;

/// Jobs that run one at a time, in order, and each give a `T`.
pub struct Jobs<T> {
    runner: Runner,
    thread: Option<(Sender<Job<T>>, Receiver<T>)>,
    done_inline: VecDeque<T>,
    pending: usize,
}

impl<T: Send + 'static> Jobs<T> {
    pub fn new(runner: Runner) -> Self {
        Self { runner, thread: None, done_inline: VecDeque::new(), pending: 0 }
    }

    pub fn submit(&mut self, job: impl FnOnce() -> T + Send + 'static) -> Result<(), Busy> {
        if self.pending == MAX_PENDING {
            return Err(Busy);
        }
        match &self.runner {
            Runner::Inline => self.done_inline.push_back(job()),
            Runner::Thread(waker) => {
                let (jobs, _) = self.thread.get_or_insert_with(|| start_thread(waker.clone()));
                jobs.send(Box::new(job)).map_err(|_| Busy)?;
            }
        }
        self.pending += 1;
        Ok(())
    }

    pub fn take_finished(&mut self) -> Option<T> {
        let finished = self.done_inline.pop_front().or_else(|| self.thread.as_ref()?.1.try_recv().ok())?;
        self.pending -= 1;
        Some(finished)
    }

    pub fn is_idle(&self) -> bool {
        self.pending == 0
    }

    /// Whether a result is waiting that no waker will announce.
    pub fn has_finished_inline(&self) -> bool {
        !self.done_inline.is_empty()
    }
}

fn start_thread<T: Send + 'static>(waker: Arc<Waker>) -> (Sender<Job<T>>, Receiver<T>) {
    let ((job_sender, jobs), (results, result_receiver)) = (mpsc::channel::<Job<T>>(), mpsc::channel());
    std::thread::spawn(move || {
        for job in jobs {
            let _ = results.send(job());
            let _ = waker.wake();
        }
    });
    (job_sender, result_receiver)
}
