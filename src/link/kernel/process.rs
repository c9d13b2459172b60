//! Entering the private network: in this process, in a child, or in a trial.

use std::net::UdpSocket;
use std::process::{self, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, io};

use super::network::{CLIENT_TARGET_IP, SERVER_IP, Unavailable};
use super::os;
use crate::link::{LinkSpec, Wire};

/// These mark a child. They hold the parent's process id, so that a grandchild that inherits one is not fooled.
const RUN_MARK: &str = "SOCKETLAB_KERNEL_CHILD";
const PROBE_MARK: &str = "SOCKETLAB_KERNEL_PROBE";

const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

static ENTERED: AtomicBool = AtomicBool::new(false);

/// Leaves the real network for a private one, for good. Call it before any thread starts.
pub fn enter() -> Result<(), Unavailable> {
    os::enter()?;
    ENTERED.store(true, Ordering::Relaxed);
    Ok(())
}

/// Whether this process is inside the private network.
pub fn has_entered() -> bool {
    ENTERED.load(Ordering::Relaxed)
}

/// Call this first in `main`. In a child from [`child_command`] it enters the private network and returns true.
/// In a child of [`probe`] it does not return.
pub fn start_up() -> Result<bool, Unavailable> {
    let marked = |mark| env::var(mark).is_ok_and(|parent| os::is_parent(&parent));
    if marked(PROBE_MARK) {
        if let Err(Unavailable { cause, remedy }) = trial() {
            println!("{cause}\n{remedy}");
            process::exit(1);
        }
        process::exit(0);
    }
    if !marked(RUN_MARK) {
        return Ok(false);
    }
    enter()?;
    Ok(true)
}

/// Finds out whether the kernel wire works here. Only a trial can tell: some systems grant the namespace, and then
/// refuse every right inside it.
pub fn probe() -> Result<(), Unavailable> {
    os::supported()?;
    let output = marked_command(PROBE_MARK)
        .and_then(|mut command| command.stdin(Stdio::null()).output())
        .map_err(|error| Unavailable::unexpected("starting a child process", error))?;
    if output.status.success() {
        return Ok(());
    }
    match String::from_utf8_lossy(&output.stdout).trim().split_once('\n') {
        Some((cause, remedy)) => Err(Unavailable::new(cause, remedy)),
        None => Err(Unavailable::unexpected("the trial in a child process", output.status)),
    }
}

/// This program again, marked so that its [`start_up`] enters the private network. Add the arguments.
///
/// The child gets SIGTERM when the *thread* that spawned it ends, so spawn it from the thread that waits for it.
pub fn child_command() -> io::Result<Command> {
    os::supported().map_err(|unavailable| io::Error::new(io::ErrorKind::Unsupported, unavailable))?;
    marked_command(RUN_MARK)
}

fn marked_command(mark: &str) -> io::Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.env(mark, process::id().to_string());
    os::end_with_parent(&mut command);
    Ok(command)
}

fn trial() -> Result<(), Unavailable> {
    enter()?;
    pass_one_packet().map_err(|error| Unavailable::unexpected("a test packet", error))
}

fn pass_one_packet() -> io::Result<()> {
    let _wire = Wire::kernel(LinkSpec::default())?;
    let socket = UdpSocket::bind((SERVER_IP, 0))?;
    socket.set_read_timeout(Some(PROBE_TIMEOUT))?;
    socket.send_to(b"probe", (CLIENT_TARGET_IP, socket.local_addr()?.port()))?;
    socket.recv(&mut [0; 8])?;
    Ok(())
}
