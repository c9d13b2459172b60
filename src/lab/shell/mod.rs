//! `socketlab shell`: a shell or a command inside the kernel wire, so that anyone's own programs meet real TCP loss.

#[cfg(target_os = "linux")]
mod supervise;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::anyhow;

use crate::app::link_options::LinkOptions;
use crate::app::logging::LogFile;
use crate::link::kernel::{self, CLIENT_TARGET_IP};
use crate::link::{Wire, WireStats};
#[cfg(target_os = "linux")]
use supervise::supervise;

/// Holds the link, for a prompt to show.
const VARIABLE: &str = "SOCKETLAB_LINK";

/// The exit statuses that a shell gives.
const NOT_FOUND: u8 = 127;
const CANNOT_RUN: u8 = 126;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    link: LinkOptions,
    /// Fix the link's randomness
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Where logs go
    #[arg(long, value_name = "DIR", default_value = "logs")]
    log_dir: PathBuf,
    /// What to run [default: your shell]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if kernel::has_entered() {
        return run_inside(&args);
    }
    let instead = "Without it, `socketlab relay` puts a server behind a bad link, with TCP's loss modelled.";
    kernel::probe().map_err(|cause| anyhow!("{cause}\n{instead}"))?;
    let mut inner_half = kernel::child_command()?;
    inner_half.args(std::env::args_os().skip(1));
    Ok(supervise(&mut inner_half)?)
}

fn run_inside(args: &Args) -> anyhow::Result<ExitCode> {
    let link = args.link.load_or("perfect")?;
    let link = link.with_seed(args.seed.or(link.seed()));
    let log = LogFile::start(&args.log_dir, "socketlab", "shell");
    log::info!(target: "run", role = "shell", link:%, wire = "kernel"; "start");
    let wire = Wire::kernel(link.specs[0])?;
    wire.follow(&link);

    let users_shell = std::env::var_os("SHELL").filter(|shell| !shell.is_empty());
    let shell = [users_shell.unwrap_or_else(|| "sh".into())];
    let words = if args.command.is_empty() { &shell } else { &args.command[..] };
    if args.command.is_empty() {
        remark(&format!(
            "This shell is inside the kernel wire: {link}\nStart a server on all addresses (0.0.0.0), and point its \
             client at {CLIENT_TARGET_IP}.\nNothing outside can be reached. `exit` leaves, and ends all that you started."
        ));
    }
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env(VARIABLE, link.to_string());
    let status = supervise(&mut command).unwrap_or_else(|error| {
        remark(&format!("error: cannot run {:?}: {error}", words[0]));
        ExitCode::from(if error.kind() == std::io::ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN })
    });

    let WireStats { packets, lost, ip_bytes, missed, .. } = wire.stats();
    log::info!(target: "run", packets, lost, ip_bytes, missed; "summary");
    // Nobody is left to receive what is still on its way.
    wire.set_spec("loss=100%".parse()?);
    drop(wire);
    remark(&match packets {
        0 => format!("no packet crossed the link; a client must call {CLIENT_TARGET_IP}, and not localhost"),
        _ => format!("{packets} packets, of which the link dropped {lost}"),
    });
    remark(&log.finish());
    Ok(status)
}

/// Stdout is the command's own.
fn remark(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

#[cfg(not(target_os = "linux"))]
fn supervise(_: &mut Command) -> std::io::Result<ExitCode> {
    Err(std::io::ErrorKind::Unsupported.into())
}
