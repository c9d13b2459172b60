//! The board. Cells are numbered 1 to 9, as on a telephone.

use std::fmt;

use serde::{Deserialize, Serialize};

const LINES: [[u8; 3]; 8] = [[1, 2, 3], [4, 5, 6], [7, 8, 9], [1, 4, 7], [2, 5, 8], [3, 6, 9], [1, 5, 9], [3, 5, 7]];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mark {
    O,
    X,
}

impl Mark {
    pub fn other(self) -> Self {
        if self == Self::O { Self::X } else { Self::O }
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

/// A number from 1 to 9. No other can be made, so indexing with one cannot panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct Cell(u8);

impl Cell {
    pub fn all() -> impl Iterator<Item = Self> {
        (1..=9).map(Self)
    }

    pub fn number(self) -> u8 {
        self.0
    }
}

impl TryFrom<i64> for Cell {
    type Error = &'static str;

    fn try_from(number: i64) -> Result<Self, Self::Error> {
        if (1..=9).contains(&number) { Ok(Self(number as u8)) } else { Err("a cell is from 1 to 9") }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Win(Mark, [Cell; 3]),
    Draw,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Board([Option<Mark>; 9]);

impl Board {
    pub fn at(&self, cell: Cell) -> Option<Mark> {
        self.0[usize::from(cell.0 - 1)]
    }

    pub fn with(mut self, cell: Cell, mark: Mark) -> Self {
        self.0[usize::from(cell.0 - 1)] = Some(mark);
        self
    }

    pub fn free_cells(&self) -> Vec<Cell> {
        Cell::all().filter(|&cell| self.at(cell).is_none()).collect()
    }

    /// O moves first, so whose turn it is need not be stored.
    pub fn to_move(&self) -> Mark {
        if self.0.iter().flatten().count().is_multiple_of(2) { Mark::O } else { Mark::X }
    }

    /// `None` while the game goes on.
    pub fn outcome(&self) -> Option<Outcome> {
        let win = LINES.into_iter().map(|line| line.map(Cell)).find_map(|line| {
            let mark = self.at(line[0])?;
            line.iter().all(|&cell| self.at(cell) == Some(mark)).then_some(Outcome::Win(mark, line))
        });
        win.or(self.0.iter().all(Option::is_some).then_some(Outcome::Draw))
    }
}

/// As in `O.X/.O./..X`.
impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row =
            |row: &[Option<Mark>]| row.iter().map(|cell| cell.map_or(".".into(), |mark| mark.to_string())).collect();
        f.write_str(&self.0.chunks(3).map(row).collect::<Vec<String>>().join("/"))
    }
}
