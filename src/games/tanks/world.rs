//! The world as one snapshot tells it: every tank and every bullet, with nothing left out or packed.

use serde::{Deserialize, Serialize};

use super::rules::{BULLETS_EACH, Flight, Point, Pose, Tank, TankId};
use crate::netcode::Tick;

/// In ticks. Rounding can put the moment of a bullet's birth this much before it.
const ROUNDING: f32 = 0.001;

/// Both lists are in rising order of id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct World {
    pub tanks: Vec<TankState>,
    pub bullets: Vec<BulletState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TankState {
    pub id: TankId,
    pub tank: Tank,
    pub score: u32,
}

/// Where and when it was born, which says where it is at any tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BulletState {
    pub id: u16,
    pub birth: Pose,
    pub born: Tick,
}

impl World {
    pub fn tank(&self, id: TankId) -> Option<TankState> {
        let index = self.tanks.binary_search_by_key(&id, |state| state.id).ok()?;
        Some(self.tanks[index])
    }

    /// Where the tanks are that would stop `driver`.
    pub fn obstacles(&self, driver: TankId) -> impl Iterator<Item = Point> {
        self.tanks
            .iter()
            .filter(move |state| state.id != driver && state.tank.lives > 0)
            .map(|state| state.tank.pose.at)
    }

    /// Each bullet's owner and place at a moment, counted in ticks, unless it is not born yet.
    pub fn bullets_at(&self, moment: f64) -> impl Iterator<Item = (TankId, Point)> {
        let ages = self.bullets.iter().map(move |bullet| (bullet, (moment - f64::from(bullet.born.0)) as f32));
        let born = ages.filter(|&(_, age)| age > -ROUNDING);
        born.map(|(bullet, age)| (TankId(bullet.id / BULLETS_EACH), Flight::new(bullet.birth).after(age)))
    }
}
