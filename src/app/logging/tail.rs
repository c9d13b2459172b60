//! The last entries of the log, kept for the screen.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::entry::Entry;
use crate::sys::Waker;

const KEPT_ENTRIES: usize = 1_000;
/// A real-time game's messages come too fast to read, and would push its events off the screen. So one is shown now and then.
const MESSAGE_EVERY: Duration = Duration::from_millis(400);

struct Tail {
    entries: VecDeque<Arc<Entry>>,
    last_message: Option<Instant>,
    changed: bool,
    watcher: Option<Waker>,
}

static TAIL: Mutex<Tail> =
    Mutex::new(Tail { entries: VecDeque::new(), last_message: None, changed: false, watcher: None });

pub(super) fn clear() {
    TAIL.lock().unwrap().entries.clear();
}

pub(super) fn push(entry: Entry) {
    let mut tail = TAIL.lock().unwrap();
    if entry.value("says").is_some() {
        if tail.last_message.is_some_and(|last| last.elapsed() < MESSAGE_EVERY) {
            return;
        }
        tail.last_message = Some(Instant::now());
    }
    if tail.entries.len() == KEPT_ENTRIES {
        tail.entries.pop_front();
    }
    tail.entries.push_back(Arc::new(entry));
    if !tail.changed
        && let Some(waker) = &tail.watcher
    {
        waker.wake();
    }
    tail.changed = true;
}

/// Wakes a screen's loop when any thread logs a line.
pub fn watch(waker: Waker) {
    TAIL.lock().unwrap().watcher = Some(waker);
}

/// Whether a line has come since [`last`] was called.
pub fn has_changed() -> bool {
    TAIL.lock().unwrap().changed
}

/// The next line wakes the watcher again, as it does after [`last`].
pub fn mark_seen() {
    TAIL.lock().unwrap().changed = false;
}

/// Up to `count` of the newest entries, oldest first.
pub fn last(count: usize) -> Vec<Arc<Entry>> {
    let mut tail = TAIL.lock().unwrap();
    tail.changed = false;
    let older = tail.entries.len().saturating_sub(count);
    tail.entries.iter().skip(older).cloned().collect()
}

/// All that are kept, oldest first.
pub fn all() -> Vec<Arc<Entry>> {
    last(KEPT_ENTRIES)
}

/// The newest `count` as the text of a pane, without the keys in `left_out`.
pub fn pane(count: usize, left_out: &[&str]) -> String {
    let lines = last(count).into_iter().map(|entry| format!("{} {}", entry.who, entry.brief(left_out)));
    Vec::from_iter(lines).join("\n")
}
