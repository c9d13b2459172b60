//! Failures, each with its likely cause and what to try.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;

use anyhow::anyhow;

use super::Run;
use crate::cli::options::Role;
use crate::run::Ending;
use crate::transport::{DisconnectReason, TransportKind};

pub fn failed_listen(address: SocketAddr, error: io::Error) -> anyhow::Error {
    let advice = match error.kind() {
        ErrorKind::AddrInUse => "Another program has that port. Stop it, or choose another with --port (0 picks one).",
        ErrorKind::PermissionDenied => "Ports below 1024 need special rights. Choose a higher one with --port.",
        ErrorKind::AddrNotAvailable => "That is not an address of this machine. Use --lan to listen on all of them.",
        _ => "Try another --port or --bind.",
    };
    anyhow!("cannot listen on {address}: {error}. {advice}")
}

/// `cause` is what this end saw, which is seldom enough to tell the reasons apart.
pub fn failed_join(run: &Run, server: SocketAddr, cause: impl std::fmt::Display) -> anyhow::Error {
    let binary = run.info.binary;
    let mut message = format!(
        "cannot join {server}: {cause}. Is a server running there (`{binary} server`)? One on another machine needs \
         --lan, and may be hidden by a firewall, by Wi-Fi client isolation, or by macOS's Local Network permission."
    );
    if run.transport == TransportKind::Udp && !run.info.is_bare() {
        message += " Some networks block UDP: try --transport tcp.";
    }
    anyhow!(message)
}

/// Whether your seat's ending makes the run a failure.
pub fn judge(run: &Run, server: SocketAddr, ending: &Ending, was_admitted: bool) -> anyhow::Result<()> {
    let chapter = run.info.binary;
    Err(match ending {
        Ending::Left if was_admitted => return Ok(()),
        Ending::Left => failed_join(run, server, "the run ended before it answered"),
        Ending::NeverConnected(DisconnectReason::ServerFull) => anyhow!("the server at {server} is full; try later"),
        Ending::NeverConnected(reason) => failed_join(run, server, reason),
        Ending::Unanswered => anyhow!("{server} did not answer the hello; is it a {chapter} server?"),
        Ending::Goodbye(reason) if was_admitted => anyhow!("the server said goodbye: {reason}"),
        Ending::Goodbye(reason) => anyhow!("the server at {server} refused us: {reason}"),
        Ending::Lost(DisconnectReason::TimedOut) if run.role == Role::Solo => {
            anyhow!("the server went silent: no heartbeat crossed the link in time. Start again, with less loss.")
        }
        Ending::Lost(reason) => {
            anyhow!("lost the server at {server}: {reason}. Check that it still runs, and join again.")
        }
        Ending::Failed(reason) => anyhow!("{reason}"),
    })
}
