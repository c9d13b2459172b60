//! The terminal while a screen has it: frames go out, and keys come in.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use crossterm::event::Event;
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;

use super::keys::{self, Incoming};
use super::modes::{self, Features};
use crate::app::signals::{self, Stopped};
use crate::sys::Waker;

/// Enough for a whole frame to go out in one write.
const OUTPUT_BUFFER: usize = 1 << 16;

pub struct Terminal {
    /// Never dropped: its `Drop` prints to stderr when it fails, which panics on a closed terminal.
    screen: ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    events: Receiver<Incoming>,
    has_releases: bool,
    /// The key thread runs for as long as this lives.
    _alive: Arc<()>,
}

impl Terminal {
    /// Takes over the terminal. Keys and signals wake `waker`; Ctrl-C counts as a signal.
    pub fn open(wanted: Features, waker: Waker) -> io::Result<Self> {
        signals::wake_on_stop(waker.clone());
        #[cfg(unix)]
        super::job_control::install()?;
        keys::wait_until_keys_are_free();
        let output = BufWriter::with_capacity(OUTPUT_BUFFER, io::stdout());
        let screen = ratatui::Terminal::new(CrosstermBackend::new(output))?;
        let has_releases = modes::open(wanted, waker.clone())?;
        let alive = Arc::new(());
        let events = keys::start(Arc::downgrade(&alive), has_releases, waker);
        Ok(Self { screen: ManuallyDrop::new(screen), events, has_releases, _alive: alive })
    }

    /// Whether the latest key will be reported when it is let go.
    pub fn reports_key_releases(&self) -> bool {
        self.has_releases
    }

    /// The next key, click or resize, if one is waiting.
    pub fn next_event(&mut self) -> Option<Event> {
        let Incoming { event, has_releases } = self.events.try_recv().ok()?;
        self.has_releases = has_releases;
        Some(event)
    }

    /// Whether it has come back from being suspended, and has not been drawn since.
    pub fn is_blank(&self) -> bool {
        modes::is_blank()
    }

    /// Draws a frame. A terminal that cannot be written to has been closed, and that asks the run to stop.
    pub fn draw(&mut self, view: impl FnOnce(&mut Frame)) {
        modes::while_shown(|is_blank| {
            if is_blank {
                // Only what differs from the last frame is sent, so forget that frame.
                self.screen.swap_buffers();
            }
            if self.screen.draw(view).is_err() {
                signals::request_stop();
            }
        });
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        modes::close();
    }
}

/// Asks on the normal screen, without showing what is typed. Ctrl-C or a signal is [`Stopped`].
pub fn ask_secret(prompt: String) -> Result<io::Result<String>, Stopped> {
    keys::wait_until_keys_are_free();
    let ask = || signals::unless_stopped(|| rpassword::prompt_password(prompt));
    #[cfg(unix)]
    let ask = || super::job_control::keeping_settings(ask);
    match ask()? {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Err(Stopped),
        answer => Ok(answer),
    }
}
