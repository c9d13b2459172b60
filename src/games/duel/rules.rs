//! The whole game, as a function of the last frame and two inputs.
//!
//! Both ends must get the very same result. So there are only whole numbers here, no clock, no chance and no hash map,
//! and nothing is remembered outside [`Duel`].

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::fighter::{Action, Build, Fighter, Input, Strike};

pub const FRAMES_A_SECOND: u16 = 60;
pub const FRAME: Duration = Duration::from_nanos(1_000_000_000 / FRAMES_A_SECOND as u64);
pub const WIDTH: i32 = 3_400;
pub const ROUNDS_TO_WIN: u8 = 2;
/// Two fighters stand no closer than this, unless one is over the other's head.
const BODY_WIDTH: i32 = 280;
const BODY_HEIGHT: i32 = 260;
const ROUND_FRAMES: u16 = 45 * FRAMES_A_SECOND;
const ROUND_OVER_FRAMES: u16 = 2 * FRAMES_A_SECOND;
/// A kick passes under anyone who is this far off the ground.
const KICK_HEIGHT: i32 = 60;
/// How far above its target a dive can land from.
const DIVE_HEIGHTS: RangeInclusive<i32> = -100..=320;
/// A block lets through one part in this many of the damage.
const BLOCKED_SHARE: u8 = 7;
const REELING_FRAMES: u8 = 16;
const BLOCKED_REELING_FRAMES: u8 = 6;
/// The speeds at which a strike pushes its striker, its target, and a target who blocked or is in the air.
const RECOIL: i32 = 20;
const KNOCKBACK: i32 = 45;
const SOFT_KNOCKBACK: i32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Ready,
    Fighting,
    RoundOver,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Duel {
    /// In each pair here, the player who starts on the left comes first.
    pub fighters: [Fighter; 2],
    pub rounds_won: [u8; 2],
    pub matches_won: [u32; 2],
    pub phase: Phase,
    pub frames_left: u16,
}

impl Default for Duel {
    fn default() -> Self {
        Self {
            fighters: [Fighter::new(WIDTH / 2 - 700, 1), Fighter::new(WIDTH / 2 + 700, -1)],
            rounds_won: [0; 2],
            matches_won: [0; 2],
            phase: Phase::Ready,
            frames_left: FRAMES_A_SECOND,
        }
    }
}

impl Duel {
    pub fn step(&mut self, inputs: [Input; 2], build: Build) {
        let inputs = if self.phase == Phase::Fighting { inputs } else { [Input::Idle; 2] };
        let [left, right] = self.fighters;
        self.fighters[0].step(inputs[0], right.x, build);
        self.fighters[1].step(inputs[1], left.x, build);
        self.keep_apart();
        if self.phase == Phase::Fighting {
            self.land_strikes();
        }
        self.frames_left -= 1;
        let is_knockout = self.phase == Phase::Fighting && self.fighters.iter().any(|fighter| fighter.health == 0);
        if self.frames_left == 0 || is_knockout {
            self.next_phase();
        }
    }

    /// Who has more health, if either has.
    pub fn leader(&self) -> Option<usize> {
        let [left, right] = self.fighters.map(|fighter| fighter.health);
        (left != right).then_some(usize::from(right > left))
    }

    fn keep_apart(&mut self) {
        let [a, b] = &mut self.fighters;
        let overlap = BODY_WIDTH - (a.x - b.x).abs();
        if overlap > 0 && (a.y - b.y).abs() < BODY_HEIGHT {
            let towards_b = if a.x == b.x { a.facing } else { (b.x - a.x).signum() };
            let push = (overlap + 1) / 2 * towards_b;
            a.x -= push;
            b.x += push;
        }
        for fighter in &mut self.fighters {
            fighter.x = fighter.x.clamp(0, WIDTH);
        }
    }

    /// Both are judged before either is hurt, so that neither side has the better of a tie.
    fn land_strikes(&mut self) {
        let landed = [0, 1].map(|by| lands(&self.fighters[by], &self.fighters[1 - by]));
        for (by, strike) in landed.into_iter().enumerate() {
            let Some(strike) = strike else { continue };
            let striker = &mut self.fighters[by];
            if let Action::Striking { has_hit, .. } = &mut striker.action {
                *has_hit = true;
            }
            let way = striker.facing;
            // The striker is pushed back too, or one who is against the wall could never get out.
            striker.vx = -way * RECOIL;
            hurt(&mut self.fighters[1 - by], strike, way);
        }
    }

    fn next_phase(&mut self) {
        match self.phase {
            Phase::Ready => {
                self.phase = Phase::Fighting;
                self.frames_left = ROUND_FRAMES;
            }
            Phase::Fighting => {
                if let Some(winner) = self.leader() {
                    self.rounds_won[winner] += 1;
                    if self.rounds_won[winner] == ROUNDS_TO_WIN {
                        self.matches_won[winner] += 1;
                    }
                }
                self.phase = Phase::RoundOver;
                self.frames_left = ROUND_OVER_FRAMES;
            }
            Phase::RoundOver => {
                let rounds_won = if self.rounds_won.contains(&ROUNDS_TO_WIN) { [0; 2] } else { self.rounds_won };
                *self = Self { rounds_won, matches_won: self.matches_won, ..Self::default() };
            }
        }
    }
}

fn lands(striker: &Fighter, target: &Fighter) -> Option<Strike> {
    let strike = striker.live_strike()?;
    let ahead = (target.x - striker.x) * striker.facing;
    let is_in_reach = (0..=strike.data().reach).contains(&ahead);
    let is_level = match strike {
        Strike::Jab => true,
        Strike::Kick => target.y < KICK_HEIGHT,
        Strike::Dive => DIVE_HEIGHTS.contains(&(striker.y - target.y)),
    };
    (is_in_reach && is_level).then_some(strike)
}

fn hurt(target: &mut Fighter, strike: Strike, way: i32) {
    let is_guarding = matches!(target.action, Action::Blocking | Action::Reeling { was_blocked: true, .. });
    let was_blocked = is_guarding && strike != Strike::Dive;
    let damage = strike.data().damage;
    let damage = if was_blocked { damage / BLOCKED_SHARE } else { damage };
    let frames_left = if was_blocked { BLOCKED_REELING_FRAMES } else { REELING_FRAMES };
    let knockback = if was_blocked || target.y > 0 { SOFT_KNOCKBACK } else { KNOCKBACK };
    target.health = target.health.saturating_sub(damage);
    target.action = Action::Reeling { frames_left, was_blocked };
    target.vx = way * knockback;
}
