//! The product as a child process, in a temporary folder of its own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Instant;

use tempfile::TempDir;

use super::TIMEOUT;
#[cfg(windows)]
use super::windows;

pub struct Program {
    child: Child,
    lines: Receiver<String>,
    seen: Vec<String>,
    folder: Option<TempDir>,
}

pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Its current folder, with `logs` in it.
    pub folder: TempDir,
}

impl Program {
    /// Starts `socketlab` with these words, as in `"ch03 server --port 0"`.
    pub fn start(words: &str) -> Self {
        Self::spawn(Command::new(env!("CARGO_BIN_EXE_socketlab")).args(super::split_words(words)))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let folder = tempfile::tempdir().unwrap();
        command.current_dir(&folder).env("HOME", folder.path()).env_remove("XDG_DATA_HOME").env_remove("RUST_LOG");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines, seen: Vec::new(), folder: Some(folder) }
    }

    /// Starts a chapter's server on a free port, as in `server("ch03")` or `server("ch07 --map 2")`.
    pub fn server(chapter_and_options: &str) -> (Self, SocketAddr) {
        let (chapter, options) = chapter_and_options.split_at(4);
        let mut server = Self::start(&format!("{chapter} server --port 0 {options}"));
        let address = server.address();
        (server, address)
    }

    /// Reads the `listening on` line.
    pub fn address(&mut self) -> SocketAddr {
        self.wait_for("listening on ").rsplit(' ').next().unwrap().parse().unwrap()
    }

    /// Reads stdout up to the next line that contains `text`, and returns that line.
    pub fn wait_for(&mut self, text: &str) -> String {
        let give_up = Instant::now() + TIMEOUT;
        while let Ok(line) = self.lines.recv_timeout(give_up.saturating_duration_since(Instant::now())) {
            self.seen.push(line.clone());
            if line.contains(text) {
                return line;
            }
        }
        let _ = self.child.kill();
        panic!("no line with {text:?} came. stdout:\n{}\nstderr:\n{}", self.seen.join("\n"), self.stderr());
    }

    /// The same for lines that may come in any order.
    pub fn wait_for_all(&mut self, texts: &[&str]) {
        for text in texts {
            if !self.seen.iter().any(|line| line.contains(text)) {
                self.wait_for(text);
            }
        }
    }

    pub fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn folder(&self) -> &Path {
        self.folder.as_ref().unwrap().path()
    }

    /// Sends a signal by name, such as `STOP`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        signal(self.id().into(), name);
    }

    /// Asks it to stop, as `kill` does, and waits.
    pub fn terminate(self) -> Finished {
        self.ask_to_stop();
        self.finish()
    }

    pub fn ask_to_stop(&self) {
        #[cfg(unix)]
        self.signal("TERM");
        #[cfg(windows)]
        windows::press_ctrl_break(&self.child);
    }

    /// Freezes it, as a debugger does, or lets it go on.
    pub fn set_paused(&self, is_paused: bool) {
        #[cfg(unix)]
        self.signal(if is_paused { "STOP" } else { "CONT" });
        #[cfg(windows)]
        windows::set_paused(&self.child, is_paused);
    }

    /// Writes all this to its stdin, from another thread, and then closes that.
    pub fn pipe_in(&mut self, text: String) {
        let mut stdin = self.child.stdin.take().unwrap();
        std::thread::spawn(move || stdin.write_all(text.as_bytes()));
    }

    /// Closes stdin and waits for the end.
    pub fn finish(mut self) -> Finished {
        drop(self.child.stdin.take());
        // A run may compute for many seconds, and it shares the cores with the other tests.
        let give_up = Instant::now() + 3 * TIMEOUT;
        loop {
            match self.lines.recv_timeout(give_up.saturating_duration_since(Instant::now())) {
                Ok(line) => self.seen.push(line),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => panic!("it did not end. stdout:\n{}", self.seen.join("\n")),
            }
        }
        let stderr = self.stderr();
        let code = self.child.wait().unwrap().code();
        Finished { code, stdout: self.seen.join("\n"), stderr, folder: self.folder.take().unwrap() }
    }

    fn stderr(&mut self) -> String {
        let mut text = String::new();
        self.child.stderr.take().unwrap().read_to_string(&mut text).unwrap();
        text
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Finished {
    #[track_caller]
    pub fn assert_ok(self) -> Self {
        assert_eq!((self.code, self.stderr.as_str()), (Some(0), ""), "stdout:\n{}", self.stdout);
        self
    }

    /// It must have exited with 1, and said `text`.
    #[track_caller]
    pub fn assert_failed(self, text: &str) -> Self {
        assert!(self.code == Some(1) && self.stderr.contains(text), "{:?}: {}", self.code, self.stderr);
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(self.stdout.lines().last().unwrap()).unwrap()
    }

    /// The text of the log that it named on exit.
    pub fn log(&self) -> String {
        let path = self.stdout.lines().find_map(|line| line.strip_prefix("log: ")).expect("it names its log");
        std::fs::read_to_string(self.folder.path().join(path)).unwrap()
    }
}

#[cfg(unix)]
pub(super) fn signal(id: i64, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -s {name} -- {id}")]).status().unwrap().success());
}
