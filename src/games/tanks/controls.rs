//! What a person or a bot can set: the tank's controls, and which techniques hide the lag.

use super::rules::{Lever, Levers, RELOAD_INPUTS};

/// They stay as they are set, and are read once a tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct Controls {
    pub levers: Levers,
    /// Fire whenever the gun is loaded.
    pub keeps_firing: bool,
    /// After this many more inputs the turning stops by itself.
    turn_inputs: Option<u32>,
    /// A shot that was asked for is never dropped: it waits for the gun.
    wants_one_shot: bool,
    reloading: u32,
}

impl Controls {
    /// Turns for so many inputs, or until told otherwise.
    pub fn turn(&mut self, way: Lever, inputs: Option<u32>) {
        self.levers.turn = way;
        self.turn_inputs = inputs;
    }

    pub fn fire_once(&mut self) {
        self.wants_one_shot = true;
    }

    pub fn has_taps_left(&self) -> bool {
        self.wants_one_shot || self.turn_inputs.is_some()
    }

    /// The levers for one input, and whether it fires.
    pub(super) fn take(&mut self) -> (Levers, bool) {
        let levers = self.levers;
        match self.turn_inputs {
            Some(0 | 1) => self.turn(Lever::Off, None),
            Some(inputs) => self.turn_inputs = Some(inputs - 1),
            None => {}
        }
        self.reloading = self.reloading.saturating_sub(1);
        let fires = self.reloading == 0 && (self.keeps_firing || self.wants_one_shot);
        if fires {
            self.reloading = RELOAD_INPUTS;
            self.wants_one_shot = false;
        }
        (levers, fires)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Technique {
    Prediction,
    Reconciliation,
    Interpolation,
    LagCompensation,
}

impl Technique {
    pub const ALL: [Self; 4] = [Self::Prediction, Self::Reconciliation, Self::Interpolation, Self::LagCompensation];

    pub fn named(word: &str) -> Result<Self, &'static str> {
        Self::ALL.into_iter().find(|technique| technique.word() == word).ok_or("there is no such technique")
    }

    pub fn word(self) -> &'static str {
        ["prediction", "reconciliation", "interpolation", "lag-compensation"][self as usize]
    }
}

/// Which of them are on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Techniques([bool; 4]);

impl Techniques {
    pub const ALL: Self = Self([true; 4]);

    pub fn without(off: &[Technique]) -> Self {
        Self(Technique::ALL.map(|technique| !off.contains(&technique)))
    }

    pub fn switch(&mut self, technique: Technique) -> &mut bool {
        &mut self.0[technique as usize]
    }

    pub fn has(self, technique: Technique) -> bool {
        self.0[technique as usize]
    }
}
