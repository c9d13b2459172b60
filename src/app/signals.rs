//! Ctrl-C, SIGTERM and a closed terminal all mean the same: stop tidily.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once, mpsc};

use crate::sys::Waker;

type Hook = Box<dyn Fn() + Send>;

static STOP: AtomicBool = AtomicBool::new(false);
static HOOK: Mutex<Option<Hook>> = Mutex::new(None);

pub fn stop_requested() -> bool {
    STOP.load(Ordering::SeqCst)
}

/// Does what a signal does.
pub fn request_stop() {
    STOP.store(true, Ordering::SeqCst);
    if let Some(hook) = &*HOOK.lock().unwrap() {
        hook();
    }
}

/// From now on a signal calls `hook`, in place of any earlier one, and no longer kills the process.
pub fn on_stop(hook: impl Fn() + Send + 'static) {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| ctrlc::set_handler(request_stop).expect("no other code handles signals"));
    *HOOK.lock().unwrap() = Some(Box::new(hook));
    if stop_requested() {
        request_stop();
    }
}

/// From now on a signal wakes this poll, whose loop should then look at [`stop_requested`].
pub fn wake_on_stop(waker: Waker) {
    on_stop(move || {
        waker.wake();
    });
}

/// The user asked to stop before the run had begun. It unwinds like an error, and is none.
#[derive(Debug, thiserror::Error)]
#[error("stopped")]
pub struct Stopped;

/// Waits for blocking `work` that cannot be cancelled, on a thread that a signal can abandon.
pub fn unless_stopped<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Stopped> {
    let (sender, receiver) = mpsc::channel();
    let interrupt = sender.clone();
    on_stop(move || {
        let _ = interrupt.send(Err(Stopped));
    });
    std::thread::spawn(move || sender.send(Ok(work())));
    receiver.recv().unwrap_or(Err(Stopped))
}
