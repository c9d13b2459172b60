//! The log's file. A run goes on without it if the disk is full or read-only, and says so at the end.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{followed, logger, tail};

const MAX_LOG_BYTES: usize = 16 << 20;

/// The file with how much it holds, or why there is none.
static CURRENT: Mutex<Option<io::Result<(File, usize)>>> = Mutex::new(None);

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
        *CURRENT.lock().unwrap() = Some(file.map(|file| (file, 0)));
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
        if let Some(Ok((file, size))) = &mut *current {
            *size += line.len();
            let written = match *size {
                ..=MAX_LOG_BYTES => file.write_all(line),
                _ => Err(io::Error::other(format!("it reached the cap of {} MiB", MAX_LOG_BYTES >> 20))),
            };
            if let Err(error) = written {
                *current = Some(Err(error));
            }
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
