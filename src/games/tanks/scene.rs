//! What is on a screen at one instant. A bot aims by the same picture as a person.

use std::sync::Arc;

use super::rules::{Point, TICK, Tank, TankId};
use super::world::{TankState, World};
use crate::netcode::{Blend, Tick};

#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub tanks: Vec<TankState>,
    /// Each with its owner.
    pub bullets: Vec<(TankId, Point)>,
}

impl Scene {
    pub fn of(shown: &Blend<Arc<World>>) -> Self {
        Self { tanks: tanks(shown), bullets: shown.to.bullets_at(shown.server_time.div_duration_f64(TICK)).collect() }
    }

    pub fn tank(&self, id: TankId) -> Option<Tank> {
        self.tanks.iter().find(|state| state.id == id).map(|state| state.tank)
    }
}

/// One snapshot just as it is.
pub fn still(tick: Tick, world: &Arc<World>) -> Blend<'_, Arc<World>> {
    Blend { from: world, to: world, fraction: 1.0, server_time: TICK * tick.0 }
}

/// A tank that has only now come into sight, or back to life, is not slid there from anywhere.
pub(super) fn tanks(shown: &Blend<Arc<World>>) -> Vec<TankState> {
    let blend = |mut state: TankState| {
        if let Some(before) = shown.from.tank(state.id)
            && before.tank.lives >= state.tank.lives
        {
            state.tank.pose = before.tank.pose.blend(state.tank.pose, shown.fraction);
        }
        state
    };
    shown.to.tanks.iter().copied().map(blend).collect()
}
