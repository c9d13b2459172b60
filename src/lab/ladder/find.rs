//! Which logs make up a run: the newest one, and those of its chapter that were being written at the same time.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::line::{Line, Micros};
use crate::app::text_file::decode;
use crate::link::kernel::CLIENT_TARGET_IP;

/// This much of each end of a file is enough to date it.
const PEEK_BYTES: u64 = 16 << 10;

/// What the two ends of a file say about it.
#[derive(Clone, Debug)]
pub struct Log {
    pub path: PathBuf,
    span: RangeInclusive<Micros>,
    transport: Option<String>,
    role: Option<String>,
    /// Its first lines, which have the addresses that it used.
    head: String,
}

impl Log {
    /// `None` if it cannot be read or is no log.
    pub fn peek(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let size = file.metadata().ok()?.len();
        let head = text_at(&mut file, 0);
        let tail = text_at(&mut file, size.saturating_sub(PEEK_BYTES));
        let first = head.lines().find_map(Line::parse)?;
        let last = tail.lines().rev().find_map(Line::parse).unwrap_or(first);
        Some(Self {
            path: path.to_owned(),
            span: first.at..=last.at,
            transport: first.value("transport").map(str::to_owned),
            role: first.value("role").map(str::to_owned),
            head,
        })
    }

    pub fn is_over(&self, transport: &str) -> bool {
        self.transport.as_deref() == Some(transport)
    }

    pub fn has_role(&self, role: &str) -> bool {
        self.role.as_deref() == Some(role)
    }

    /// Whether this relay's or shell's addresses are among those that `other` used.
    fn carried(&self, other: &Self) -> bool {
        let Some(start) = self.head.lines().find_map(Line::parse) else { return false };
        let mut ports = ["listen", "to"].into_iter().filter_map(|key| start.value(key)?.rsplit(':').next());
        let is_in_shell = self.has_role("shell") && other.head.contains(&format!("{CLIENT_TARGET_IP}:"));
        let shares_a_port = ports.any(|port| other.head.contains(&format!(":{port}")));
        !other.has_role("solo") && (is_in_shell || shares_a_port)
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.span.start() <= other.span.end() && other.span.start() <= self.span.end()
    }
}

/// As much as can be read.
fn text_at(file: &mut File, offset: u64) -> String {
    let mut bytes = Vec::new();
    if file.seek(SeekFrom::Start(offset)).is_ok() {
        let _ = file.take(PEEK_BYTES).read_to_end(&mut bytes);
    }
    decode(&bytes)
}

/// The logs in those folders of `root` whose name is `wanted`.
pub fn logs_in(root: &Path, wanted: impl Fn(&str) -> bool) -> Vec<Log> {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries(root).filter(|folder| wanted(&folder.file_name().to_string_lossy()));
    let files = folders.flat_map(|folder| entries(&folder.path())).map(|file| file.path());
    files
        .filter(|path| path.extension().is_some_and(|end| end == "log") && path.is_file())
        .filter_map(|path| Log::peek(&path))
        .collect()
}

/// The files of the newest run that has a `wanted` log, oldest first. A relay that carried it is part of it.
pub fn newest_run(logs: &[Log], relays: &[Log], wanted: impl Fn(&Log) -> bool) -> Option<Vec<PathBuf>> {
    let newest = logs.iter().filter(|log| wanted(log)).max_by_key(|log| log.span.start())?;
    let same_chapter = logs.iter().filter(|log| log.path.parent() == newest.path.parent());
    let mut run: Vec<&Log> = same_chapter.filter(|log| log.overlaps(newest)).collect();
    let is_part = |relay: &&Log| relay.overlaps(newest) && run.iter().any(|log| relay.carried(log));
    let carriers: Vec<&Log> = relays.iter().filter(is_part).collect();
    run.extend(carriers);
    run.sort_by_key(|log| log.span.start());
    Some(run.into_iter().map(|log| log.path.clone()).collect())
}

/// The newest `wanted` log of a relay or a shell, if no chapter has run since it started.
pub fn newest_alone(relays: &[Log], logs: &[Log], wanted: impl Fn(&Log) -> bool) -> Option<Vec<PathBuf>> {
    let newest = relays.iter().filter(|log| wanted(log)).max_by_key(|log| log.span.start())?;
    let is_last = logs.iter().all(|log| log.span.end() < newest.span.start());
    is_last.then(|| vec![newest.path.clone()])
}
