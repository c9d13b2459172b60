//! `socketlab rendezvous`: introduces players who are behind home routers, and relays for those who cannot be joined up.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::app::logging::LogFile;
use crate::app::options::{Listen, parse_seconds};
use crate::app::plain::say;
use crate::app::{failed_listen, signals};
use crate::meet::{Limits, Load, RENDEZVOUS_PORT, RendezvousServer};
use crate::sys::Reactor;
use crate::transport::earliest;
use crate::transport::udp::MioSockets;

const SUMMARY_EVERY: Duration = Duration::from_secs(10);
const MB: f64 = 1e6;
const GB: f64 = 1e9;
const AMOUNTS: RangeInclusive<f64> = 0.01..=1e6;

#[derive(clap::Args)]
pub struct Args {
    /// Its UDP port; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = RENDEZVOUS_PORT)]
    port: u16,
    #[command(flatten)]
    on: Listen,
    /// The most that it sends in any month, in gigabytes
    #[arg(long, value_name = "N", value_parser = parse_amount, default_value_t = usual().bytes_a_month as f64 / GB)]
    monthly_gb: f64,
    /// The most that it relays for everyone together, in megabytes a second
    #[arg(long, value_name = "N", value_parser = parse_amount, default_value_t = usual().bytes_a_second as f64 / MB)]
    total_mb: f64,
    /// The same from one address
    #[arg(long, value_name = "N", value_parser = parse_amount)]
    #[arg(default_value_t = usual().bytes_a_second_of_one_address as f64 / MB)]
    address_mb: f64,
    /// The most rooms that one address may have; it may have twice as many guests
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    #[arg(default_value_t = usual().rooms_of_one_address as u16)]
    address_rooms: u16,
    /// Stop after N seconds
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    /// The last line is a JSON summary of the run
    #[arg(long)]
    json: bool,
    /// Where logs go
    #[arg(long, value_name = "DIR", default_value = "logs")]
    log_dir: PathBuf,
}

fn usual() -> Limits {
    Limits::default()
}

fn parse_amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|amount| AMOUNTS.contains(amount)).ok_or("give a number from 0.01 to 1000000")
}

impl Args {
    fn limits(&self) -> Limits {
        Limits {
            bytes_a_month: (self.monthly_gb * GB) as u64,
            bytes_a_second: (self.total_mb * MB) as u64,
            bytes_a_second_of_one_address: (self.address_mb * MB) as u64,
            rooms_of_one_address: self.address_rooms.into(),
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut reactor = Reactor::new()?;
    let wanted = args.on.address(args.port);
    let started = Instant::now();
    signals::wake_on_stop(reactor.waker.clone());
    let sockets = MioSockets::new(reactor.poll.registry(), 0..1)?;
    let server = RendezvousServer::listen(sockets, wanted, started);
    let server = server.map_err(|error| failed_listen(wanted, "--port", error))?;
    let mut server = server.with_limits(args.limits(), started);
    let log = LogFile::start(&args.log_dir, "socketlab", "rendezvous");
    log::info!(target: "run", role = "rendezvous", listen:% = server.address(); "start");
    say(format_args!("listening on {}", server.address()));
    if wanted.ip().is_loopback() {
        say("only this machine can reach it; for players elsewhere, start it with --lan");
    }

    let end = args.seconds.map(|seconds| started + seconds);
    let mut now = started;
    let mut logged_at = started;
    let mut logged_load = server.load();
    while !signals::stop_requested() && end.is_none_or(|end| now < end) {
        let has_more = server.turn(now);
        if now >= logged_at + SUMMARY_EVERY && server.load() != logged_load {
            logged_at = now;
            logged_load = server.load();
            log_summary(&logged_load);
        }
        now = reactor.wait(earliest([end, has_more.then_some(now)]))?;
    }
    let load = server.load();
    log_summary(&load);
    say(format_args!("relayed {} bytes, and refused {} requests", load.relayed_bytes, load.refusals));
    say(log.finish());
    if args.json {
        say(serde_json::json!(load));
    }
    Ok(())
}

/// No room's id and no player's address is ever logged.
fn log_summary(load: &Load) {
    let Load { rooms, guests, relayed_bytes, refusals } = *load;
    log::info!(target: "run", rooms, guests, relayed_bytes, refusals; "summary");
}
