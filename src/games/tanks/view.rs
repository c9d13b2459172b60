//! What a client shows between its ticks.

use std::time::Instant;

use super::client::TankClient;
use super::controls::Technique::Prediction;
use super::rules::{Point, TICK, Tank, drive};
use super::scene::Scene;
use super::world::TankState;

impl TankClient {
    /// How far your own clock is on its way to the next input, from 0 to 1.
    fn part_of_tick(&self, now: Instant) -> f32 {
        let wait = self.step.map_or(TICK, |step| step.next_deadline().saturating_duration_since(now));
        (1.0 - wait.div_duration_f32(TICK)).max(0.0)
    }

    /// Frames come faster than ticks, so your tank is drawn part of the way through the input that the keys will make.
    pub fn your_tank(&self, now: Instant) -> Tank {
        let mut tank = self.predictor.state;
        let is_predicting = self.techniques.has(Prediction) && self.predictor.has_room();
        if is_predicting && let Some(field) = &self.field {
            drive(&mut tank, self.controls.levers, field, self.world.obstacles(self.you));
            tank.pose = self.predictor.state.pose.blend(tank.pose, self.part_of_tick(now));
        }
        let [x, y, angle] = self.fade.offset(now);
        tank.pose.at = Point { x: tank.pose.at.x + x, y: tank.pose.at.y + y };
        tank.pose.angle += angle;
        tank
    }

    pub fn scene(&self, now: Instant) -> Scene {
        let mut scene = self.shown(now).map(|shown| Scene::of(&shown)).unwrap_or_default();
        if let Some(yours) = scene.tanks.iter_mut().find(|state| state.id == self.you) {
            yours.tank = self.your_tank(now);
        }
        scene.bullets.retain(|(owner, _)| *owner != self.you);
        let since_tick = self.part_of_tick(now) - 1.0;
        let yours = self.shots.flying.iter().map(|shot| (self.you, shot.flight.after(shot.ticks as f32 + since_tick)));
        scene.bullets.extend(yours);
        scene
    }

    pub fn score(&self) -> u32 {
        self.world.tank(self.you).map_or(0, |yours| yours.score)
    }

    /// The tanks of the newest snapshot, best first.
    pub fn scoreboard(&self) -> Vec<TankState> {
        let mut tanks = self.world.tanks.clone();
        tanks.sort_by_key(|state| std::cmp::Reverse(state.score));
        tanks
    }
}
