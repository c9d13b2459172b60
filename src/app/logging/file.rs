//! The log's file. A run goes on without it if the disk is full or read-only, and says so at the end.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{followed, logger, tail};

const MAX_LOG_BYTES: usize = 16 << 20;

/// The file, or why there is none.
static CURRENT: Mutex<Option<io::Result<CappedFile>>> = Mutex::new(None);

struct CappedFile {
    file: File,
    size: usize,
}

impl CappedFile {
    fn append(&mut self, line: &[u8]) -> io::Result<()> {
        self.size += line.len();
        if self.size > MAX_LOG_BYTES {
            return Err(io::Error::other(format!("it reached the cap of {} MiB", MAX_LOG_BYTES >> 20)));
        }
        self.file.write_all(line)
    }
}

/// The log of one run.
pub struct LogFile {
    path: PathBuf,
}

impl LogFile {
    /// Sends all logging to `<folder>/<binary>/<start>-<role>-<process id>.log`.
    pub fn start(folder: &Path, binary: &str, role: &str) -> Self {
        logger::install(Sink);
        followed::clear();
        tail::clear();
        let start = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ").to_string();
        let folder = folder.join(binary);
        let path = folder.join(format!("{start}-{role}-{}.log", std::process::id()));
        let file = fs::create_dir_all(folder).and_then(|()| File::create_new(&path));
        *CURRENT.lock().unwrap() = Some(file.map(|file| CappedFile { file, size: 0 }));
        Self { path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Closes the file, and returns the line that names it for the user.
    pub fn finish(self) -> String {
        log::logger().flush();
        match CURRENT.lock().unwrap().take() {
            Some(Err(error)) if self.path.exists() => format!("log: {} (cut short: {error})", self.path.display()),
            Some(Err(error)) => format!("no log: cannot write {}: {error}; try --log-dir", self.path.display()),
            _ => format!("log: {}", self.path.display()),
        }
    }
}

/// Where `env_logger` writes, a whole line at a time. Nothing is buffered, so a crash loses nothing.
pub struct Sink;

impl Write for Sink {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut current = CURRENT.lock().unwrap();
        if let Some(Ok(file)) = &mut *current
            && let Err(error) = file.append(line)
        {
            *current = Some(Err(error));
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
