//! Where a run's server listens, where its clients connect, and the wire between them.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Context;

use super::run::Run;
use super::worker::Worker;
use super::{advice, lan};
use crate::app::address::ServerAddress;
use crate::app::options::{Role, fresh_seed};
use crate::app::{plain, signals};
use crate::link::{Wire, WireKind, WireOptions, kernel};
use crate::meet::discovery::{self, Advert};

pub struct Route {
    pub wire: Option<Wire>,
    /// The server as its players know it.
    pub public: SocketAddr,
    /// What this process's clients connect to, best first. With a wire, that is the wire.
    pub targets: Vec<SocketAddr>,
    /// The same without the wire, if the server is in this process.
    pub direct: Vec<SocketAddr>,
    /// The commands that others can type to join.
    pub invitations: Vec<String>,
    /// What the owner of a server that is open to other machines should know.
    pub warnings: Vec<String>,
    announcer: Option<Worker<()>>,
}

impl Route {
    /// Unless the role is `join`, this calls `listen` once, which binds the server and returns the address it got.
    /// `players` is for the answers to searches of the LAN.
    pub fn open(
        run: &Run,
        listen: impl FnOnce(SocketAddr) -> io::Result<SocketAddr>,
        players: impl Fn() -> Option<u32> + Send + 'static,
    ) -> anyhow::Result<Self> {
        let mut route = match &run.role {
            Role::Join { address } => Self::join(run, address)?,
            _ => Self::serve(run, listen)?,
        };
        if let (Some(wire), Some((link, _))) = (&route.wire, &run.link) {
            wire.follow(link);
        }
        route.announce_on_lan(run, players);
        if !run.has_screen {
            route.announce(run);
        }
        Ok(route)
    }

    fn serve(run: &Run, listen: impl FnOnce(SocketAddr) -> io::Result<SocketAddr>) -> anyhow::Result<Self> {
        // Nobody needs to know a solo run's port, and with a free one any number of them can run at once.
        let port = run.options.port.unwrap_or(if run.role == Role::Solo { 0 } else { run.info.port });
        let wanted = run.options.listen.address(port);
        let explain = |error| advice::failed_listen(wanted, "--port", error);
        let mut route = match &run.link {
            None => {
                let public = listen(wanted).map_err(explain)?;
                Self { public, ..Self::straight_to(reachable(public)) }
            }
            Some((link, WireKind::Model)) => {
                let private = listen((Ipv4Addr::LOCALHOST, 0).into())?;
                let wire = Wire::model(wanted, private, link.specs[0]).map_err(explain)?;
                let public = wire.address().context("a model wire has an address")?;
                Self { wire: Some(wire), public, targets: vec![reachable(public)], ..Self::straight_to(private) }
            }
            Some((link, WireKind::Kernel)) => {
                let wire = Wire::kernel(link.specs[0])?;
                let public = listen((kernel::SERVER_IP, port).into())?;
                let target = SocketAddr::from((kernel::CLIENT_TARGET_IP, public.port()));
                Self { wire: Some(wire), targets: vec![target], ..Self::straight_to(public) }
            }
        };
        let public = route.public;
        log::info!(target: "run", address:% = public; "listening");
        if !wanted.ip().is_loopback() && run.code.is_none() {
            log::warn!(target: "run", remedy = "--secure"; "unencrypted");
            let remedy = if run.info.is_bare() { "; from chapter 3 on there is" } else { ", unless you add" };
            route
                .warnings
                .push(format!("not encrypted: others on this network can read and forge it{remedy} --secure"));
        }
        let addresses = addresses_of(public);
        if public.ip().is_unspecified() && addresses == [reachable(public)] {
            route.warnings.push("not on any network now: only programs on this machine can join".to_owned());
        }
        if run.role != Role::Solo {
            route.invitations = invitations(run, &addresses);
        }
        Ok(route)
    }

    fn join(run: &Run, address: &ServerAddress) -> anyhow::Result<Self> {
        if let Some(via) = &run.via {
            return Ok(Self::straight_to(via.rendezvous));
        }
        let address = address.clone();
        let port = run.options.port.unwrap_or(run.info.port);
        let mut targets = signals::unless_stopped(move || address.resolve(port))??;
        let mut route = Self::straight_to(targets[0]);
        if let Some((link, _)) = &run.link {
            let here = (Ipv4Addr::LOCALHOST, 0).into();
            let wire = Wire::model_to_any(here, &targets, link.specs[0], WireOptions::default());
            let wire = wire.context("cannot start the link")?;
            if let Some(relay) = wire.address() {
                targets = vec![relay];
            }
            route.wire = Some(wire);
        }
        route.direct = targets.clone();
        route.targets = targets;
        Ok(route)
    }

