//! The course, and how a frisbee flies. Lengths are in units, with `y` upwards from the grass.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Fifty a second. A time is a count of these, so a slow server gives nobody a worse one.
pub const TICK: Duration = Duration::from_millis(20);
pub const SKY: i16 = 56;
/// Half of the width and height that can hit something. It is drawn a little larger, so a near miss is a miss.
pub const REACH: Xy = Xy { x: 3.0, y: 1.0 };

const GRAVITY: f32 = 22.0;
const THRUST: f32 = 60.0;
/// The share of its speed that the air takes in a second. A disc slices forwards and floats down.
const DRAG: Xy = Xy { x: 0.5, y: 1.2 };
pub const DEGREES_PER_TICK: i8 = 3;
const MAX_DEGREES: i8 = 60;

/// An amount to the right, and an amount upwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Xy {
    pub x: f32,
    pub y: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Key {
    Left,
    Right,
    Up,
}

impl Key {
    pub const ALL: [Self; 3] = [Self::Left, Self::Right, Self::Up];

    pub fn word(self) -> &'static str {
        ["left", "right", "up"][self as usize]
    }
}

/// A bit for each key that is down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Keys(u8);

impl Keys {
    pub fn has(self, key: Key) -> bool {
        self.0 & 1 << key as u8 != 0
    }

    pub fn set(&mut self, key: Key, down: bool) {
        let bit = 1 << key as u8;
        if down {
            self.0 |= bit;
        } else {
            self.0 &= !bit;
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub left: i16,
    pub right: i16,
    pub bottom: i16,
    pub top: i16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Course {
    pub obstacles: Vec<Block>,
    /// As far as the dog can jump. The course ends at its right edge.
    pub dog: Block,
}

impl Course {
    /// There is one course, or times could not be compared.
    pub fn standard() -> Self {
        let block = |(left, right, bottom, top)| Block { left, right, bottom, top };
        let obstacles = [
            (0, 14, 0, 20),
            (100, 116, 0, 18),
            (168, 200, 38, SKY),
            (252, 264, 0, 22),
            (316, 328, 0, 12),
            (316, 328, 42, SKY),
            (376, 408, 30, SKY),
            (468, 480, 0, 26),
            (528, 560, 22, 30),
            (608, 668, 0, 12),
            (608, 668, 40, SKY),
            (720, 732, 0, 24),
            (720, 732, 50, SKY),
        ];
        Self { obstacles: obstacles.map(block).into(), dog: block((804, 830, 0, 18)) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frisbee {
    pub x: f32,
    pub y: f32,
    /// Units a second.
    pub speed: Xy,
    /// Degrees clockwise from level.
    pub angle: i8,
}

impl Default for Frisbee {
    /// In the thrower's hand.
    fn default() -> Self {
        Self { x: 19.0, y: 27.0, speed: Xy::default(), angle: 0 }
    }
}

impl Frisbee {
    /// One tick of turning.
    pub fn tilt(&mut self, keys: Keys) {
        let turn = i8::from(keys.has(Key::Right)) - i8::from(keys.has(Key::Left));
        self.angle = self.angle.saturating_add(turn * DEGREES_PER_TICK).clamp(-MAX_DEGREES, MAX_DEGREES);
    }

    /// One tick of flight. Drag keeps it under three units, so no step can carry it through an obstacle.
    pub fn fly(&mut self, keys: Keys, course: &Course) {
        self.tilt(keys);
        let seconds = TICK.as_secs_f32();
        let thrust = if keys.has(Key::Up) { THRUST } else { 0.0 };
        let (forwards, upwards) = f32::from(self.angle).to_radians().sin_cos();
        self.speed.x += (thrust * forwards - DRAG.x * self.speed.x) * seconds;
        self.speed.y += (thrust * upwards - GRAVITY - DRAG.y * self.speed.y) * seconds;
        let x = self.x + self.speed.x * seconds;
        let y = self.y + self.speed.y * seconds;
        // The sky and the two ends only stop it.
        self.x = x.min(f32::from(course.dog.right) - REACH.x).max(REACH.x);
        self.y = y.min(f32::from(SKY) - REACH.y);
        if self.x != x {
            self.speed.x = 0.0;
        }
        if self.y != y {
            self.speed.y = 0.0;
        }
    }

    pub fn touches(&self, block: &Block) -> bool {
        let overlaps = |at: f32, reach: f32, low: i16, high: i16| at + reach > low.into() && at - reach < high.into();
        overlaps(self.x, REACH.x, block.left, block.right) && overlaps(self.y, REACH.y, block.bottom, block.top)
    }

    pub fn has_crashed(&self, course: &Course) -> bool {
        self.y < REACH.y || course.obstacles.iter().any(|block| self.touches(block))
    }
}
