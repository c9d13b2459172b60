//! The field: a square with walls in it. It never changes, so it is sent once.

use std::ops::RangeInclusive;

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::geometry::{Block, Point, TANK_SIDE};

pub const SIDES: RangeInclusive<u16> = 256..=8192;
pub const MAX_WALLS: u16 = 200;
pub const USUAL_SIDE: u16 = 1024;
pub const USUAL_WALLS: u16 = 3;
const WALL_LENGTH: u16 = 250;
const WALL_THICKNESS: u16 = 50;

const RANDOM_TRIES: usize = 32;
/// How far apart the places are that are tried when the random ones have failed.
const SEARCH_STEP: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    side: u16,
    walls: Vec<Wall>,
}

/// `x` and `y` are its middle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Wall {
    x: u16,
    y: u16,
    upright: bool,
}

impl Wall {
    fn random(side: u16, random: &mut impl Rng) -> Self {
        let upright = random.random();
        let along = random.random_range(WALL_LENGTH / 2..=side - WALL_LENGTH / 2);
        let across = random.random_range(WALL_THICKNESS / 2..=side - WALL_THICKNESS / 2);
        if upright { Self { x: across, y: along, upright } } else { Self { x: along, y: across, upright } }
    }
}

impl Field {
    /// `side` must be within [`SIDES`].
    pub fn new(side: u16, walls: u16, random: &mut impl Rng) -> Self {
        Self { side, walls: (0..walls).map(|_| Wall::random(side, random)).collect() }
    }

    pub fn is_within_limits(&self) -> bool {
        SIDES.contains(&self.side) && self.walls.len() <= MAX_WALLS.into()
    }

    pub fn side(&self) -> f32 {
        self.side.into()
    }

    /// How many bits a whole-numbered place on one axis needs.
    pub fn place_bits(&self) -> u32 {
        self.side.next_power_of_two().ilog2()
    }

    pub fn walls(&self) -> impl Iterator<Item = Block> {
        self.walls.iter().map(|wall| {
            let (width, height) =
                if wall.upright { (WALL_THICKNESS, WALL_LENGTH) } else { (WALL_LENGTH, WALL_THICKNESS) };
            Block { middle: Point { x: wall.x.into(), y: wall.y.into() }, width: width.into(), height: height.into() }
        })
    }

    /// Whether `block` is inside the field and out of every wall.
    pub fn is_clear(&self, block: &Block) -> bool {
        let is_inside = |middle: f32, size: f32| (size / 2.0..=self.side() - size / 2.0).contains(&middle);
        is_inside(block.middle.x, block.width)
            && is_inside(block.middle.y, block.height)
            && !self.walls().any(|wall| wall.overlaps(block))
    }

    /// A place for a tank, clear of the walls and of `tanks`. Trying at random until one is free might never end.
    pub fn free_place(&self, tanks: impl Iterator<Item = Point> + Clone, random: &mut impl Rng) -> Option<Point> {
        let span = TANK_SIDE as u16 / 2..=self.side - TANK_SIDE as u16 / 2;
        let lucky = (0..RANDOM_TRIES).map(|_| (random.random_range(span.clone()), random.random_range(span.clone())));
        let steps = || span.clone().step_by(SEARCH_STEP);
        let thorough = steps().flat_map(|y| steps().map(move |x| (x, y)));
        lucky.chain(thorough).map(|(x, y)| Point { x: x.into(), y: y.into() }).find(|&place| {
            let newcomer = Block::tank(place);
            self.is_clear(&newcomer) && !tanks.clone().any(|tank| Block::tank(tank).overlaps(&newcomer))
        })
    }
}
