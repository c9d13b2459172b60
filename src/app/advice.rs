//! Failures, each with what was seen and, where the evidence allows, what to try.
//!
//! No advice guesses a cause that we have evidence against, or names an option that this run would refuse.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;

use anyhow::{anyhow, bail};

use super::route::Route;
use super::run::Run;
use crate::link::{Link, LinkSpec};
use crate::multiplayer::Ending;
use crate::transport::{DisconnectReason, TransportKind};

/// `port_option` is how this command is given its port.
pub fn failed_listen(address: SocketAddr, port_option: &str, error: io::Error) -> anyhow::Error {
    let advice = match error.kind() {
        ErrorKind::AddrInUse => {
            format!(" Another program has that port. Stop it, or choose another with {port_option} (0 picks one).")
        }
        ErrorKind::PermissionDenied if (1..1024).contains(&address.port()) => {
            format!(" Ports below 1024 need special rights. Choose a higher one with {port_option}.")
        }
        ErrorKind::PermissionDenied => format!(
            " The system reserves that port, as Hyper-V and WSL2 do, or a firewall forbids it. Try another {port_option}."
        ),
        ErrorKind::AddrNotAvailable if !address.ip().is_loopback() => {
            " That is not an address of this machine. Give --lan in place of --bind to listen on all of them."
                .to_owned()
        }
        _ if lacks_zone(address) => ZONE.to_owned(),
        _ => String::new(),
    };
    anyhow!("cannot listen on {address}: {error}.{advice}")
}

const ZONE: &str = " A link-local address needs its zone, as in fe80::2%eth0.";

fn lacks_zone(address: SocketAddr) -> bool {
    matches!(address, SocketAddr::V6(address) if address.ip().is_unicast_link_local() && address.scope_id() == 0)
}

/// What is known of your own client's run, beside how it ended.
pub struct Evidence<'a> {
    pub run: &'a Run,
    pub route: &'a Route,
    /// As its players know it.
    pub server: SocketAddr,
}

