//! Ctrl-Z and `fg`, on Unix: the shell gets its terminal back as it was, and the screen is drawn again afterwards.

use std::io;
use std::mem::MaybeUninit;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use signal_hook::consts::{SIGCONT, SIGTSTP};
use signal_hook::iterator::Signals;

use super::modes;

/// The process that this one is waiting for, or 0.
static CHILD: AtomicU32 = AtomicU32::new(0);

/// From now on a thread looks after both signals, wherever they come from.
pub fn install() -> io::Result<()> {
    static INSTALL: Once = Once::new();
    let mut result = Ok(());
    INSTALL.call_once(|| match Signals::new([SIGTSTP, SIGCONT]) {
        Ok(signals) => {
            std::thread::spawn(|| serve(signals));
        }
        Err(error) => result = Err(error),
    });
    result
}

/// Runs `wait`, during which this process stops only after `child` has. The shell watches us alone. If we stopped
/// first, it would take a terminal that the child has not put back, and a quick `fg` could come before the child's stop.
pub fn stopping_after<T>(child: u32, wait: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    install()?;
    CHILD.store(child, Ordering::SeqCst);
    let result = wait();
    CHILD.store(0, Ordering::SeqCst);
    result
}

/// Waits for the child, if there is one, to stop. Returns false if it ends instead.
fn child_has_stopped() -> bool {
    let child = CHILD.load(Ordering::SeqCst);
    if child == 0 {
        return true;
    }
    // SAFETY: all zeroes is a valid `siginfo_t`, which the system fills. `WNOWAIT` leaves the status to its owner.
    unsafe {
        let mut status: libc::siginfo_t = std::mem::zeroed();
        libc::waitid(libc::P_PID, child, &raw mut status, libc::WSTOPPED | libc::WEXITED | libc::WNOWAIT);
        status.si_code == libc::CLD_STOPPED
    }
}

fn serve(mut signals: Signals) {
    for signal in signals.forever() {
        if signal == SIGTSTP && child_has_stopped() {
            modes::hide();
            stop_until_continued();
        }
        modes::show_again(wait_for_foreground);
    }
}

/// What Ctrl-Z does outside raw mode. It stops the whole job, since the menu or the kernel wire may be our parent.
pub fn suspend() {
    modes::hide();
    // SAFETY: `kill` takes no pointers, and 0 is our own process group.
    unsafe { libc::kill(0, SIGTSTP) };
}

/// The signal's usual effect. Unlike SIGSTOP, the system ignores it where there is no shell to type `fg` into.
fn stop_until_continued() {
    // SAFETY: all zeroes is a valid `sigaction`, and means the default. The handler that it replaces is put back.
    unsafe {
        let usual = std::mem::zeroed();
        let mut ours = std::mem::zeroed();
        libc::sigaction(SIGTSTP, &raw const usual, &raw mut ours);
        libc::raise(SIGTSTP);
        libc::sigaction(SIGTSTP, &raw const ours, std::ptr::null_mut());
    }
}

/// Whether this job has the terminal on its stdin. `None` if that is not our terminal.
pub fn is_in_foreground() -> Option<bool> {
    // SAFETY: it takes no pointers.
    let foreground = unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) };
    // SAFETY: it takes nothing.
    let ours = unsafe { libc::getpgrp() };
    (foreground >= 0).then_some(foreground == ours)
}

/// After `bg` the terminal is still the shell's. This call stops a job in the background until it is in front.
fn wait_for_foreground() {
    // SAFETY: it takes no pointers.
    while unsafe { libc::tcdrain(libc::STDIN_FILENO) } != 0
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
}

/// Runs `work`, and then puts the terminal's settings back as they were.
pub fn keeping_settings<T>(work: impl FnOnce() -> T) -> T {
    let mut settings = MaybeUninit::uninit();
    // SAFETY: the system fills `settings`, which are used only if it says that it has.
    let is_saved = unsafe { libc::tcgetattr(libc::STDIN_FILENO, settings.as_mut_ptr()) } == 0;
    let result = work();
    if is_saved {
        // SAFETY: as above.
        unsafe { libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, settings.as_ptr()) };
    }
    result
}
