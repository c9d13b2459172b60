//! The tour: every chapter played by bots for a moment, and then a short comparison.

use std::path::PathBuf;
use std::process::Stdio;

use anyhow::Context;

use crate::app::{ChapterInfo, child, plain, signals};
use crate::chapters;

const SECONDS_A_CHAPTER: &str = "2";
const SECONDS_TO_COMPARE: &str = "4";

#[derive(clap::Args, Default)]
pub struct Args {
    /// Where logs go [default: logs]
    #[arg(long, value_name = "DIR")]
    log_dir: Option<PathBuf>,
    /// Where accounts and scores are kept [default: the platform's data folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    plain::say("Each chapter runs for a moment, with a bot in your seat.\n");
    let mut failures = Vec::new();
    for (info, _) in chapters::ALL {
        let outcome = visit(info, &args);
        if signals::stop_requested() {
            return Ok(());
        }
        match outcome {
            Ok(log) => plain::say(format_args!("{:<15} ok  {log}", info.binary)),
            Err(error) => {
                plain::say(format_args!("{:<15} failed: {error:#}", info.binary));
                failures.push(info.binary);
            }
        }
    }
    plain::say("");
    let mut compare = child::this_program(&["compare", "--plain", "--seconds", SECONDS_TO_COMPARE])?;
    if let Some(folder) = &args.log_dir {
        compare.arg("--log-dir").arg(folder);
    }
    let output = child::run(compare.stdin(Stdio::null()))?;
    if !output.status.success() && !signals::stop_requested() {
        failures.push("compare");
    }
    anyhow::ensure!(failures.is_empty(), "part of the tour failed: {}", failures.join(", "));
    plain::say("\nNext: `socketlab logs ch01` shows that chapter's run, and CHAPTERS.md is the way into the course.");
    Ok(())
}

/// Returns the line that names the run's log.
fn visit(info: &ChapterInfo, args: &Args) -> anyhow::Result<String> {
    let mut command = child::this_program(&[info.id(), "solo", "--bot", "--plain", "--seconds", SECONDS_A_CHAPTER])?;
    if let Some(folder) = &args.log_dir {
        command.arg("--log-dir").arg(folder);
    }
    if let Some(folder) = &args.data_dir {
        command.arg("--data-dir").arg(folder);
    }
    let output = child::run(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    let stdout = String::from_utf8_lossy(&output.stdout);
    stdout.lines().last().map(str::to_owned).context("it printed nothing")
}