impl Evidence<'_> {
    /// Whether your ending makes the run a failure. `unconfirmed` counts messages that may not have arrived.
    pub fn judge(&self, ending: &Ending, admitted: bool, unconfirmed: u64) -> anyhow::Result<()> {
        let messages = if unconfirmed == 1 { "message" } else { "messages" };
        let place = self.run.name_place(self.server);
        match (self.explain(ending, admitted), unconfirmed) {
            (Some(error), 1..) if admitted => bail!("{unconfirmed} {messages} may not have arrived: {error}"),
            (Some(error), _) => Err(error),
            (None, 1..) => {
                bail!("{unconfirmed} {messages} may not have arrived: the run ended before {place} confirmed")
            }
            (None, 0) => Ok(()),
        }
    }

    fn explain(&self, ending: &Ending, admitted: bool) -> Option<anyhow::Error> {
        let place = self.run.name_place(self.server);
        Some(match ending {
            Ending::Left if admitted => return None,
            Ending::Left => self.failed_join("the run ended before it answered", DisconnectReason::NoAnswer),
            Ending::NeverConnected(DisconnectReason::ServerFull) => anyhow!("the server at {place} is full; try later"),
            Ending::NeverConnected(reason) => self.failed_join(reason, *reason),
            Ending::Unanswered if self.is_own_server() || self.bad_link().is_some() => {
                anyhow!("{place} did not answer the hello.{}", self.blame_link())
            }
            Ending::Unanswered => anyhow!("{place} did not answer the hello; is it a {} server?", self.run.info.binary),
            Ending::Goodbye(reason) if admitted => anyhow!("the server said goodbye: {reason}"),
            Ending::Goodbye(reason) => anyhow!("the server at {place} refused us: {reason}"),
            Ending::Lost(reason) => self.lost_server(reason, *reason),
            Ending::Failed(reason) => anyhow!("{reason}"),
        })
    }

    /// `seen` is what this end saw, and `reason` the nearest word for it.
    pub fn failed_join(&self, seen: impl Display, reason: DisconnectReason) -> anyhow::Error {
        let server = self.server;
        // A model wire takes every connection, and finds out only then that no server is behind it.
        let wire = self.route.wire.as_ref().map(|wire| wire.stats()).unwrap_or_default();
        let is_vague =
            matches!(reason, DisconnectReason::NoAnswer | DisconnectReason::ClosedByPeer | DisconnectReason::Io(_));
        if is_vague && wire.refused > 0 && wire.reached.is_none() && !self.is_own_server() {
            return anyhow!("cannot join {server}: the link cannot reach it.{}", self.start_a_server());
        }
        match &self.run.via {
            Some(via) if !self.is_own_server() && reason == DisconnectReason::NoAnswer && via.was_ever_accepted() => {
                anyhow!("cannot meet at {server}: the room's host does not answer")
            }
            Some(_) if !self.is_own_server() => anyhow!("cannot meet at {server}: {seen}.{}", meeting_advice(reason)),
            _ => anyhow!("cannot join {server}: {seen}.{}", self.joining_advice(reason)),
        }
    }

    fn joining_advice(&self, reason: DisconnectReason) -> String {
        use DisconnectReason::*;

        match reason {
            Paused(_) => DEBUGGER.to_owned(),
            _ if self.is_own_server() => self.blame_link(),
            CodeNeeded | WrongCode => {
                " Ask its host for the code that it shows now, and give it with --code, or in the start screen's field."
                    .to_owned()
            }
            NotSecure => " Start it with --secure, or join without --code and SOCKETLAB_CODE.".to_owned(),
            Io(_) if lacks_zone(self.server) => ZONE.to_owned(),
            Io(ErrorKind::NetworkUnreachable | ErrorKind::NetworkDown) => " This machine has no way there.".to_owned(),
            Refused => self.start_a_server(),
            NoAnswer if self.is_cable_out() => self.blame_link(),
            NoAnswer | Io(ErrorKind::HostUnreachable | ErrorKind::TimedOut) => {
                self.start_a_server() + &self.what_may_hide_it() + &self.blame_link()
            }
            ClosedByPeer | Oversized(_) | Protocol | Io(ErrorKind::ConnectionReset) => {
                format!(" Something listens there, and is full or is no {} server.", self.run.info.binary)
            }
            _ => String::new(),
        }
    }

    pub fn lost_server(&self, seen: impl Display, reason: DisconnectReason) -> anyhow::Error {
        use DisconnectReason::*;

        let advice = match reason {
            Paused(_) => DEBUGGER.to_owned(),
            LargeDatagramsLost if self.run.via.is_some() && !self.is_own_server() => " Try another network.".to_owned(),
            LargeDatagramsLost => format!(" Try --transport tcp.{}", self.blame_link()),
            TimedOut | Stalled if self.is_own_server() || self.is_cable_out() => self.blame_link() + LONGER,
            _ if self.is_own_server() => self.blame_link(),
            TimedOut => format!(" Check that it still runs.{}{LONGER}", self.blame_link()),
            Stalled => self.blame_link() + LONGER,
            Refused | ClosedByPeer | ClosedMidMessage | Cut | Io(_) => {
                " Check that it still runs, and join again.".to_owned()
            }
            _ => String::new(),
        };
        anyhow!("lost the server at {}: {seen}.{advice}", self.run.name_place(self.server))
    }

    fn is_own_server(&self) -> bool {
        !self.run.role.is_join()
    }

    fn start_a_server(&self) -> String {
        let lan = if self.server.ip().is_loopback() { "" } else { " One on another machine needs --lan." };
        format!(" Is a server running there (`{} server`)?{lan}", self.run.info.binary)
    }

    fn what_may_hide_it(&self) -> String {
        if self.server.ip().is_loopback() {
            return String::new();
        }
        let may_use_tcp = self.run.transport == TransportKind::Udp && !self.run.info.is_bare();
        let udp = if may_use_tcp { " Some networks block UDP: try --transport tcp." } else { "" };
        format!(" A firewall may hide it, or Wi-Fi client isolation, or macOS's Local Network permission.{udp}")
    }

    /// The link as it is now, if it does anything at all.
    fn bad_link(&self) -> Option<Link> {
        let wire = self.route.wire.as_ref()?;
        let (as_given, _) = self.run.link.as_ref()?;
        let mut link = Link::of(wire.specs());
        link.traces = as_given.traces.clone();
        (link != Link::from(LinkSpec::default())).then_some(link)
    }

    fn is_cable_out(&self) -> bool {
        self.bad_link().is_some_and(|link| link.specs.iter().any(|spec| spec.loss == 1.0))
    }

    fn blame_link(&self) -> String {
        self.bad_link().map_or(String::new(), |link| format!(" The link was {link}."))
    }
}

const DEBUGGER: &str = " For work in a debugger, start both ends with --timeout 0.";
const LONGER: &str = " --timeout waits longer.";

fn meeting_advice(reason: DisconnectReason) -> &'static str {
    match reason {
        DisconnectReason::NoRendezvous | DisconnectReason::NoAnswer => {
            " Is `socketlab rendezvous --lan` running there, with its UDP port open?"
        }
        DisconnectReason::UnknownRoom => " Check the code, and that its host runs with the same --via.",
        DisconnectReason::HostLeft => " If it has started again, it has a new code: ask for that.",
        DisconnectReason::Paused(_) => DEBUGGER,
        _ => "",
    }
}
