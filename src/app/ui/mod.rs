//! The terminal, and the frame that every chapter's screen shares.

pub mod frame;
mod held_keys;
#[cfg(unix)]
pub mod job_control;
mod keys;
mod modes;
pub mod network_panel;
pub mod start_screen;
mod terminal;
mod text_field;
pub mod theme;

pub use held_keys::HeldKeys;
pub use keys::wait_until_keys_are_free;
pub use modes::Features;
pub use terminal::{Terminal, ask_secret};
pub use text_field::TextField;

use crossterm::event::KeyCode;
use ratatui::layout::Position;

/// What a chapter's screen is told, after the frame has taken its own keys.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// A key went down, or a held key repeated.
    Press(KeyCode),
    /// Only some terminals report this, so every game must play well without it.
    Release(KeyCode),
    /// The left button went down on this cell of the terminal.
    Click(Position),
}
