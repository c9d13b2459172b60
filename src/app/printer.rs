//! Stdout when it is a pipe or a file. A thread writes it, so that a reader who has stopped cannot make us deaf to a signal.

use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, Once};
use std::time::Duration;

use super::signals;

/// With this much unwritten, whoever prints waits.
const MAX_WAITING: usize = 64 << 10;
/// Small, so that a slow reader shows progress.
const PIECE: usize = 4 << 10;
/// Once we are asked to stop, a reader who takes nothing for this long is given up on.
const PATIENCE: Duration = Duration::from_secs(2);

struct Queue {
    waiting: Vec<u8>,
    /// Those and the ones that the thread has taken.
    unwritten: usize,
    is_abandoned: bool,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { waiting: Vec::new(), unwritten: 0, is_abandoned: false });
static HAS_BYTES: Condvar = Condvar::new();
static HAS_WRITTEN: Condvar = Condvar::new();

/// `on_written` is told how each write went, on the thread.
pub fn print(text: &str, on_written: fn(io::Result<()>)) {
    static START: Once = Once::new();
    START.call_once(|| {
        std::thread::spawn(move || write_for_ever(on_written));
    });
    let mut queue = wait_until_at_most(MAX_WAITING);
    if !queue.is_abandoned {
        queue.waiting.extend(text.as_bytes());
        queue.unwritten += text.len();
        HAS_BYTES.notify_one();
    }
}

/// Waits until all has been written. Fails if the reader was given up on.
pub fn flush() -> io::Result<()> {
    if wait_until_at_most(0).is_abandoned {
        return Err(io::Error::other("whoever has it has stopped reading"));
    }
    Ok(())
}

fn wait_until_at_most(unwritten: usize) -> MutexGuard<'static, Queue> {
    let mut queue = QUEUE.lock().unwrap();
    while queue.unwritten > unwritten && !queue.is_abandoned {
        let is_stopping = signals::stop_requested();
        let before = queue.unwritten;
        (queue, _) = HAS_WRITTEN.wait_timeout_while(queue, PATIENCE, |queue| queue.unwritten == before).unwrap();
        if is_stopping && queue.unwritten == before {
            queue.is_abandoned = true;
        }
    }
    queue
}

fn write_for_ever(on_written: fn(io::Result<()>)) {
    loop {
        let mut queue = HAS_BYTES.wait_while(QUEUE.lock().unwrap(), |queue| queue.waiting.is_empty()).unwrap();
        let bytes = std::mem::take(&mut queue.waiting);
        drop(queue);
        for piece in bytes.chunks(PIECE) {
            on_written(io::stdout().write_all(piece));
            QUEUE.lock().unwrap().unwritten -= piece.len();
            HAS_WRITTEN.notify_all();
        }
    }
}
