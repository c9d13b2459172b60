//! The grid: cells, directions, and a map that keeps one bit for each cell.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The largest map is 512 KiB of bits, which fits in one message.
pub const MAX_SIDE: u32 = 2_048;
/// No map starts further from 0 than this, so sums of its coordinates cannot overflow.
pub const MAX_COORDINATE: u32 = 1_000_000_000;

/// The number in `Map_NNN.txt`. A server has at most one room for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MapId(pub u16);

/// `x` grows to the right and `y` upwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cell {
    pub x: i32,
    pub y: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Facing {
    Up,
    #[default]
    Down,
    Left,
    Right,
}

impl Facing {
    pub const ALL: [Self; 4] = [Self::Up, Self::Down, Self::Left, Self::Right];

    pub fn word(self) -> &'static str {
        ["up", "down", "left", "right"][self as usize]
    }
}

impl Cell {
    /// A peer may name any cell at all, so this stops at the end of the numbers.
    pub fn next(self, towards: Facing) -> Self {
        let (right, up) = [(0, 1), (0, -1), (-1, 0), (1, 0)][towards as usize];
        Self { x: self.x.saturating_add(right), y: self.y.saturating_add(up) }
    }

    /// The cells in a straight line from here, starting with the next one.
    pub fn ray(self, towards: Facing) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self.next(towards)), move |cell| Some(cell.next(towards)))
    }

    /// Steps on an empty floor. `(a - b).abs()` would overflow on a cell that a cheat picked for the purpose.
    pub fn steps_to(self, other: Self) -> u32 {
        self.x.abs_diff(other.x).saturating_add(self.y.abs_diff(other.y))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ground {
    Floor,
    Wall,
    Outside,
}

/// Its size always agrees with its bits, even when it came from a peer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "(Cell, u32, u32, Vec<u8>)")]
pub struct Map {
    top_left: Cell,
    width: u32,
    height: u32,
    /// Row after row from the top, lowest bit first. A set bit is a wall.
    walls: Vec<u8>,
}

impl TryFrom<(Cell, u32, u32, Vec<u8>)> for Map {
    type Error = &'static str;

    fn try_from((top_left, width, height, walls): (Cell, u32, u32, Vec<u8>)) -> Result<Self, Self::Error> {
        let fits = |start: i32, side| start.unsigned_abs() <= MAX_COORDINATE && (1..=MAX_SIDE).contains(&side);
        if !fits(top_left.x, width) || !fits(top_left.y, height) {
            return Err("the map is too large, or empty");
        }
        let cells = (width * height) as usize;
        let has_stray_bits = walls.get(cells / 8).is_some_and(|last| last >> (cells % 8) != 0);
        if walls.len() != cells.div_ceil(8) || has_stray_bits {
            return Err("the map does not have one bit for each cell");
        }
        Ok(Self { top_left, width, height, walls })
    }
}

impl Map {
    pub fn top_left(&self) -> Cell {
        self.top_left
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    pub fn ground(&self, cell: Cell) -> Ground {
        let column = i64::from(cell.x) - i64::from(self.top_left.x);
        let row = i64::from(self.top_left.y) - i64::from(cell.y);
        if !(0..self.width.into()).contains(&column) || !(0..self.height.into()).contains(&row) {
            return Ground::Outside;
        }
        if self.is_wall(row as usize * self.width as usize + column as usize) { Ground::Wall } else { Ground::Floor }
    }

    fn is_wall(&self, index: usize) -> bool {
        self.walls[index / 8] >> (index % 8) & 1 == 1
    }

    pub fn wall_count(&self) -> usize {
        self.walls.iter().map(|byte| byte.count_ones() as usize).sum()
    }

    pub fn floor_count(&self) -> usize {
        (self.width * self.height) as usize - self.wall_count()
    }

    /// The floor cells in reading order, after the first `skip` of them.
    pub fn floors(&self, mut skip: usize) -> impl Iterator<Item = Cell> {
        // A map may have four million cells, so they are skipped eight at a time.
        let mut first = 0;
        for floors in self.walls.iter().map(|byte| byte.count_zeros() as usize) {
            let Some(left) = skip.checked_sub(floors) else { break };
            skip = left;
            first += 8;
        }
        let width = self.width as usize;
        let Cell { x, y } = self.top_left;
        let indices = (first..width * self.height as usize).filter(|&index| !self.is_wall(index)).skip(skip);
        indices.map(move |index| Cell { x: x + (index % width) as i32, y: y - (index / width) as i32 })
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.x, self.y)
    }
}

impl fmt::Display for MapId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
