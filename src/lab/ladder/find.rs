//! Which logs make up a run: the newest one, and those of its chapter that were being written at the same time.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::line::{Line, Micros};

/// Several times the size at which a log stops growing.
const MAX_BYTES: u64 = 64 << 20;

/// This much of each end of a file is enough to date it.
const PEEK_BYTES: u64 = 16 << 10;

/// What the two ends of a file say about it.
#[derive(Clone, Debug)]
pub struct Log {
    pub path: PathBuf,
    span: RangeInclusive<Micros>,
    transport: Option<String>,
    role: Option<String>,
}

impl Log {
    /// `None` if it cannot be read or is no log.
    pub fn peek(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let size = file.metadata().ok()?.len();
        let [head, tail] = [0, size.saturating_sub(PEEK_BYTES)].map(|from| {
            let mut bytes = Vec::new();
            let _ = file.seek(SeekFrom::Start(from)).and_then(|_| (&file).take(PEEK_BYTES).read_to_end(&mut bytes));
            decode(&bytes)
        });
        let first = head.lines().find_map(Line::parse)?;
        let last = tail.lines().rev().find_map(Line::parse).unwrap_or(first);
        let [transport, role] = ["transport", "role"].map(|key| first.value(key).map(str::to_owned));
        Some(Self { path: path.to_owned(), span: first.at..=last.at, transport, role })
    }

    pub fn is_over(&self, transport: &str) -> bool {
        self.transport.as_deref() == Some(transport)
    }

    pub fn has_role(&self, role: &str) -> bool {
        self.role.as_deref() == Some(role)
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.span.start() <= other.span.end() && other.span.start() <= self.span.end()
    }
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

/// The files of the newest run that has a `wanted` log, oldest first. A relay that ran meanwhile is part of it.
pub fn newest_run(logs: &[Log], relays: &[Log], wanted: impl Fn(&Log) -> bool) -> Option<Vec<PathBuf>> {
    let newest = logs.iter().filter(|log| wanted(log)).max_by_key(|log| log.span.start())?;
    let same_chapter = logs.iter().filter(|log| log.path.parent() == newest.path.parent());
    let mut run: Vec<&Log> = same_chapter.chain(relays).filter(|log| log.overlaps(newest)).collect();
    run.sort_by_key(|log| log.span.start());
    Some(run.into_iter().map(|log| log.path.clone()).collect())
}

pub fn read(path: &Path) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "{} is over the limit of {} MiB", path.display(), MAX_BYTES >> 20);
    Ok(decode(&bytes))
}

fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
