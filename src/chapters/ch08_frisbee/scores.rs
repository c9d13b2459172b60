//! The score file on disk, and the `scores` command.
//!
//! A save takes a lock, reads the file again, writes a new one beside it and renames that over the old. The lock keeps
//! two servers from losing each other's times, and the rename means that no reader ever meets half a table.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Context;
use atomic_write_file::AtomicWriteFile;
use serde_json::json;

use crate::app::plain;
use crate::app::stored_file::Locked;
use crate::games::frisbee::score_file::{self, MAX_FILE_BYTES, Score, ScoreFile, Unreadable};
use crate::multiplayer::text::printable;

pub const FILE_NAME: &str = "hiscore-frisbee.txt";

pub struct ScoreFolder {
    folder: PathBuf,
    /// So that the same bad lines are not logged again for each player who joins.
    logged: Mutex<Vec<Unreadable>>,
}

impl ScoreFolder {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, logged: Mutex::default() }
    }

    /// Returns the table with `new` in it. With nothing new, nothing is written.
    pub fn add(&self, new: &[Score]) -> anyhow::Result<Vec<Score>> {
        let file = if new.is_empty() {
            self.read().with_context(|| format!("cannot read {}", self.name()))?
        } else {
            self.save(new).with_context(|| format!("cannot save {}", self.name()))?
        };
        self.log_if_changed(file.unreadable);
        Ok(file.scores)
    }

    fn log_if_changed(&self, unreadable: Vec<Unreadable>) {
        let mut logged = self.logged.lock().unwrap();
        if *logged == unreadable {
            return;
        }
        for Unreadable { line, cause, .. } in &unreadable {
            log::warn!(target: "server", line, why = cause.as_str(), file = self.name(); "unreadable");
        }
        *logged = unreadable;
    }

    fn save(&self, new: &[Score]) -> io::Result<ScoreFile> {
        let locked = Locked::new(&self.folder.join(FILE_NAME))?;
        let mut table = self.read()?;
        table.scores = score_file::best(table.scores.iter().chain(new));
        locked.replace(&table.to_bytes(), &AtomicWriteFile::options())?;
        log::info!(target: "server", scores = table.scores.len(), file = self.name(); "saved");
        Ok(table)
    }

    /// Only a missing file is an empty table. Taking any other failure for one would wipe it at the next save.
    fn read(&self) -> io::Result<ScoreFile> {
        let mut bytes = Vec::new();
        match File::open(self.folder.join(FILE_NAME)) {
            Ok(file) => {
                file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        score_file::parse(&bytes).map_err(io::Error::other)
    }

    fn name(&self) -> String {
        printable(&self.folder.join(FILE_NAME).to_string_lossy())
    }

    pub(super) fn show(&self, as_json: bool) -> anyhow::Result<()> {
        let ScoreFile { scores, unreadable } = self.read().with_context(|| format!("cannot read {}", self.name()))?;
        for Unreadable { line, cause, .. } in &unreadable {
            let _ = writeln!(io::stderr(), "warning: {}: line {line} is kept but not counted: {cause}", self.name());
        }
        if as_json {
            let scores = Vec::from_iter(scores.iter().map(|score| json!({"name": score.name, "ms": score.time})));
            let unreadable = Vec::from_iter(unreadable.iter().map(|it| json!({"line": it.line, "cause": it.cause})));
            plain::say(json!({"scores": scores, "unreadable": unreadable}));
            return Ok(());
        }
        let heading = if scores.is_empty() { "No times yet" } else { "Best times" };
        plain::say(format_args!("{heading} in {}", self.name()));
        for (place, Score { name, time, when }) in (1..).zip(scores) {
            plain::say(format_args!("{place:>2}. {time}  {:<19}  {name}", printable(&when)));
        }
        Ok(())
    }
}
