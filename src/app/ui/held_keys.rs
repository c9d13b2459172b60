//! The keys that are down. A terminal says nothing more of one once another has been pressed, until it is let go.

use crossterm::event::KeyCode;

use super::Input;

/// Oldest first.
#[derive(Debug, Default)]
pub struct HeldKeys(Vec<KeyCode>);

impl HeldKeys {
    /// `has_releases` says whether a release is going to follow a press. If not, nothing counts as held.
    pub fn note(&mut self, input: Input, has_releases: bool) {
        match input {
            Input::Press(_) if !has_releases => self.0.clear(),
            Input::Press(key) if !self.0.contains(&key) => self.0.push(key),
            Input::Release(key) => self.0.retain(|&held| unshifted(held) != unshifted(key)),
            Input::Press(_) | Input::Click(_) => {}
        }
    }

    /// What the latest key that is down and has a `meaning` means.
    pub fn latest<T>(&self, meaning: impl Fn(KeyCode) -> Option<T>) -> Option<T> {
        self.0.iter().rev().copied().find_map(meaning)
    }
}

/// Shift may have gone down between a key's press and its release.
fn unshifted(key: KeyCode) -> KeyCode {
    key.as_char().map_or(key, |letter| KeyCode::Char(letter.to_ascii_lowercase()))
}
