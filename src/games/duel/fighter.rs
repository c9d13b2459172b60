//! One fighter, and what its keys do. A column of the screen is 100 units wide, and a row 100 high.

use serde::{Deserialize, Serialize};

pub const FULL_HEALTH: u8 = 100;
const WALK_SPEED: i32 = 13;
const LEAP_SPEED: i32 = 17;
const JUMP_SPEED: i32 = 38;
const GRAVITY: i32 = 2;

/// What a player is doing in one frame. This is all that crosses the network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    #[default]
    Idle,
    Left,
    Right,
    Jump,
    Block,
    Jab,
    Kick,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Strike {
    /// Too quick to see coming, and short. It also stops a jump.
    Jab,
    /// Long and low. A sharp player sees it coming and blocks, if nothing delays their keys.
    Kick,
    /// Either key, in the air. It goes through a block.
    Dive,
}

/// A strike winds up, can hit, and then leaves its fighter open. Times are in frames.
pub struct FrameData {
    pub startup: u8,
    pub active: u8,
    pub recovery: u8,
    pub reach: i32,
    pub damage: u8,
}

impl Strike {
    pub const fn data(self) -> FrameData {
        match self {
            Self::Jab => FrameData { startup: 5, active: 3, recovery: 14, reach: 500, damage: 7 },
            Self::Kick => FrameData { startup: 22, active: 4, recovery: 26, reach: 750, damage: 18 },
            Self::Dive => FrameData { startup: 6, active: 12, recovery: 14, reach: 420, damage: 13 },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Free,
    Blocking,
    Striking { strike: Strike, frame: u8, has_hit: bool },
    Reeling { frames_left: u8, was_blocked: bool },
}

/// Which build of the rules an end runs. They are meant to be the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Build {
    #[default]
    Sound,
    /// Someone has made a division "faster". A shift rounds down and `/` towards 0, so they differ only going left.
    Buggy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fighter {
    pub x: i32,
    pub y: i32,
    pub vx: i32,
    pub vy: i32,
    /// 1 for right, and -1 for left.
    pub facing: i32,
    pub health: u8,
    pub action: Action,
}

impl Fighter {
    pub fn new(x: i32, facing: i32) -> Self {
        Self { x, y: 0, vx: 0, vy: 0, facing, health: FULL_HEALTH, action: Action::Free }
    }

    pub fn is_free(&self) -> bool {
        matches!(self.action, Action::Free | Action::Blocking)
    }

    /// The strike that can hit in this frame.
    pub fn live_strike(&self) -> Option<Strike> {
        let Action::Striking { strike, frame, has_hit: false } = self.action else { return None };
        let FrameData { startup, active, .. } = strike.data();
        (startup..startup + active).contains(&frame).then_some(strike)
    }

    pub fn step(&mut self, input: Input, other_x: i32, build: Build) {
        self.count_down();
        let is_on_ground = self.y == 0;
        let was_walking = self.vx.abs() == WALK_SPEED;
        let leap = if was_walking { self.vx.signum() * LEAP_SPEED } else { 0 };
        if is_on_ground {
            self.vx = match build {
                Build::Sound => self.vx * 3 / 4,
                Build::Buggy => (self.vx * 3) >> 2,
            };
        }
        if self.is_free() && is_on_ground {
            if other_x != self.x {
                self.facing = (other_x - self.x).signum();
            }
            self.act(input, leap);
        } else if self.is_free() && matches!(input, Input::Jab | Input::Kick) {
            self.strike(Strike::Dive);
        }
        self.x += self.vx;
        self.y = (self.y + self.vy).max(0);
        self.vy = if self.y == 0 { 0 } else { self.vy - GRAVITY };
    }

    fn act(&mut self, input: Input, leap: i32) {
        self.action = Action::Free;
        match input {
            Input::Idle => {}
            Input::Left => self.vx = -WALK_SPEED,
            Input::Right => self.vx = WALK_SPEED,
            Input::Jump => {
                self.vx = leap;
                self.vy = JUMP_SPEED;
            }
            Input::Block => self.action = Action::Blocking,
            Input::Jab => self.strike(Strike::Jab),
            Input::Kick => self.strike(Strike::Kick),
        }
    }

    fn strike(&mut self, strike: Strike) {
        self.action = Action::Striking { strike, frame: 0, has_hit: false };
    }

    fn count_down(&mut self) {
        let is_over = match &mut self.action {
            Action::Free | Action::Blocking => false,
            Action::Striking { strike, frame, .. } => {
                let FrameData { startup, active, recovery, .. } = strike.data();
                *frame += 1;
                *frame == startup + active + recovery
            }
            Action::Reeling { frames_left, .. } => {
                *frames_left -= 1;
                *frames_left == 0
            }
        };
        if is_over {
            self.action = Action::Free;
        }
    }
}
