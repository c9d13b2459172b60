//! A frisbee bot. It has the same three keys as you, and steers for the middle of the next gap.
//!
//! Like a practised player on a slow link, it steers by where the frisbee will be when its keys arrive.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::client::FrisbeeClient;
use super::protocol::{FrisbeeTrial, Phase};
use super::rules::{Course, DEGREES_PER_TICK, Frisbee, Key, REACH, SKY, TICK};
use crate::app::Bot;
use crate::multiplayer::Client;

const REACTION: Duration = Duration::from_millis(60);
const REST: Duration = Duration::from_secs(3);
const FURTHEST_GUESS: Duration = Duration::from_secs(1);
/// Of this many measurements of lateness it trusts the least, since the others met a loss or a queue.
const LATENESS_KEPT: usize = 30;

pub struct FrisbeeBot {
    /// The speed that it likes, in units a second.
    cruise: f32,
    acts_at: Option<Instant>,
    starts_at: Option<Instant>,
    lateness: VecDeque<Duration>,
}

impl FrisbeeBot {
    /// Whether to hold left, right and up.
    fn steer(&mut self, client: &FrisbeeClient, now: Instant) -> Option<[bool; 3]> {
        self.lateness.extend(client.lateness);
        if self.lateness.len() > LATENESS_KEPT {
            self.lateness.pop_front();
        }
        if !matches!(client.update.phase, Phase::Held | Phase::Flying) {
            return None;
        }
        let course = client.course.as_ref()?;
        let late = self.lateness.iter().min().map_or(TICK, |&late| late.min(FURTHEST_GUESS));
        let frisbee = anticipate(client, course, late, now);

        let rise = aim(&frisbee, course) - frisbee.y;
        // It slows down while it is far from the height that it wants.
        let speed = self.cruise - (rise.abs() - 6.0).clamp(0.0, 20.0) * 0.6;
        let angle = (speed + (speed - frisbee.speed.x) * 2.0).clamp(-15.0, 45.0);
        let turn = angle - f32::from(frisbee.angle);
        let slack = f32::from(3 * DEGREES_PER_TICK);
        let climb = (rise * 1.5).clamp(-14.0, 16.0);
        Some([turn < -slack, turn > slack, frisbee.speed.y < climb])
    }
}

impl Bot<FrisbeeClient> for FrisbeeBot {
    fn new(seed: u64) -> Self {
        let cruise = ChaCha8Rng::seed_from_u64(seed).random_range(26.0..34.0);
        Self { cruise, acts_at: None, starts_at: None, lateness: VecDeque::new() }
    }

    fn play(&mut self, client: &mut FrisbeeClient, net: &mut Client<FrisbeeTrial>) -> Option<Instant> {
        let now = net.now();
        if self.acts_at.is_none_or(|at| now >= at) {
            self.acts_at = Some(now + REACTION);
            let keys = self.steer(client, now).unwrap_or_default();
            for (key, down) in Key::ALL.into_iter().zip(keys) {
                client.set_key(key, down, net);
            }
            if client.update.phase.is_in_a_run() {
                self.starts_at = Some(now + REST);
            } else if self.starts_at.is_none_or(|at| now >= at) {
                self.starts_at = Some(now + REST);
                client.start(net);
            }
        }
        self.acts_at
    }
}

/// Flies the newest update forward by `late`, through the keys that are still on their way.
fn anticipate(client: &FrisbeeClient, course: &Course, late: Duration, now: Instant) -> Frisbee {
    let mut frisbee = client.update.frisbee;
    for tick in 1..=late.div_duration_f32(TICK) as u32 {
        let arrived = client.unseen.iter().rfind(|&&(sent_at, _)| sent_at + late <= now + TICK * tick);
        frisbee.fly(arrived.map_or(client.update.keys, |&(_, keys)| keys), course);
    }
    frisbee
}

/// The middle of the widest gap in the next obstacles, or after the last of them the dog.
fn aim(frisbee: &Frisbee, course: &Course) -> f32 {
    let ahead = || course.obstacles.iter().filter(|block| f32::from(block.right) + REACH.x > frisbee.x);
    let Some(next) = ahead().map(|block| block.left).min() else { return f32::from(course.dog.top) * 0.7 };
    let is_open = |y: &i16| ahead().all(|block| block.left != next || !(block.bottom..block.top).contains(y));
    let heights = Vec::from_iter(0..SKY);
    let gap = heights.split(|y| !is_open(y)).max_by_key(|gap| gap.len()).unwrap_or_default();
    gap.get(gap.len() / 2).map_or(frisbee.y, |&y| y.into())
}
