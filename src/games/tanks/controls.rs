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
        (self.levers.turn, self.turn_inputs) = (way, inputs);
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
            inputs => self.turn_inputs = inputs.map(|inputs| inputs - 1),
        }
        self.reloading = self.reloading.saturating_sub(1);
        let fires = self.reloading == 0 && (self.keeps_firing || self.wants_one_shot);
        if fires {
            (self.reloading, self.wants_one_shot) = (RELOAD_INPUTS, false);
        }
        (levers, fires)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Techniques {
    pub prediction: bool,
    pub reconciliation: bool,
    pub interpolation: bool,
    pub lag_compensation: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Technique {
    Prediction,
    Reconciliation,
    Interpolation,
    LagCompensation,
}

impl Technique {
    pub const ALL: [Self; 4] = [Self::Prediction, Self::Reconciliation, Self::Interpolation, Self::LagCompensation];

    pub fn word(self) -> &'static str {
        ["prediction", "reconciliation", "interpolation", "lag-compensation"][self as usize]
    }
}

impl Techniques {
    pub const ALL: Self = Self { prediction: true, reconciliation: true, interpolation: true, lag_compensation: true };

    pub fn without(off: &[Technique]) -> Self {
        let mut techniques = Self::ALL;
        off.iter().for_each(|&technique| *techniques.switch(technique) = false);
        techniques
    }

    pub fn switch(&mut self, technique: Technique) -> &mut bool {
        match technique {
            Technique::Prediction => &mut self.prediction,
            Technique::Reconciliation => &mut self.reconciliation,
            Technique::Interpolation => &mut self.interpolation,
            Technique::LagCompensation => &mut self.lag_compensation,
        }
    }

    pub fn has(mut self, technique: Technique) -> bool {
        *self.switch(technique)
    }
}
