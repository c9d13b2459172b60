//! The Linux calls that run a command so that nothing which it starts outlives it.
//!
//! As a *subreaper*, this process becomes the parent of every orphan below it, even of one that has left its session.
//! So ending its own children until it has none ends them all, and nothing else.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, io};

use libc::{SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, c_int, pid_t};
use signal_hook::iterator::Signals;

use crate::app::ui::job_control::is_in_foreground;

/// How long a process that has been asked to end gets before it is killed.
const GRACE: Duration = Duration::from_secs(2);
/// No signal says that an orphan has become ours, so we look this often.
const LOOK_EVERY: Duration = Duration::from_millis(10);
/// A shell's exit status for a command that a signal ended is this, plus the signal.
const ENDED_BY_SIGNAL: c_int = 128;

/// Returns the command's exit status, or 128 plus the signal that ended it.
pub fn supervise(command: &mut Command) -> io::Result<ExitCode> {
    let mut signals = Signals::new([SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGALRM])?;
    // SAFETY: it takes no pointers.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong) };
    let child = command.spawn()?.id() as pid_t;
    let status = wait_for(child, &mut signals);
    end_the_rest()?;
    let code = match (status.code(), status.signal()) {
        (Some(code), _) => code,
        (None, Some(signal)) => ENDED_BY_SIGNAL + signal,
        (None, None) => 1,
    };
    Ok(ExitCode::from(code as u8))
}

/// Passes signals on to `child` until it ends.
fn wait_for(child: pid_t, signals: &mut Signals) -> ExitStatus {
    for signal in signals.forever() {
        match signal {
            SIGCHLD => {
                while let Some((id, status)) = reap() {
                    if id == child {
                        return status;
                    }
                }
            }
            // It came from the keyboard, so the command has had it too, and may live on.
            SIGINT | SIGQUIT if is_in_foreground() == Some(true) => {}
            SIGINT | SIGQUIT => send(child, signal),
            SIGALRM => send(child, SIGKILL),
            _ => {
                send(child, signal);
                // Our own inner half has a grace of its own to give, and must not be killed meanwhile.
                if crate::link::kernel::has_entered() {
                    // SAFETY: it takes no pointers.
                    unsafe { libc::alarm(GRACE.as_secs() as u32) };
                }
            }
        }
    }
    unreachable!("signals never run out")
}

fn end_the_rest() -> io::Result<()> {
    let kill_at = Instant::now() + GRACE;
    let mut asked = Vec::new();
    loop {
        while reap().is_some() {}
        let children = children()?;
        // One that has changed its user cannot be killed, so the wait has an end.
        if children.is_empty() || Instant::now() > kill_at + GRACE {
            return Ok(());
        }
        for child in children {
            if Instant::now() > kill_at {
                send(child, SIGKILL);
            } else if !asked.contains(&child) {
                asked.push(child);
                send(child, SIGTERM);
                send(child, SIGCONT);
            }
        }
        std::thread::sleep(LOOK_EVERY);
    }
}

fn children() -> io::Result<Vec<pid_t>> {
    let parent_line = format!("\nPPid:\t{}\n", std::process::id());
    let is_ours =
        |id: &pid_t| fs::read_to_string(format!("/proc/{id}/status")).is_ok_and(|it| it.contains(&parent_line));
    let entries = fs::read_dir("/proc")?.flatten();
    let processes = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    Ok(processes.filter(is_ours).collect())
}

/// Collects a child that has ended, if there is one.
fn reap() -> Option<(pid_t, ExitStatus)> {
    let mut status = 0;
    // SAFETY: the system writes one `int` to `status`.
    let id = unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG) };
    (id > 0).then(|| (id, ExitStatus::from_raw(status)))
}

fn send(child: pid_t, signal: c_int) {
    // SAFETY: it takes no pointers. The id is that of a child which we have not reaped, so no stranger can have it.
    unsafe { libc::kill(child, signal) };
}
