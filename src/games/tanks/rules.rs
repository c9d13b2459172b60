//! How a tank drives and a bullet flies. The server and the predictor both call [`drive`], and there is no second copy.

use std::f32::consts::TAU;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::field::Field;
pub use super::geometry::{ANGLE_BITS, Block, Point, Pose, TANK_SIDE};

pub const TICKS_PER_SECOND: u32 = 30;
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICKS_PER_SECOND as u64);

pub const BULLET_SIDE: f32 = 15.0;
/// In one tick.
pub const TANK_STEP: f32 = 150.0 / TICKS_PER_SECOND as f32;
pub const TURN_STEP: f32 = 3.0 / TICKS_PER_SECOND as f32;
pub const BULLET_STEP: f32 = 300.0 / TICKS_PER_SECOND as f32;
pub const BULLET_TICKS: u32 = 2 * TICKS_PER_SECOND;
/// Counted in inputs, so that both ends agree on it however those are held up. It comes to 200 ms.
pub const RELOAD_INPUTS: u32 = 6;
/// More than a tank can have in the air when it fires as fast as it can.
pub const BULLETS_EACH: u16 = 16;
pub const LIVES: u8 = 10;

/// A bullet starts this far from the middle of its tank: inside it, and so never beyond a wall.
const MUZZLE: f32 = 30.0;
/// A tank stops this short of what it meets, so that rounding cannot leave it inside.
const CLEARANCE: f32 = 0.01;

/// A place in a room. It is reused when its player has left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TankId(pub u16);

/// A tank with no lives is a wreck, which neither moves nor blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tank {
    pub pose: Pose,
    pub lives: u8,
}

/// A lever has three positions, so there is no way to ask for more than full speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Lever {
    #[default]
    Off,
    /// Forward, or to the right.
    Plus,
    Minus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Levers {
    pub throttle: Lever,
    pub turn: Lever,
}

/// One tick of driving, among the walls of `field` and the tanks at `others`.
pub fn drive(tank: &mut Tank, levers: Levers, field: &Field, others: impl Iterator<Item = Point>) {
    if tank.lives == 0 {
        return;
    }
    let pose = &mut tank.pose;
    pose.angle = (pose.angle + levers.turn.sign() * TURN_STEP).rem_euclid(TAU);
    let wanted = pose.ahead(levers.throttle.sign() * TANK_STEP);
    let reach = Block::square(pose.at, TANK_SIDE + 4.0 * TANK_STEP);
    let mut near = Vec::new();
    near.extend(field.walls().filter(|wall| wall.overlaps(&reach)));
    near.extend(others.map(Block::tank).filter(|other| other.overlaps(&reach)));

    // One axis at a time, which is all that sliding along a wall takes.
    let at = &mut pose.at;
    let beside = near.iter().filter(|block| (block.middle.y - at.y).abs() < (block.height + TANK_SIDE) / 2.0);
    at.x = advance(at.x, wanted.x, field, beside.map(|block| (block.middle.x, block.width)));
    let in_line = near.iter().filter(|block| (block.middle.x - at.x).abs() < (block.width + TANK_SIDE) / 2.0);
    at.y = advance(at.y, wanted.y, field, in_line.map(|block| (block.middle.y, block.height)));
}

/// How far a tank gets along one axis. Each block is given by its middle and its size on that axis.
fn advance(from: f32, wanted: f32, field: &Field, blocks: impl Iterator<Item = (f32, f32)>) -> f32 {
    let mut to = wanted.clamp(TANK_SIDE / 2.0, field.side() - TANK_SIDE / 2.0);
    for (middle, size) in blocks {
        let apart = (size + TANK_SIDE) / 2.0 + CLEARANCE;
        // A block stops a tank, and never pushes it back from where it was.
        if middle > from {
            let stop = from.max(middle - apart);
            to = to.min(stop);
        } else {
            let stop = from.min(middle + apart);
            to = to.max(stop);
        }
    }
    to
}

/// A bullet flies straight, so its birth says all there is to say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flight {
    pub birth: Pose,
    step: Point,
}

impl Flight {
    pub fn new(birth: Pose) -> Self {
        Self { birth, step: Pose { at: Point::default(), ..birth }.ahead(BULLET_STEP) }
    }

    /// The birth is rounded as chapter 10 will send it, so every screen shows the very path that the server judges.
    pub fn fired_from(pose: Pose) -> Self {
        let muzzle = Pose { at: pose.ahead(MUZZLE), ..pose };
        Self::new(Pose::from_quantised(muzzle.quantised()))
    }

    pub fn after(&self, ticks: f32) -> Point {
        Point { x: self.birth.at.x + self.step.x * ticks, y: self.birth.at.y + self.step.y * ticks }
    }

    /// The bullet at this age, unless its time is up or it has met a wall. A step is too short to jump one.
    pub fn in_the_air(&self, ticks: u32, field: &Field) -> Option<Block> {
        let bullet = Block::square(self.after(ticks as f32), BULLET_SIDE);
        if ticks < BULLET_TICKS && field.is_clear(&bullet) { Some(bullet) } else { None }
    }
}

impl Lever {
    pub fn sign(self) -> f32 {
        match self {
            Self::Off => 0.0,
            Self::Plus => 1.0,
            Self::Minus => -1.0,
        }
    }
}
