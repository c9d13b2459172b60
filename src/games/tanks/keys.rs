//! The driving keys, on terminals that report key releases and on those that do not.
//!
//! Without releases only the last key pressed repeats, so nothing can be held down while something else is. Then the
//! throttle latches, a press turns a little, and `f` leaves the gun firing.

use crossterm::event::KeyCode;

use super::controls::Controls;
use super::rules::Lever;
use crate::app::ui::{HeldKeys, Input};

/// Long enough to last until a held key repeats, and short enough to aim with.
const INPUTS_A_TAP: u32 = 2;

#[derive(Default)]
pub struct DrivingKeys {
    pub has_releases: bool,
    held: HeldKeys,
}

enum Key {
    Throttle(Lever),
    Turn(Lever),
    Fire,
    KeepFiring,
}

impl DrivingKeys {
    pub fn input(&mut self, input: Input, controls: &mut Controls) {
        self.held.note(input, self.has_releases);
        let (Input::Press(code) | Input::Release(code)) = input else { return };
        let Some(key) = meaning(code) else { return };
        if let Input::Press(_) = input {
            self.press(key, controls);
        } else {
            self.release(key, controls);
        }
    }

    fn press(&self, key: Key, controls: &mut Controls) {
        let throttle = &mut controls.levers.throttle;
        match key {
            // A latched throttle goes through neutral.
            Key::Throttle(way) if !self.has_releases && throttle.sign() == -way.sign() => *throttle = Lever::Off,
            Key::Throttle(way) => *throttle = way,
            Key::Turn(way) => controls.turn(way, (!self.has_releases).then_some(INPUTS_A_TAP)),
            Key::Fire => {
                controls.fire_once();
                if self.has_releases {
                    controls.keeps_firing = true;
                }
            }
            Key::KeepFiring => controls.keeps_firing = !controls.keeps_firing,
        }
    }

    /// Its opposite may still be down, and then takes over.
    fn release(&self, key: Key, controls: &mut Controls) {
        match key {
            Key::Throttle(_) => controls.levers.throttle = self.held.latest(throttle_of).unwrap_or(Lever::Off),
            Key::Turn(way) => match self.held.latest(turn_of) {
                Some(held) => controls.turn(held, None),
                None if controls.levers.turn == way => controls.turn(way, Some(1)),
                None => {}
            },
            Key::Fire => controls.keeps_firing = false,
            Key::KeepFiring => {}
        }
    }
}

fn throttle_of(code: KeyCode) -> Option<Lever> {
    if let Key::Throttle(way) = meaning(code)? { Some(way) } else { None }
}

fn turn_of(code: KeyCode) -> Option<Lever> {
    if let Key::Turn(way) = meaning(code)? { Some(way) } else { None }
}

fn meaning(code: KeyCode) -> Option<Key> {
    Some(match code {
        KeyCode::Up | KeyCode::Char('w') => Key::Throttle(Lever::Plus),
        KeyCode::Down | KeyCode::Char('s') => Key::Throttle(Lever::Minus),
        KeyCode::Left | KeyCode::Char('a') => Key::Turn(Lever::Minus),
        KeyCode::Right | KeyCode::Char('d') => Key::Turn(Lever::Plus),
        KeyCode::Char(' ') => Key::Fire,
        KeyCode::Char('f') => Key::KeepFiring,
        _ => return None,
    })
}

/// Which of four switches a key from `1` to `4` is.
pub fn switch_number(input: Input) -> Option<usize> {
    match input {
        Input::Press(KeyCode::Char(key @ '1'..='4')) => Some(key as usize - '1' as usize),
        _ => None,
    }
}
