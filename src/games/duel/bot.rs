//! A sparring partner. It sees the game 0.28 s late, as a person does, and is sometimes careless.

use std::collections::VecDeque;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::client::DuelClient;
use super::fighter::{Action, Fighter, Input, Strike};
use super::protocol::Duelling;
use crate::app::Bot;
use crate::multiplayer::Client;
use crate::netcode::Frame;

const REACTION_FRAMES: usize = 17;

pub struct Sparrer {
    luck: ChaCha8Rng,
    /// The opponent in the latest frames, oldest first.
    seen: VecDeque<Fighter>,
    last_frame: Frame,
    /// What it is doing, and for how many frames more.
    plan: Input,
    plan_frames: u8,
    /// Whether it keeps an eye on the opponent meanwhile.
    is_alert: bool,
    /// It is not fooled by one trick for long: each kick that it sees makes it more careful, and that wears off.
    wariness: f64,
}

impl Bot<DuelClient> for Sparrer {
    fn new(seed: u64) -> Self {
        let luck = ChaCha8Rng::seed_from_u64(seed);
        Self {
            luck,
            seen: VecDeque::new(),
            last_frame: Frame(0),
            plan: Input::Idle,
            plan_frames: 0,
            is_alert: true,
            wariness: 0.0,
        }
    }

    fn play(&mut self, client: &mut DuelClient, _: &mut Client<Duelling>) -> Option<Instant> {
        let bout = client.bout.as_ref()?;
        let frame = bout.rollback.next_frame();
        if frame != self.last_frame {
            self.last_frame = frame;
            let fighters = &bout.rollback.state().fighters;
            let input = self.choose(fighters[bout.side as usize], fighters[bout.side.other() as usize]);
            client.controls.hold(input);
        }
        None
    }
}

impl Sparrer {
    /// Its input for one frame.
    pub fn choose(&mut self, me: Fighter, opponent: Fighter) -> Input {
        let seen = self.see_late(opponent);
        // Anyone can follow a walk, so only what the opponent does is seen late.
        let gap = (opponent.x - me.x).abs();
        let (towards, away) = if opponent.x > me.x { (Input::Right, Input::Left) } else { (Input::Left, Input::Right) };
        if self.plan_frames == 0 {
            self.make_plan(gap, towards, away);
            self.is_alert = self.luck.random_bool((0.6 + self.wariness).min(1.0));
        }
        let is_new_kick = matches!(seen.action, Action::Striking { strike: Strike::Kick, frame: 0, .. });
        self.wariness = self.wariness * 0.995 + if is_new_kick { 0.15 } else { 0.0 };
        self.plan_frames -= 1;
        if me.y > 0 {
            return if me.vy < 0 && gap < 550 { Input::Kick } else { Input::Idle };
        }
        if !self.is_alert {
            return self.plan;
        }
        match seen.action {
            Action::Striking { strike: Strike::Kick, frame: ..9, .. } if gap < 850 => Input::Block,
            Action::Striking { strike: Strike::Kick, frame: ..22, .. } if gap < 750 => Input::Kick,
            Action::Striking { strike: Strike::Kick, .. } if gap < 1_000 => {
                if gap < 500 {
                    Input::Jab
                } else {
                    towards
                }
            }
            _ if seen.y > 0 && gap < 600 => Input::Jab,
            Action::Blocking if gap < 900 && me.vx.abs() > 10 => Input::Jump,
            _ => self.plan,
        }
    }

    /// The opponent as they were a reaction time ago.
    fn see_late(&mut self, opponent: Fighter) -> Fighter {
        self.seen.push_back(opponent);
        if self.seen.len() > REACTION_FRAMES { self.seen.pop_front().unwrap_or(opponent) } else { opponent }
    }

    fn make_plan(&mut self, gap: i32, towards: Input, away: Input) {
        let choices: &[Input] = match gap {
            ..500 => &[Input::Jab, Input::Jab, Input::Block, Input::Kick, away, away],
            500..780 => &[Input::Kick, Input::Kick, towards, towards, Input::Jump, Input::Idle, away],
            780..1_050 => &[towards, towards, towards, Input::Idle, away],
            _ => &[towards],
        };
        self.plan = choices[self.luck.random_range(0..choices.len())];
        self.plan_frames = self.luck.random_range(10..22);
    }
}
