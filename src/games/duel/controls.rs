//! From key presses to one input for each frame.
//!
//! Most terminals never say that a key was let go. There a walk goes on until the next key, and a block for a moment.

use super::fighter::Input;

/// A strike or a jump is asked for over this many frames, so one that is pressed a little early still happens.
const BUFFER_FRAMES: u8 = 6;
const BLOCK_FRAMES: u8 = 36;

#[derive(Debug, Default)]
pub struct Controls {
    held: Input,
    /// It goes before what is held, for this many frames more.
    tapped: Option<(Input, u8)>,
}

impl Controls {
    /// `will_be_released` says whether a [`Self::hold`] of something else is going to follow.
    pub fn press(&mut self, input: Input, will_be_released: bool) {
        if !will_be_released {
            self.held = Input::Idle;
        }
        self.tapped = match input {
            Input::Jump | Input::Jab | Input::Kick => Some((input, BUFFER_FRAMES)),
            Input::Block if !will_be_released => Some((input, BLOCK_FRAMES)),
            Input::Idle | Input::Left | Input::Right | Input::Block => {
                self.held = input;
                None
            }
        };
    }

    /// For when a key is let go, and for a bot, which decides each frame afresh.
    pub fn hold(&mut self, input: Input) {
        self.held = input;
    }

    pub fn input(&self) -> Input {
        self.tapped.map_or(self.held, |(input, _)| input)
    }

    pub fn next_frame(&mut self) {
        self.tapped = match self.tapped {
            Some((input, frames)) if frames > 1 => Some((input, frames - 1)),
            _ => None,
        };
    }
}
