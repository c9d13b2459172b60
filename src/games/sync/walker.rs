//! Walking and jumping. In this chapter that happens on the client, and the server takes its word.

use std::time::Duration;

pub const FIELD_WIDTH: f32 = 48.0;
pub const FIELD_DEPTH: f32 = 32.0;
pub const JUMP_HEIGHT: f32 = 4.0;
/// Units a second.
const SPEED: f32 = 12.0;
const JUMP_SECONDS: f32 = 0.9;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f32,
    pub y: f32,
    /// Height above the ground.
    pub z: f32,
}

impl Point {
    pub fn on_ground(x: f32, y: f32) -> Self {
        Self { x, y, z: 0.0 }.inside_field()
    }

    pub fn inside_field(self) -> Self {
        Self { x: self.x.clamp(0.0, FIELD_WIDTH), y: self.y.clamp(0.0, FIELD_DEPTH), z: self.z.clamp(0.0, JUMP_HEIGHT) }
    }

    pub fn distance(self, other: Self) -> f32 {
        (self.x - other.x).hypot(self.y - other.y).hypot(self.z - other.z)
    }

    pub fn towards(self, other: Self, fraction: f32) -> Self {
        let mix = |from: f32, to: f32| from + (to - from) * fraction;
        Self { x: mix(self.x, other.x), y: mix(self.y, other.y), z: mix(self.z, other.z) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Walker {
    ground: Point,
    pub destination: Point,
    /// Seconds until a jump lands, or 0.
    airborne: f32,
}

impl Walker {
    pub fn new(at: Point) -> Self {
        let ground = Point::on_ground(at.x, at.y);
        Self { ground, destination: ground, airborne: 0.0 }
    }

    pub fn position(&self) -> Point {
        let part = self.airborne / JUMP_SECONDS;
        Point { z: JUMP_HEIGHT * 4.0 * part * (1.0 - part), ..self.ground }
    }

    pub fn is_resting(&self) -> bool {
        self.ground == self.destination && self.airborne == 0.0
    }

    pub fn jump(&mut self) {
        if self.airborne == 0.0 {
            self.airborne = JUMP_SECONDS;
        }
    }

    pub fn advance(&mut self, time: Duration) {
        let stride = SPEED * time.as_secs_f32();
        let to_go = self.ground.distance(self.destination);
        self.ground =
            if stride >= to_go { self.destination } else { self.ground.towards(self.destination, stride / to_go) };
        self.airborne = (self.airborne - time.as_secs_f32()).max(0.0);
    }
}
