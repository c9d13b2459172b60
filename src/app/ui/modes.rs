//! The terminal's modes, and the promise to put them back: after a quit, an error, a signal or a panic.

use std::io;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use crossterm::event::{self, KeyboardEnhancementFlags};
use crossterm::{cursor, execute, terminal};

use crate::sys::Waker;

/// The exit status that Rust gives a panic.
const PANICKED: i32 = 101;

#[derive(Clone, Copy, Debug, Default)]
pub struct Features {
    /// Capturing the mouse takes text selection away from the user, so ask only if it is used.
    pub mouse: bool,
    pub key_releases: bool,
}

/// The screen that is open.
struct Open {
    /// Here `key_releases` is the kitty keyboard protocol.
    features: Features,
    /// It is not while the process is suspended.
    is_shown: bool,
    is_blank: bool,
    #[cfg_attr(not(unix), expect(dead_code, reason = "Windows does not suspend programs"))]
    waker: Waker,
}

static OPEN: Mutex<Option<Open>> = Mutex::new(None);

/// Whoever draws holds stdout's lock, so taking that first keeps a change of modes out of the middle of a frame.
fn lock() -> (io::StdoutLock<'static>, MutexGuard<'static, Option<Open>>) {
    (io::stdout().lock(), OPEN.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Takes over the terminal, and returns whether it says that it reports key releases. `waker` asks for a redraw.
pub fn open(wanted: Features, waker: Waker) -> io::Result<bool> {
    close_on_panic();
    let has_protocol = wanted.key_releases && terminal::supports_keyboard_enhancement().unwrap_or(false);
    let features = Features { key_releases: has_protocol, ..wanted };
    let shown = {
        let (_drawing, mut open) = lock();
        let screen = Open { features, is_shown: false, is_blank: false, waker };
        open.insert(screen).show()
    };
    if let Err(error) = shown {
        close();
        return Err(error);
    }
    // Windows reports releases without being asked.
    Ok(has_protocol || (wanted.key_releases && cfg!(windows)))
}

pub fn close() {
    let (_drawing, mut open) = lock();
    if let Some(mut screen) = open.take() {
        screen.hide();
    }
}

/// Runs `draw` unless the screen is hidden, and tells it whether what it drew before is gone.
pub fn while_shown(draw: impl FnOnce(bool)) {
    let (_drawing, mut open) = lock();
    let Some(screen) = open.as_mut().filter(|screen| screen.is_shown) else { return };
    let was_blank = screen.is_blank;
    screen.is_blank = false;
    drop(open);
    draw(was_blank);
}

pub fn is_blank() -> bool {
    OPEN.lock().unwrap().as_ref().is_some_and(|open| open.is_shown && open.is_blank)
}

/// Gives the terminal back to the shell for now.
#[cfg(unix)]
pub fn hide() {
    let (_drawing, mut open) = lock();
    if let Some(screen) = &mut *open {
        screen.hide();
    }
}

/// Takes it again. After a stop from outside, the shell has changed the modes behind our back.
#[cfg(unix)]
pub fn show_again(wait_for_foreground: impl FnOnce()) {
    let (_drawing, mut open) = lock();
    if let Some(open) = &mut *open {
        wait_for_foreground();
        open.hide();
        let _ = open.show();
        open.is_blank = true;
        open.waker.wake();
    }
}

impl Open {
    fn show(&mut self) -> io::Result<()> {
        self.is_shown = true;
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), terminal::EnterAlternateScreen, terminal::Clear(terminal::ClearType::All))?;
        if self.features.mouse {
            execute!(io::stdout(), event::EnableMouseCapture)?;
        }
        if self.features.key_releases {
            let flags =
                KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES | KeyboardEnhancementFlags::REPORT_EVENT_TYPES;
            execute!(io::stdout(), event::PushKeyboardEnhancementFlags(flags))?;
        }
        Ok(())
    }

    /// Undoes `show`. Failures are ignored, so that each later step still gets its chance.
    fn hide(&mut self) {
        if !self.is_shown {
            return;
        }
        self.is_shown = false;
        if self.features.key_releases {
            let _ = execute!(io::stdout(), event::PopKeyboardEnhancementFlags);
        }
        if self.features.mouse {
            let _ = execute!(io::stdout(), event::DisableMouseCapture);
        }
        let _ = execute!(io::stdout(), terminal::LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

/// The panic's message must go to the normal screen, and no other thread may draw over it.
fn close_on_panic() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let _no_more_drawing = io::stdout().lock();
            close();
            report(panic);
            std::process::exit(PANICKED);
        }));
    });
}
