//! A bot that is load rather than a foe: it always drives, turns away from what stops it, and fires once a second.

use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::client::SwarmClient;
use super::protocol::Swarm;
use crate::app::Bot;
use crate::games::tanks::rules::{Lever, Point, TANK_STEP, TICKS_PER_SECOND};
use crate::multiplayer::Client;
use crate::netcode::InputNumber;

/// It checks that it has got somewhere after this many inputs.
const LOOK_EVERY: u32 = 4;
/// Less than this between two looks is being stuck: half of what full speed would give.
const LEAST_PROGRESS: f32 = TANK_STEP * LOOK_EVERY as f32 / 2.0;
/// About once in this many looks it turns for no reason.
const WHIM_EVERY: u32 = 12;

pub struct Wanderer {
    random: ChaCha8Rng,
    decided: Option<InputNumber>,
    /// Which input of each second fires, so that a crowd does not fire in volleys.
    fires_on: u32,
    was_at: Point,
}

impl Bot<SwarmClient> for Wanderer {
    fn new(seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        Self { fires_on: random.random_range(0..TICKS_PER_SECOND), random, decided: None, was_at: Point::default() }
    }

    fn play(&mut self, SwarmClient { tank: client, .. }: &mut SwarmClient, _: &mut Client<Swarm>) -> Option<Instant> {
        let input = client.predictor.next_number();
        let controls = &mut client.controls;
        let last = self.decided.replace(input).unwrap_or_default();
        // A busy loop makes several inputs in one turn, and the one to act on may be among them.
        let has_passed = |every: u32, offset: u32| (input.0 + offset) / every != (last.0 + offset) / every;
        controls.levers.throttle = Lever::Plus;
        if has_passed(TICKS_PER_SECOND, self.fires_on) {
            controls.fire_once();
        }
        if has_passed(LOOK_EVERY, 0) {
            let at = client.predictor.state.pose.at;
            let is_stuck = self.was_at.distance(at) < LEAST_PROGRESS;
            self.was_at = at;
            if controls.levers.turn == Lever::Off && (is_stuck || self.random.random_ratio(1, WHIM_EVERY)) {
                // It keeps to one hand, or it would turn back into what it has just left.
                let way = if self.fires_on.is_multiple_of(2) { Lever::Plus } else { Lever::Minus };
                let inputs = self.random.random_range(4..16);
                controls.turn(way, Some(inputs));
            }
        }
        None
    }
}
