//! What the sections share: fair rounds, one core, child processes and tables.

use std::process::{Command, Stdio};
use std::{fs, io, thread};

use anyhow::{Context, Result, ensure};
use socketlab::link::kernel;

/// Runs each of `count` contestants once in each round, so that a busy moment falls on all alike.
/// Returns each contestant's results, a round each.
pub fn interleaved(rounds: usize, count: usize, mut run: impl FnMut(usize) -> Result<f64>) -> Result<Vec<Vec<f64>>> {
    let mut results = vec![Vec::new(); count];
    for round in 0..rounds {
        for turn in 0..count {
            let contestant = (round + turn) % count;
            results[contestant].push(run(contestant)?);
        }
    }
    Ok(results)
}

pub fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() * percent / 100).copied().unwrap_or(f64::NAN)
}

pub fn median(values: &[f64]) -> f64 {
    percentile(values, 50)
}

/// The median of the ratios within each round.
pub fn ratio(ours: &[f64], theirs: &[f64]) -> f64 {
    median(&ours.iter().zip(theirs).map(|(ours, theirs)| ours / theirs).collect::<Vec<_>>())
}

/// Runs `work`, and every thread that it starts, on one core. Runs that cross cores do not repeat.
///
/// Nor do runs in which a thread that wakes may take the core at once, so here it waits for its turn.
pub fn on_one_core<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pinned = || {
        // SAFETY: all zeroes is valid for both structs, and the kernel reads no more of either than its size.
        let status = unsafe {
            let mut cores: libc::cpu_set_t = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
            libc::sched_setaffinity(0, size_of_val(&cores), &cores)
                | libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed())
        };
        ensure!(status == 0, "pinning a thread to a core: {}", io::Error::last_os_error());
        work()
    };
    thread::scope(|scope| scope.spawn(pinned).join().expect("the measurement panicked"))
}

/// Runs this program once for each list of arguments, all at once, each in a private network. Returns what they print.
pub fn in_private_networks<'a>(runs: impl Iterator<Item = Vec<&'a str>>) -> Result<Vec<String>> {
    kernel::probe()?;
    let start = |arguments| kernel::child_command()?.args(arguments).stdout(Stdio::piped()).spawn();
    let children: Vec<_> = runs.map(start).collect::<io::Result<_>>()?;
    children.into_iter().map(|child| printed(child.wait_with_output()?)).collect()
}

/// Runs this program again, and returns what it prints.
pub fn in_child(arguments: &[&str]) -> Result<String> {
    printed(Command::new(std::env::current_exe()?).args(arguments).stderr(Stdio::inherit()).output()?)
}

fn printed(output: std::process::Output) -> Result<String> {
    ensure!(output.status.success(), "a child process failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// The value of `key` in a file of `key: value` lines.
pub fn proc_field(path: &str, key: &str) -> Result<String> {
    let text = fs::read_to_string(path)?;
    let value = text.lines().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == key);
    Ok(value.with_context(|| format!("{path} has no {key}"))?.1.trim().to_owned())
}

pub fn machine() -> Result<String> {
    let processor = proc_field("/proc/cpuinfo", "model name").unwrap_or_else(|_| std::env::consts::ARCH.into());
    let release = fs::read_to_string("/proc/sys/kernel/osrelease")?;
    let version = release.trim().split('-').next().unwrap_or_default();
    Ok(format!("Measured on {} cores of {processor}, Linux {version}.", thread::available_parallelism()?))
}

/// Starts a Markdown table under a heading.
pub fn table(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(name: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {name} | {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

/// One row of a table whose first contestant is ours: each median, and for the others our ratio to them.
pub fn row_of_ratios(name: &str, results: &[Vec<f64>], decimals: usize) {
    let cell = |(index, theirs): (usize, &Vec<f64>)| match index {
        0 => format!("{:.decimals$}", median(theirs)),
        _ => format!("{:.decimals$} ({:.2}x)", median(theirs), ratio(&results[0], theirs)),
    };
    row(name, results.iter().enumerate().map(cell));
}

pub fn size_name(bytes: usize) -> String {
    if bytes < 1024 { format!("{bytes} B") } else { format!("{} KiB", bytes / 1024) }
}
