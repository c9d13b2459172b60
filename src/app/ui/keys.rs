//! The thread that reads keys, and what it takes to make every terminal's keys look alike.

use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Mutex, Weak};
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use crate::app::signals;
use crate::sys::Waker;

/// How soon the thread notices that its terminal was dropped. crossterm rounds a wait down to whole milliseconds
/// and spins for the rest, so this is just over a whole number: exactly 100 ms would spin for one of them.
const TIMEOUT: Duration = Duration::from_micros(100_100);
/// No finger lets go of a key this soon.
const AT_ONCE: Duration = Duration::from_micros(8_100);
const MAX_WAITING_EVENTS: usize = 4096;

/// With Ctrl, Windows names a key by the letter that it has in the current layout. These are the Latin letters that we
/// use, and then the same keys in the Cyrillic, Greek, Hebrew, Arabic and Thai layouts.
const SAME_KEYS: [(char, &str); 6] = [
    ('c', "сψ\u{5d1}\u{624}แ"),
    ('d', "вδ\u{5d2}\u{64a}ก"),
    ('l', "дλ\u{5da}\u{645}ส"),
    ('u', "гθ\u{5d5}\u{639}\u{e35}"),
    ('x', "чχ\u{5e1}\u{621}ป"),
    ('z', "яζ\u{5d6}\u{626}ผ"),
];

/// Held by the thread. Two readers would each get half of the keys.
static READER: Mutex<()> = Mutex::new(());

pub struct Incoming {
    pub event: Event,
    /// Whether the latest key to go down will be reported when it is let go.
    pub has_releases: bool,
}

/// Call before anything else reads the terminal.
pub fn wait_until_keys_are_free() {
    drop(READER.lock());
}

/// Starts the thread, which runs while `alive` does. It is never joined: when the terminal closes, `read` may not return.
pub fn start(alive: Weak<()>, claims_releases: bool, waker: Waker) -> Receiver<Incoming> {
    let (sender, receiver) = mpsc::sync_channel(MAX_WAITING_EVENTS);
    std::thread::spawn(move || {
        let _only_reader = READER.lock();
        let mut keys = Keys::new(claims_releases);
        while alive.strong_count() > 0 {
            match keys.next(read_within) {
                Ok(None) => {}
                Ok(Some(event)) => hand_over(Incoming { event, has_releases: keys.has_releases }, &sender, &waker),
                Err(_) => return signals::request_stop(),
            }
        }
    });
    receiver
}

fn read_within(time: Duration) -> io::Result<Option<Event>> {
    if event::poll(time)? { Ok(Some(event::read()?)) } else { Ok(None) }
}

/// In raw mode Ctrl-C and Ctrl-Z are only keys.
fn hand_over(incoming: Incoming, sender: &SyncSender<Incoming>, waker: &Waker) {
    let with_ctrl = incoming.event.as_key_press_event().filter(|key| key.modifiers == KeyModifiers::CONTROL);
    match with_ctrl.map(|key| key.code) {
        Some(KeyCode::Char('c')) => signals::request_stop(),
        #[cfg(unix)]
        Some(KeyCode::Char('z')) => super::job_control::suspend(),
        _ => {
            if sender.send(incoming).is_ok() {
                waker.wake();
            }
        }
    }
}

/// The terminals of VS Code and JetBrains on Windows send a release with every press, however long the key is held.
/// Taken at their word, no key could ever be down. So a release that comes at once is dropped, and the press is a tap.
struct Keys {
    claims_releases: bool,
    has_releases: bool,
    held: Vec<KeyCode>,
    read_ahead: Option<Event>,
}

impl Keys {
    fn new(claims_releases: bool) -> Self {
        Self { claims_releases, has_releases: claims_releases, held: Vec::new(), read_ahead: None }
    }

    fn next(&mut self, mut read: impl FnMut(Duration) -> io::Result<Option<Event>>) -> io::Result<Option<Event>> {
        let event = if self.read_ahead.is_some() { self.read_ahead.take() } else { read(TIMEOUT)? };
        let Some(Event::Key(key)) = event else { return Ok(event) };
        if key.kind == KeyEventKind::Release {
            self.held.retain(|&held| held != key.code);
        } else if self.claims_releases && !self.held.contains(&key.code) {
            let next = read(AT_ONCE)?;
            let release = next.as_ref().and_then(Event::as_key_release_event);
            let is_a_tap = release.is_some_and(|release| release.code == key.code);
            self.has_releases = !is_a_tap;
            if !is_a_tap {
                self.held.push(key.code);
                self.read_ahead = next;
            }
        }
        Ok(Some(Event::Key(with_latin_ctrl(key))))
    }
}

/// Ctrl-C is Ctrl-C, whatever Caps Lock and the layout say.
fn with_latin_ctrl(key: KeyEvent) -> KeyEvent {
    let KeyCode::Char(letter) = key.code else { return key };
    if key.modifiers - KeyModifiers::SHIFT != KeyModifiers::CONTROL {
        return key;
    }
    let letter = letter.to_lowercase().next().unwrap_or(letter);
    let latin = SAME_KEYS.iter().find(|(_, others)| others.contains(letter)).map_or(letter, |&(latin, _)| latin);
    KeyEvent { code: KeyCode::Char(latin), modifiers: KeyModifiers::CONTROL, ..key }
}

#[cfg(test)]
mod tests {
    use super::*;
    use KeyEventKind::{Press, Release};

    /// What comes out for one key's events. `None` is a wait in which nothing came.
    fn heard(sent: &[Option<KeyEventKind>]) -> Vec<(KeyEventKind, bool)> {
        let event = |kind| Event::Key(KeyEvent::new_with_kind(KeyCode::Up, KeyModifiers::NONE, kind));
        let mut keys = Keys::new(true);
        let mut sent = sent.iter();
        let mut next = || {
            let event = keys.next(|_| Ok(sent.next().copied().flatten().map(event))).unwrap();
            Some((event?.as_key_event()?.kind, keys.has_releases))
        };
        (0..10).filter_map(|_| next()).collect()
    }

    #[test]
    fn a_release_that_comes_with_its_press_makes_a_tap() {
        assert_eq!(heard(&[Some(Press), Some(Release), Some(Press), Some(Release)]), [(Press, false); 2]);
    }

    #[test]
    fn a_held_key_is_released_even_right_after_a_repeat() {
        let sent = [Some(Press), None, Some(Press), Some(Release)];
        assert_eq!(heard(&sent), [(Press, true), (Press, true), (Release, true)]);
    }

    #[test]
    fn ctrl_keys_ignore_caps_lock_and_the_layout_and_altgr_is_no_ctrl() {
        let key = |letter, modifiers| with_latin_ctrl(KeyEvent::new(KeyCode::Char(letter), modifiers)).code;
        for (letter, latin) in [('C', 'c'), ('с', 'c'), ('С', 'c'), ('Ч', 'x'), ('δ', 'd'), ('a', 'a')] {
            assert_eq!(key(letter, KeyModifiers::CONTROL), KeyCode::Char(latin));
        }
        assert_eq!(key('С', KeyModifiers::CONTROL | KeyModifiers::ALT), KeyCode::Char('С'));
    }
}