    /// With no wire, and no server in this process.
    pub fn straight_to(public: SocketAddr) -> Self {
        Self {
            wire: None,
            public,
            targets: vec![public],
            direct: vec![public],
            invitations: Vec::new(),
            warnings: Vec::new(),
            announcer: None,
        }
    }

    /// With `--lan`, searches are answered from now on. A server that cannot be found can still be joined.
    fn announce_on_lan(&mut self, run: &Run, players: impl Fn() -> Option<u32> + Send + 'static) {
        if !run.options.listen.lan || run.role.is_join() {
            return;
        }
        let advert = Advert {
            id: fresh_seed() as u32,
            game: run.info.binary.to_owned(),
            port: self.public.port(),
            players: None,
            secure: run.code.is_some(),
        };
        match lan::announce(advert, players) {
            Ok(announcer) => self.announcer = Some(announcer),
            Err(error) => {
                log::warn!(target: "run", error:%; "unfindable");
                let port = discovery::PORT;
                self.warnings.push(format!("not to be found by `socketlab find`: cannot use UDP port {port}: {error}"));
            }
        }
    }

    /// The server as a player would name it, given which of `targets` that player's client has `tried`.
    pub fn server(&self, run: &Run, tried: Option<SocketAddr>) -> SocketAddr {
        match (&run.role, &run.via, &self.wire) {
            (Role::Join { .. }, Some(via), _) => via.address(),
            (Role::Join { .. }, _, Some(wire)) => wire.stats().reached.unwrap_or(self.public),
            (Role::Join { .. }, ..) => tried.filter(|tried| self.targets.contains(tried)).unwrap_or(self.public),
            _ => reachable(self.public),
        }
    }

    /// A model wire takes a TCP connection before it knows whether a server is behind it.
    pub fn is_server_unconfirmed(&self) -> bool {
        self.wire.as_ref().is_some_and(|wire| wire.kind() == WireKind::Model && wire.stats().connections == 0)
    }

    fn announce(&self, run: &Run) {
        if !run.role.is_join() {
            plain::say(format_args!("listening on {}", self.public));
            if let Some(code) = &run.code {
                plain::say(format_args!("code {code}"));
            }
        }
        if !self.public.ip().is_loopback() || run.code.is_some() {
            for command in &self.invitations {
                plain::say(format_args!("others can join with: {command}"));
            }
        }
        for warning in &self.warnings {
            plain::say(warning);
        }
        if let Some((link, wire)) = &run.link {
            plain::say(format_args!("link: {link}, on the {wire} wire"));
        }
        if let Some(note) = &run.wire_note {
            plain::say(note);
        }
    }
}

/// One can listen on "every address", but not connect to it. Every address of IPv6 takes IPv4 too.
fn reachable(listening: SocketAddr) -> SocketAddr {
    if listening.ip().is_unspecified() { (Ipv4Addr::LOCALHOST, listening.port()).into() } else { listening }
}

/// Where others can reach a server, best first.
fn addresses_of(listening: SocketAddr) -> Vec<SocketAddr> {
    let own = if listening.ip().is_unspecified() { lan::own_addresses() } else { Vec::new() };
    let served = own.into_iter().filter(|ip| ip.is_ipv4() || listening.is_ipv6());
    let addresses = Vec::from_iter(served.map(|ip| SocketAddr::new(ip, listening.port())));
    if addresses.is_empty() { vec![reachable(listening)] } else { addresses }
}

fn invitations(run: &Run, addresses: &[SocketAddr]) -> Vec<String> {
    let code = run.code.as_ref().map_or(String::new(), |code| format!(" --code {code}"));
    let mut ways = Vec::new();
    // The rendezvous is named as it was typed, which is how it will be found from elsewhere too.
    if let Some(rendezvous) = &run.options.via {
        ways.push(format!("--via {rendezvous}"));
    }
    if run.via.is_none() || run.options.listen.lan {
        ways.extend(addresses.iter().map(SocketAddr::to_string));
    }
    ways.iter().map(|way| format!("{} join {way}{code}", run.info.binary)).collect()
}
