//! The terminal in raw mode, and the promise to put it back: after a quit, an error, a signal or a panic.

use std::io::{self, BufWriter, Stdout, Write};
use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, Once, PoisonError, Weak};
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers, KeyboardEnhancementFlags};
use crossterm::{cursor, execute, terminal};
use mio::Waker;
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;

use crate::cli::signals;

/// How soon the key thread notices that its terminal was dropped. crossterm rounds a wait down to whole milliseconds
/// and spins for the rest, so this is just over a whole number: exactly 100 ms would spin for one of them.
const KEY_THREAD_PATIENCE: Duration = Duration::from_micros(100_100);
const MAX_WAITING_EVENTS: usize = 4096;

/// What has been switched on, while a terminal is open.
static ACTIVE: Mutex<Option<Features>> = Mutex::new(None);
/// Held by the key thread. Two readers would each get half of the keys.
static KEYS: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, Debug, Default)]
pub struct Features {
    /// Capturing the mouse takes text selection away from the user, so ask only if it is used.
    pub mouse: bool,
    pub key_releases: bool,
}

pub struct Terminal {
    /// Never dropped: its `Drop` prints to stderr when it fails, which panics on a closed terminal.
    screen: ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    events: Receiver<Event>,
    granted: Features,
    /// The key thread runs for as long as this lives.
    _alive: Arc<()>,
}

impl Terminal {
    /// Takes over the terminal. Keys and signals wake `waker`; Ctrl-C counts as a signal.
    pub fn open(wanted: Features, waker: Arc<Waker>) -> io::Result<Self> {
        restore_on_panic();
        signals::wake_on_stop(waker.clone());
        wait_until_keys_are_free();
        let screen = ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout())))?;
        let granted = switch_on(wanted).inspect_err(|_| restore())?;
        let alive = Arc::new(());
        let events = read_keys(Arc::downgrade(&alive), waker);
        Ok(Self { screen: ManuallyDrop::new(screen), events, granted, _alive: alive })
    }

    pub fn reports_key_releases(&self) -> bool {
        self.granted.key_releases
    }

    /// The next key, click or resize, if one is waiting.
    pub fn next_event(&self) -> Option<Event> {
        self.events.try_recv().ok()
    }

    /// Draws a frame. A terminal that cannot be written to has been closed, and that asks the run to stop.
    pub fn draw(&mut self, view: impl FnOnce(&mut Frame)) {
        if self.screen.draw(view).is_err() {
            signals::request_stop();
        }
    }

    pub fn ring_bell(&mut self) {
        let _ = self.screen.backend_mut().write_all(b"\x07");
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

/// Call before a child process takes the terminal over.
pub fn wait_until_keys_are_free() {
    drop(KEYS.lock());
}

fn switch_on(wanted: Features) -> io::Result<Features> {
    let mut active = ACTIVE.lock().unwrap();
    terminal::enable_raw_mode()?;
    let granted = active.insert(Features { key_releases: false, ..wanted });
    execute!(io::stdout(), terminal::EnterAlternateScreen, terminal::Clear(terminal::ClearType::All))?;
    if wanted.mouse {
        execute!(io::stdout(), event::EnableMouseCapture)?;
    }
    if wanted.key_releases && terminal::supports_keyboard_enhancement().unwrap_or(false) {
        let flags = KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES | KeyboardEnhancementFlags::REPORT_EVENT_TYPES;
        execute!(io::stdout(), event::PushKeyboardEnhancementFlags(flags))?;
        granted.key_releases = true;
    }
    // Windows reports releases without being asked.
    Ok(Features { key_releases: granted.key_releases || cfg!(windows), ..wanted })
}

/// Undoes `switch_on`. Failures are ignored, so that each later step still gets its chance.
fn restore() {
    let Some(active) = ACTIVE.lock().unwrap_or_else(PoisonError::into_inner).take() else { return };
    if active.key_releases {
        let _ = execute!(io::stdout(), event::PopKeyboardEnhancementFlags);
    }
    if active.mouse {
        let _ = execute!(io::stdout(), event::DisableMouseCapture);
    }
    let _ = execute!(io::stdout(), terminal::LeaveAlternateScreen, cursor::Show);
    let _ = terminal::disable_raw_mode();
}

/// The panic's message must go to the normal screen, and no other thread may draw over it.
fn restore_on_panic() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let _no_more_drawing = io::stdout().lock();
            restore();
            report(panic);
            std::process::exit(101);
        }));
    });
}

/// Starts the key thread. It is never joined: when the terminal closes, `read` may not return.
fn read_keys(alive: Weak<()>, waker: Arc<Waker>) -> Receiver<Event> {
    let (sender, receiver) = mpsc::sync_channel(MAX_WAITING_EVENTS);
    std::thread::spawn(move || {
        let _only_reader = KEYS.lock();
        while alive.strong_count() > 0 {
            match event::poll(KEY_THREAD_PATIENCE).and_then(|ready| ready.then(event::read).transpose()) {
                Ok(None) => {}
                Ok(Some(event)) if is_ctrl_c(&event) => signals::request_stop(),
                Ok(Some(event)) => drop((sender.send(event), waker.wake())),
                Err(_) => return signals::request_stop(),
            }
        }
    });
    receiver
}

/// In raw mode Ctrl-C is only a key.
fn is_ctrl_c(event: &Event) -> bool {
    matches!(event, Event::Key(key)
        if key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL && key.kind == KeyEventKind::Press)
}
