//! `socketlab compare`: the same messages over TCP and over UDP, at the same time, on equally bad links.
//!
//! `plan` says what to measure, `bench` sets it up, `measure` fills a `record` for each row, and `figures` sums the
//! records up for the `report`, its `commentary` and `verdict`, the `json` line and the `files`.

mod bench;
mod capture;
mod commentary;
mod ends;
mod figures;
mod files;
mod json;
mod live;
mod measure;
mod plan;
mod plots;
mod record;
mod report;
mod traffic;
mod verdict;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::ValueEnum;

use crate::app::child::{self, Placement};
use crate::app::link_options::LinkOptions;
use crate::app::logging::LogFile;
use crate::app::options::{WireChoice, fresh_seed, parse_seconds};
use crate::app::plain::{self, say};
use crate::app::signals;
use crate::link::{WireKind, kernel, units};
use ends::Row;
use figures::RowFigures;
use files::Files;
use measure::{Measurement, Progress};
use plan::Plan;
use report::Directions;
pub use traffic::Traffic;

/// Every message's times stay in memory, at about 40 bytes each.
const MAX_MESSAGES: usize = 20_000_000;

const USUAL_LINK: &str = "delay=50ms,loss=5%";

/// By default a message is late when it takes this much longer than the link itself can.
const SLACK: Duration = Duration::from_millis(50);

/// A short seed is easier to type again.
const SEEDS: u64 = 100_000;

const BAR_WIDTH: usize = 20;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    link: LinkOptions,
    /// How the bad network is attached
    #[arg(long, value_enum, default_value_t)]
    wire: WireChoice,
    /// How long to measure, after 2 seconds of warm-up
    #[arg(long, value_name = "N", default_value = "10", value_parser = parse_seconds)]
    seconds: Duration,
    /// What the client sends; also shows each direction apart [default: 64B@60hz]
    #[arg(long, value_name = "SIZE@RATE")]
    up: Option<Traffic>,
    /// What the server sends [default: 64B@60hz]
    #[arg(long, value_name = "SIZE@RATE")]
    down: Option<Traffic>,
    /// A message that takes longer is late [default: the link's delay and jitter, plus 50ms]
    #[arg(long, value_name = "TIME", value_parser = parse_deadline)]
    deadline: Option<Duration>,
    /// Measure N times with different luck, and give the median and the range
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1000))]
    runs: u16,
    /// Measure at 0, 1, 2, 3, 5, 7 and 10% loss
    #[arg(long, conflicts_with = "script")]
    sweep: bool,
    /// Measure these rows only, joined by commas
    #[arg(long, value_name = "ROWS", value_enum, value_delimiter = ',')]
    only: Vec<Row>,
    /// Save every sample as CSV, plots as SVG and, on the kernel wire, the packets as pcap
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Fix the link's randomness
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// No live chart
    #[arg(long)]
    plain: bool,
    /// Plain, and the last line is the results as JSON
    #[arg(long)]
    json: bool,
    /// Where logs go
    #[arg(long, value_name = "DIR", default_value = "logs")]
    log_dir: PathBuf,
}

fn parse_deadline(text: &str) -> Result<Duration, &'static str> {
    units::duration(text).filter(|time| !time.is_zero()).ok_or("give a time of up to 60s with its unit, as in 100ms")
}

impl Args {
    fn plan(&self, wire: WireKind) -> anyhow::Result<Plan> {
        let wanted = |row: &Row| self.only.is_empty() || self.only.contains(row);
        let link = self.link.load_or(USUAL_LINK)?;
        let plan = Plan {
            wire,
            seed: self.seed.or(link.seed()).unwrap_or_else(|| fresh_seed() % SEEDS),
            rows: Row::value_variants().iter().copied().filter(wanted).collect(),
            traffic: [self.up, self.down].map(Option::unwrap_or_default),
            length: self.seconds,
            deadline: self.deadline.unwrap_or(plan::transit(link.specs) + SLACK),
            runs: self.runs.into(),
            sweep: self.sweep,
            link,
        };
        let messages = plan.messages();
        ensure!(
            messages <= MAX_MESSAGES,
            "that is {messages} messages, over the limit of {MAX_MESSAGES}; use fewer --seconds or --runs"
        );
        Ok(plan)
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let wire = if kernel::has_entered() {
        WireKind::Kernel
    } else {
        match child::place(args.wire)? {
            Placement::KernelChild(mut command) => return child::exit_code(child::run(&mut command)?.status),
            Placement::Model { because } => {
                if let Some(why) = because {
                    say(textwrap::fill(&format!("Using the model wire; {why}\n"), report::WIDTH));
                }
                WireKind::Model
            }
        }
    };
    let plan = args.plan(wire)?;
    // A folder that cannot be written should fail now, and not after minutes of measuring.
    let prepare = |folder| Files::prepare(folder, &plan).with_context(|| format!("--out {}", folder.display()));
    let mut files = args.out.as_deref().map(prepare).transpose()?;
    let log = LogFile::start(&args.log_dir, "socketlab", "compare");
    log::info!(target: "run", role = "compare", wire:%, link:% = plan.link, seed = plan.seed; "start");
    signals::on_stop(|| ());

    say(report::heading(&plan));
    let capture = files.as_mut().and_then(|files| files.capture.as_mut());
    let measurement = Measurement { plan: &plan, capture };
    let has_screen = plain::has_terminal() && !args.plain && !args.json;
    let outcome = if has_screen {
        live::watch(measurement)?
    } else {
        measurement.run(&mut |progress| say_progress(&plan, progress))?
    };
    let rows = RowFigures::of(&outcome.records, &plan);
    if signals::stop_requested() {
        say(if rows.is_empty() { "\nStopped before anything was measured." } else { "\nStopped early." });
    }
    if !rows.is_empty() {
        let directions = if args.up.is_some() || args.down.is_some() { Directions::Apart } else { Directions::Pooled };
        say(format_args!("\n{}\n", report::results(&plan, &outcome, &rows, directions)));
    }
    let saved = match files {
        Some(files) if !rows.is_empty() => files.save(&plan, &outcome.records, &rows)?,
        _ => Vec::new(),
    };
    for file in &saved {
        say(format_args!("saved: {}", file.path.display()));
    }
    say(log.finish());
    if args.json {
        say(json::summary(&plan, &outcome, &rows));
    }
    for file in &saved {
        file.check_place()?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The progress bar of plain mode: one line for each batch, if there are several.
fn say_progress(plan: &Plan, progress: Progress) {
    let Progress::Batch { number, loss, .. } = progress else { return };
    let batches = plan.batches().len();
    if batches > 1 {
        let bar = "#".repeat(BAR_WIDTH * number / batches);
        say(format_args!("[{bar:.<BAR_WIDTH$}] {} of {batches}: {}% loss", number + 1, units::percent(loss)));
    }
}
