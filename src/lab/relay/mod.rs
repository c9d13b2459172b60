//! `socketlab relay`: the model wire on its own, in front of any program that speaks TCP or UDP.

mod lines;
mod screen;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::ensure;

use crate::app::address::ServerAddress;
use crate::app::link_options::LinkOptions;
use crate::app::logging::LogFile;
use crate::app::options::{Listen, parse_seconds};
use crate::app::plain::{self, say};
use crate::app::{failed_listen, signals};
use crate::link::{Link, Wire, WireOptions, WireStats};
use crate::sys::Reactor;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The port that clients connect to, over TCP or UDP; 0 picks a free one
    #[arg(long, value_name = "PORT")]
    listen: u16,
    /// The real server; a port alone means this machine
    #[arg(long, value_name = "HOST:PORT", value_parser = parse_target)]
    to: ServerAddress,
    #[command(flatten)]
    link: LinkOptions,
    #[command(flatten)]
    on: Listen,
    /// Stop after N seconds
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    /// Fix the link's randomness
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// No screen: a line of stdin, `[up|down] SPEC`, replaces the link
    #[arg(long)]
    plain: bool,
    /// Plain, and the last line is a JSON summary of the run
    #[arg(long)]
    json: bool,
    /// Where logs go
    #[arg(long, value_name = "DIR", default_value = "logs")]
    log_dir: PathBuf,
}

/// A relay that is running.
struct Relay<'a> {
    wire: &'a Wire,
    listen: SocketAddr,
    /// Each of its addresses, as any may be the one in use.
    to: String,
    end: Option<Instant>,
}

impl Relay<'_> {
    fn is_over(&self) -> bool {
        signals::stop_requested() || self.end.is_some_and(|end| Instant::now() >= end)
    }

    fn refusal(&self) -> String {
        format!("the server at {} refused a client; is it running?", self.to)
    }
}

fn parse_target(text: &str) -> Result<ServerAddress, String> {
    let only_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    if only_digits { format!("127.0.0.1:{text}").parse() } else { text.parse() }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let servers = args.to.resolve(0)?;
    let addresses: Vec<String> = servers.iter().map(SocketAddr::to_string).collect();
    let to = addresses.join(" or ");
    ensure!(servers[0].port() != 0, "--to needs the server's port too, as in {}:7777", args.to);
    let listen = args.on.address(args.listen);
    let link = args.link.load_or("perfect")?;
    let link = link.with_seed(args.seed.or(link.seed()));
    let mut reactor = Reactor::new()?;
    signals::wake_on_stop(reactor.waker.clone());
    // Each client takes one or two descriptors.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let wire = Wire::model_to_any(listen, &servers, link.specs[0], WireOptions::default())
        .map_err(|error| failed_listen(listen, "--listen", error))?;
    let listen = wire.address().unwrap_or(listen);
    let log = LogFile::start(&args.log_dir, "socketlab", "relay");
    log::info!(target: "run", role = "relay", listen:%, to:% = servers[0], link:%, wire:% = wire.kind(); "start");
    wire.follow(&link);
    say(format_args!("listening on {listen}"));
    say(format_args!("relaying TCP and UDP to {to} over the model wire: {link}"));
    if link == Link::default() {
        say("nothing will be late or lost; try --link mobile");
    }

    let end = args.seconds.map(|seconds| Instant::now() + seconds);
    let relay = Relay { wire: &wire, listen, to: to.clone(), end };
    let has_screen = plain::has_terminal() && !plain::is_in_background() && !args.plain && !args.json;
    if has_screen {
        screen::show(&relay, &mut reactor)?;
    } else {
        lines::obey(&relay, &mut reactor)?;
    }
    let stats = wire.stats();
    drop(wire);
    report_totals(&stats, &to);
    say(log.finish());
    if args.json {
        say(json_summary(&stats, &link));
    }
    Ok(())
}

fn report_totals(stats: &WireStats, to: &str) {
    let WireStats { packets, lost, ip_bytes, missed, refused, .. } = *stats;
    log::info!(target: "run", packets, lost, ip_bytes, missed, refused; "summary");
    say(format_args!("{packets} packets, of which the link dropped {lost} (those of TCP are modelled)"));
    if missed > 0 {
        let guess = if refused > 0 { format!("; is a server listening on {to}?") } else { String::new() };
        say(format_args!("{missed} more datagrams could not be sent on{guess}"));
    }
}

fn json_summary(stats: &WireStats, link: &Link) -> serde_json::Value {
    serde_json::json!({
        "wire": "model",
        "link": link.to_string(),
        "packets": stats.packets,
        "lost": stats.lost,
        "ip_bytes": stats.ip_bytes,
        "missed": stats.missed,
        "refused": stats.refused,
    })
}
