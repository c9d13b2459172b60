//! A bot that fights: it hunts the nearest tank that it can see, aims ahead of it, and does not stand still for long.

use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::client::TankClient;
use super::field::Field;
use super::protocol::Tanks;
use super::rules::{
    BULLET_STEP, BULLET_TICKS, Block, Flight, Lever, Point, Pose, TANK_SIDE, TANK_STEP, TURN_STEP, TankId,
};
use crate::app::Bot;
use crate::multiplayer::Client;
use crate::netcode::InputNumber;

const RANGE: f32 = BULLET_STEP * BULLET_TICKS as f32;
/// It backs away from nearer than the first, and closes in from further than the second.
const TOO_NEAR: f32 = 200.0;
const TOO_FAR: f32 = 350.0;
/// A little less than the whole lead, since tanks turn and stop.
const LEAD: f32 = 0.7;
const DETOUR_TRIES: u32 = 8;
/// About once in this many ticks it takes a detour for no reason.
const WHIM_EVERY: u32 = 90;
/// In ticks. It fires at about a third of the gun's rate, which leaves a person a chance.
const PAUSE_BETWEEN_SHOTS: std::ops::Range<u32> = 10..30;

pub struct Hunter {
    random: ChaCha8Rng,
    /// It decides once for each input.
    decided: Option<InputNumber>,
    /// Its prey at the last decision, to tell how fast that moves.
    prey: Option<(TankId, Point)>,
    /// A heading to keep, and for how many more ticks, whatever the prey does.
    detour_heading: f32,
    detour_ticks: u32,
    next_shot: u32,
}

struct Target {
    id: TankId,
    at: Point,
    /// Whether there is a clear shot at it.
    is_clear: bool,
}

impl Hunter {
    /// Where to aim at the best target, and whether there is a clear shot at it.
    fn aim(&mut self, client: &TankClient, field: &Field, me: Point, now: Instant) -> Option<(Point, bool)> {
        let others = client.scene(now).tanks.into_iter().filter(|state| state.id != client.you && state.tank.lives > 0);
        let targets = others.map(|state| {
            let at = state.tank.pose.at;
            Target { id: state.id, at, is_clear: has_clear_shot(me, at, field) }
        });
        let cost = |target: &Target| me.distance(target.at) + if target.is_clear { 0.0 } else { RANGE };
        let Target { id, at, is_clear } = targets.min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
        let before = match self.prey {
            Some((last, before)) if last == id => before,
            _ => at,
        };
        self.prey = Some((id, at));
        Some((before.blend(at, 1.0 + LEAD * me.distance(at) / BULLET_STEP), is_clear))
    }

    /// A heading to one side or the other of `angle`, along which there is room to drive.
    fn take_detour(&mut self, me: Point, angle: f32, field: &Field) {
        for _ in 0..DETOUR_TRIES {
            let side = if self.random.random() { 1.0 } else { -1.0 };
            self.detour_heading = angle + side * self.random.random_range(0.9..2.4);
            self.detour_ticks = self.random.random_range(25..55);
            let ahead = Pose { at: me, angle: self.detour_heading }.ahead(TANK_SIDE);
            if field.is_clear(&Block::tank(ahead)) {
                return;
            }
        }
    }
}

impl Bot<TankClient> for Hunter {
    fn new(seed: u64) -> Self {
        Self {
            random: ChaCha8Rng::seed_from_u64(seed),
            decided: None,
            prey: None,
            detour_heading: 0.0,
            detour_ticks: 0,
            next_shot: 0,
        }
    }

    fn play(&mut self, client: &mut TankClient, net: &mut Client<Tanks>) -> Option<Instant> {
        let input = client.predictor.next_number();
        let field = client.field.as_ref()?;
        let me = client.predictor.state.pose;
        if self.decided == Some(input) {
            return None;
        }
        self.decided = Some(input);
        let middle = Point { x: field.side() / 2.0, y: field.side() / 2.0 };
        let (target, is_clear) = self.aim(client, field, me.at, net.now()).unwrap_or((middle, false));
        let bearing = me.at.bearing(target);
        let distance = me.at.distance(target);
        let is_blocked = !field.is_clear(&Block::tank(me.ahead(3.0 * TANK_STEP)));
        let is_on_target = me.turn_to(bearing).abs() < TANK_SIDE / 2.0 / distance;
        let is_stuck = is_blocked && !is_clear;
        if self.detour_ticks == 0 && (is_stuck || self.random.random_ratio(1, WHIM_EVERY)) {
            self.take_detour(me.at, bearing, field);
        }
        self.detour_ticks = self.detour_ticks.saturating_sub(1);
        let is_hunting = self.detour_ticks == 0;

        let heading = if is_hunting { bearing } else { self.detour_heading };
        client.controls.turn(steer(me, heading), None);
        client.controls.levers.throttle = match is_hunting && is_clear {
            true if distance < TOO_NEAR => Lever::Minus,
            true if distance < TOO_FAR => client.controls.levers.throttle,
            _ => Lever::Plus,
        };
        if is_clear && is_on_target && input.0 >= self.next_shot {
            client.controls.fire_once();
            self.next_shot = input.0 + self.random.random_range(PAUSE_BETWEEN_SHOTS);
        }
        None
    }
}

fn steer(pose: Pose, heading: f32) -> Lever {
    match pose.turn_to(heading) {
        turn if turn.abs() < 0.6 * TURN_STEP => Lever::Off,
        turn if turn > 0.0 => Lever::Plus,
        _ => Lever::Minus,
    }
}

fn has_clear_shot(from: Point, to: Point, field: &Field) -> bool {
    let flight = Flight::new(Pose { at: from, angle: from.bearing(to) });
    (0..(from.distance(to) / BULLET_STEP) as u32).step_by(3).all(|ticks| flight.in_the_air(ticks, field).is_some())
}
