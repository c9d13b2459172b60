//! What is on a screen at one instant. A bot aims by the same picture as a person.

use std::sync::Arc;
use std::time::Instant;

use super::client::TankClient;
use super::rules::{Point, TICK, Tank, TankId};
use super::snapshot::{Snapshot, TankState};
use crate::netcode::Blend;

#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub tanks: Vec<TankState>,
    /// Each with its owner.
    pub bullets: Vec<(TankId, Point)>,
}

impl Scene {
    /// A snapshot just as it is.
    pub fn of(snapshot: &Arc<Snapshot>) -> Self {
        Self::between(&still(snapshot))
    }

    fn between(shown: &Blend<Arc<Snapshot>>) -> Self {
        let ticks_early = (TICK * shown.to.tick.0).saturating_sub(shown.server_time).div_duration_f32(TICK);
        let bullets = shown.to.bullets().filter(|&(_, _, age)| age as f32 >= ticks_early);
        let bullets = bullets.map(|(owner, flight, age)| (owner, flight.after(age as f32 - ticks_early))).collect();
        Self { tanks: tanks(shown), bullets }
    }

    pub fn tank(&self, id: TankId) -> Option<Tank> {
        self.tanks.iter().find(|state| state.id == id).map(|state| state.tank)
    }
}

fn still(snapshot: &Arc<Snapshot>) -> Blend<'_, Arc<Snapshot>> {
    Blend { from: snapshot, to: snapshot, fraction: 1.0, server_time: TICK * snapshot.tick.0 }
}

/// A tank that has only now come into sight, or back to life, is not slid there from anywhere.
pub(super) fn tanks(shown: &Blend<Arc<Snapshot>>) -> Vec<TankState> {
    let blend = |mut state: TankState| {
        if let Some(before) = shown.from.tank(state.id).filter(|before| before.tank.lives >= state.tank.lives) {
            state.tank.pose = before.tank.pose.blend(state.tank.pose, shown.fraction);
        }
        state
    };
    shown.to.tanks().map(blend).collect()
}

impl TankClient {
    /// The moment of the server's past at which the others are drawn.
    pub(super) fn shown(&self, now: Instant) -> Option<Blend<'_, Arc<Snapshot>>> {
        match self.techniques.interpolation {
            true => self.past.sample(now),
            false => self.snapshots.newest().map(|(_, newest)| still(newest)),
        }
    }

    /// How far your own clock is on its way to the next input, from 0 to 1.
    fn part_of_tick(&self, now: Instant) -> f32 {
        let wait = self.clock.map_or(TICK, |clock| clock.next_deadline().saturating_duration_since(now));
        (1.0 - wait.div_duration_f32(TICK)).max(0.0)
    }

    /// Frames come faster than ticks, so your tank is drawn part of the way through the input that the keys will make.
    pub fn your_tank(&self, now: Instant) -> Tank {
        let mut tank = self.predictor.state;
        if self.predictor.has_room() {
            tank.pose = tank.pose.blend(self.after_one_tick(self.controls.levers).pose, self.part_of_tick(now));
        }
        let [x, y, angle] = self.fade.offset(now);
        tank.pose.at = Point { x: tank.pose.at.x + x, y: tank.pose.at.y + y };
        tank.pose.angle += angle;
        tank
    }

    pub fn scene(&self, now: Instant) -> Scene {
        let mut scene = self.shown(now).map(|shown| Scene::between(&shown)).unwrap_or_default();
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
        self.snapshots.newest().and_then(|(_, newest)| newest.tank(self.you)).map_or(0, |yours| yours.score)
    }

    /// The tanks of the newest snapshot, best first.
    pub fn scoreboard(&self) -> Vec<TankState> {
        let mut tanks: Vec<_> = self.snapshots.newest().iter().flat_map(|(_, newest)| newest.tanks()).collect();
        tanks.sort_by_key(|state| std::cmp::Reverse(state.score));
        tanks
    }
}
