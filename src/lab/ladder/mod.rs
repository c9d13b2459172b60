//! `socketlab logs`: both ends of a run as one ladder diagram, so that a log reads as a conversation.
//!
//! `find` picks the files and `line` reads them. A `story` is their events, after `pairing` each arrival with its send,
//! naming what `packets` carried, putting all in `order` and finding each `setback`. A `diagram` is a `heading` and a
//! `rung` for each event in the `view`, and `page` shows it. They all share their `words`.

mod diagram;
mod event;
mod find;
mod heading;
mod line;
mod order;
mod packets;
mod page;
mod pairing;
mod rung;
mod setback;
mod story;
mod summary;
mod view;
mod words;

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use crate::app::exit::Misuse;
use crate::app::plain;
use crate::app::text_file::read_text;
use diagram::Diagram;
use find::Log;
use story::Story;
use view::View;

/// The width of printed text, for one ladder and for two.
const PRINTED_WIDTH: [usize; 2] = [100, 143];

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A chapter such as ch02, `relay`, or log files from any machines [default: the newest run]
    #[arg(value_name = "CHAPTER | FILE")]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    view: View,
    /// Put the newest TCP run beside the newest UDP run
    #[arg(long)]
    compare: bool,
    /// Print it all, even on a terminal
    #[arg(long)]
    plain: bool,
    /// Where the logs are
    #[arg(long, value_name = "DIR", default_value = "logs")]
    log_dir: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if args.view.from.zip(args.view.to).is_some_and(|(from, to)| from > to) {
        return Err(Misuse("--from is later than --to".to_owned()).into());
    }
    let runs = choose_runs(&args)?;
    let mut texts = Vec::new();
    for run in &runs {
        texts.push(read_run(run)?);
    }
    let stories: Vec<Story<'_>> = texts.iter().map(|texts| Story::of(texts)).collect();
    let mut diagrams = Vec::new();
    for (story, run) in stories.iter().zip(&runs) {
        diagrams.push(Diagram::new(story, run, &args.view, !args.compare)?);
    }
    if plain::has_terminal() && !args.plain {
        page::browse(&diagrams)?;
    } else {
        page::print(&diagrams, PRINTED_WIDTH[diagrams.len() - 1]);
    }
    Ok(())
}

fn read_run(run: &[PathBuf]) -> anyhow::Result<Vec<String>> {
    run.iter().map(|path| read_text(path)).collect()
}

/// The ladder of one run's logs, as `socketlab logs --all` prints it at this width.
pub fn ladder_of(logs: &[String], width: usize) -> anyhow::Result<Vec<String>> {
    let story = Story::of(logs);
    let paths = vec![PathBuf::from("a log"); logs.len().max(1)];
    let view = View { all: true, ..View::default() };
    let diagram = Diagram::new(&story, &paths, &view, true)?;
    let mut lines = diagram.heading(width);
    lines.push(diagram.rails(width));
    for index in 0..diagram.row_count() {
        for pieces in diagram.row(index, width) {
            lines.push(page::text_of(pieces));
        }
    }
    Ok(lines)
}

/// The files of one run, or of two with `--compare`.
fn choose_runs(args: &Args) -> anyhow::Result<Vec<Vec<PathBuf>>> {
    let chapter = match &args.sources[..] {
        [] => "ch",
        [one] if is_a_bare_word(one) => one.to_str().unwrap_or_default(),
        files => return given_runs(files, args.compare),
    };
    let logs = find::logs_in(&args.log_dir, |folder| folder.starts_with(chapter));
    let mut relays = find::logs_in(&args.log_dir, |folder| folder == "socketlab");
    relays.retain(|log| log.has_role("relay") || log.has_role("shell"));
    let of = if args.sources.is_empty() { String::new() } else { format!(" of {chapter:?}") };
    let missing = |what: &str, example: &str| {
        let folder = args.log_dir.display();
        format!(
            "there is no {what}{of} in {folder}; try `socketlab {example} solo --bot --link loss=30%`, or --log-dir"
        )
    };
    if !args.compare {
        let alone = find::newest_alone(&relays, &logs, |log| args.sources.is_empty() || log.has_role(chapter));
        let run = alone.or_else(|| find::newest_run(&logs, &relays, |_| true));
        return Ok(vec![run.with_context(|| missing("run", "ch02"))?]);
    }
    let newest_over = |transport: &str, example: &str| {
        // From chapter 3 on a server takes both transports, so it is the client's log that tells.
        find::newest_run(&logs, &relays, |log| log.is_over(transport) && !log.has_role("server"))
            .with_context(|| missing(&format!("{} run", transport.to_uppercase()), example))
    };
    Ok(vec![newest_over("tcp", "ch01")?, newest_over("udp", "ch02")?])
}

fn is_a_bare_word(source: &Path) -> bool {
    !source.is_file() && source.components().count() == 1 && source.extension().is_none()
}

fn given_runs(files: &[PathBuf], compare: bool) -> anyhow::Result<Vec<Vec<PathBuf>>> {
    if !compare {
        return Ok(vec![files.to_vec()]);
    }
    let is_over_udp = |path: &PathBuf| Log::peek(path).is_some_and(|log| log.is_over("udp"));
    let (udp, tcp): (Vec<_>, Vec<_>) = files.iter().cloned().partition(is_over_udp);
    ensure!(!tcp.is_empty() && !udp.is_empty(), "--compare needs the logs of a TCP run and of a UDP run");
    Ok(vec![tcp, udp])
}
