//! A file that a long run writes at its end. It is replaced whole, and never if another program wrote it meanwhile.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, ensure};
use atomic_write_file::AtomicWriteFile;

use super::stored_file::behind_links;

#[derive(PartialEq)]
struct Version {
    length: u64,
    modified: Option<SystemTime>,
}

pub struct OutputFile {
    path: PathBuf,
    /// What was there when the run began.
    found: Option<Version>,
}

/// Where a file was saved, and where it was meant to be.
pub struct Saved {
    pub path: PathBuf,
    wanted: PathBuf,
}

impl OutputFile {
    /// Proves that it can be written, which is better heard before the run than after. Nothing is changed yet.
    pub fn plan(path: &Path) -> anyhow::Result<Self> {
        let file = Self { path: path.to_owned(), found: version(path) };
        file.draft()?.discard().with_context(|| file.failure())?;
        Ok(file)
    }

    pub fn save(&self, bytes: &[u8]) -> anyhow::Result<Saved> {
        let mut draft = self.draft()?;
        draft.write_all(bytes).with_context(|| self.failure())?;
        self.commit(draft)
    }

    /// For a file that is written as the run goes, and then given to [`Self::commit`].
    pub fn draft(&self) -> anyhow::Result<AtomicWriteFile> {
        let target = behind_links(&self.path).with_context(|| self.failure())?;
        AtomicWriteFile::options().read(true).open(target).with_context(|| self.failure())
    }

    pub fn commit(&self, draft: AtomicWriteFile) -> anyhow::Result<Saved> {
        let path = self.put_in_place(draft).with_context(|| self.failure())?;
        Ok(Saved { path, wanted: self.path.clone() })
    }

    fn put_in_place(&self, mut draft: AtomicWriteFile) -> io::Result<PathBuf> {
        let is_ours = match version(&self.path) {
            // Of two runs that end at the same moment, only one can make it.
            None => create_if_new(&behind_links(&self.path)?)?.is_some(),
            present => present == self.found,
        };
        if is_ours {
            draft.commit()?;
            return Ok(self.path.clone());
        }
        let (path, mut file) = create_beside(&self.path)?;
        draft.rewind()?;
        io::copy(&mut draft, &mut file)?;
        file.sync_all()?;
        Ok(path)
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}

impl Saved {
    /// Nothing is lost if it went elsewhere. But whoever asked would read another's file, so that is a failure.
    pub fn check_place(&self) -> anyhow::Result<()> {
        ensure!(
            self.path == self.wanted,
            "another program wrote {} during this run. That is kept, and this run's is {}",
            self.wanted.display(),
            self.path.display()
        );
        Ok(())
    }
}

fn version(path: &Path) -> Option<Version> {
    let metadata = fs::metadata(path).ok()?;
    Some(Version { length: metadata.len(), modified: metadata.modified().ok() })
}

fn create_if_new(path: &Path) -> io::Result<Option<File>> {
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
        created => created.map(Some),
    }
}

/// For `match.txt`, the first of `match-2.txt`, `match-3.txt` and so on that is free.
fn create_beside(path: &Path) -> io::Result<(PathBuf, File)> {
    for number in 2..u32::MAX {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        let beside = path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default());
        if let Some(file) = create_if_new(&beside)? {
            return Ok((beside, file));
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_runs_that_overlap_the_first_to_end_has_the_name_and_each_keeps_its_own() {
        for earlier in [None, Some("an earlier run")] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("a.b.txt");
            if let Some(text) = earlier {
                fs::write(&path, text).unwrap();
            }
            let names = ["a.b.txt", "a.b-2.txt", "a.b-3.txt"];
            let runs = names.map(|name| (name, OutputFile::plan(&path).unwrap()));
            let in_place = runs.map(|(name, file)| file.save(name.as_bytes()).unwrap().check_place().is_ok());
            assert_eq!(in_place, [true, false, false]);
            assert_eq!(names.map(|name| fs::read_to_string(folder.path().join(name)).unwrap()), names);
            assert_eq!(fs::read_dir(&folder).unwrap().count(), names.len());
        }
    }
}
