//! The product in a real pseudo-terminal, with an emulator to read its screen.

use std::io::{Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};
use tempfile::TempDir;

use super::TIMEOUT;

/// A program asks this to learn what the terminal can do, and waits for the answer.
const ASK_ATTRIBUTES: &[u8] = b"\x1b[c";
/// Windows' pseudo-console asks this as it starts, and shows nothing until it has the answer.
const ASK_CURSOR: &[u8] = b"\x1b[6n";
const ASK_KEYBOARD: &[u8] = b"\x1b[?u";
/// After a program has ended, how long its last output may take.
const LAST_OUTPUT: Duration = Duration::from_millis(500);

pub struct Pty {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
    /// Everything that it has written.
    pub raw: Vec<u8>,
    pub folder: TempDir,
    /// Whether to say that this terminal reports key releases.
    pub claims_key_releases: bool,
}

impl Pty {
    /// Starts `socketlab` with these words, at 80x24.
    pub fn start(words: &str) -> Self {
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_socketlab"));
        command.args(super::split_words(words));
        Self::spawn(command)
    }

    pub fn spawn(mut command: CommandBuilder) -> Self {
        let folder = tempfile::tempdir().unwrap();
        command.cwd(folder.path());
        command.env("HOME", folder.path());
        command.env_remove("XDG_DATA_HOME");
        command.env("TERM", "xterm-256color");
        let pair = portable_pty::native_pty_system().openpty(PtySize::default()).unwrap();
        let child = pair.slave.spawn_command(command).unwrap();
        let mut reader = pair.master.try_clone_reader().unwrap();
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 14];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..count].to_vec());
            }
        });
        let keys = pair.master.take_writer().unwrap();
        let emulator = vt100::Parser::new(cells(24), cells(80), 0);
        Self { child, master: pair.master, keys, output, emulator, raw: Vec::new(), folder, claims_key_releases: false }
    }

    /// Types text or escape codes. Enter is `\r`.
    pub fn press(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self.keys.flush().unwrap();
    }

    /// Clicks a cell, counted from 0.
    pub fn click(&mut self, column: u16, row: u16) {
        self.press(&format!("\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m", column + 1, row + 1));
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.emulator.screen_mut().set_size(cells(rows), cells(columns));
        self.master.resize(PtySize { rows, cols: columns, ..PtySize::default() }).unwrap();
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.emulator.screen()
    }

    /// Waits until the screen shows `text`, and returns the whole screen.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        self.wait_until(|screen| screen.contains(text))
    }

    #[track_caller]
    pub fn wait_until(&mut self, mut wanted: impl FnMut(&str) -> bool) -> String {
        let give_up = Instant::now() + TIMEOUT;
        loop {
            let screen = self.screen().rows(0, self.screen().size().1.get()).collect::<Vec<_>>().join("\n");
            if wanted(&screen) {
                return screen;
            }
            assert!(self.read(give_up).is_ok(), "the screen never showed it:\n{screen}");
        }
    }

    /// Waits until it writes anything at all.
    pub fn wait_for_output(&mut self) {
        self.read(Instant::now() + TIMEOUT).expect("it is still drawing");
    }

    fn read(&mut self, give_up: Instant) -> Result<(), RecvTimeoutError> {
        let timeout = give_up.checked_duration_since(Instant::now()).ok_or(RecvTimeoutError::Timeout)?;
        let bytes = self.output.recv_timeout(timeout)?;
        let asks = |question: &[u8]| bytes.windows(question.len()).any(|window| window == question);
        if asks(ASK_CURSOR) {
            self.press("\x1b[1;1R");
        }
        if asks(ASK_KEYBOARD) && self.claims_key_releases {
            self.press("\x1b[?0u");
        }
        if asks(ASK_ATTRIBUTES) {
            self.press("\x1b[?62c");
        }
        self.emulator.process(&bytes);
        self.raw.extend(bytes);
        Ok(())
    }

    /// A prompt is printed a moment before echo goes off, and the terminal announces nothing when it does.
    /// Windows echoes only during a read, so there is nothing to wait for.
    pub fn wait_for_echo_off(&self) {
        #[cfg(unix)]
        super::eventually(|| self.master.get_termios().unwrap().local_flags.bits() & libc::ECHO == 0);
    }

    pub fn id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        super::program::signal(self.id().into(), name);
    }

    #[cfg(unix)]
    pub fn signal_foreground_job(&self, name: &str) {
        super::program::signal(-i64::from(self.master.process_group_leader().unwrap()), name);
    }

    /// Waits for the end, checks that the terminal is as it was found, and returns the exit status.
    #[track_caller]
    pub fn finish(&mut self) -> u32 {
        let give_up = Instant::now() + TIMEOUT;
        // Windows gives no end of file while we hold the terminal, so the process itself must be watched.
        let mut has_ended = false;
        loop {
            assert!(Instant::now() < give_up, "it did not end:\n{}", self.screen().contents());
            match self.read(Instant::now() + LAST_OUTPUT) {
                Ok(()) => {}
                Err(RecvTimeoutError::Timeout) if !has_ended => has_ended = self.child.try_wait().unwrap().is_some(),
                Err(_) => break,
            }
        }
        assert!(!self.screen().alternate_screen() && !self.screen().hide_cursor());
        assert_eq!(self.screen().mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        #[cfg(unix)]
        {
            let modes = self.master.get_termios().unwrap().local_flags.bits();
            assert_eq!(modes & (libc::ICANON | libc::ECHO), libc::ICANON | libc::ECHO, "raw mode was left on");
        }
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

fn cells(count: u16) -> std::num::NonZeroU16 {
    count.try_into().unwrap()
}
