//! Interest management: tell each player only of what is near.
//!
//! ```text
//! ┌───┬───┬───┬───┬───┐
//! │   │░░░│░░░│░░░│   │     The world is cut into cells, and a player is interested in their own cell and the eight
//! │   │░░░│░@░│░░░│   │     around it. So they see at least one cell's width in every direction.
//! │   │░░░│░░░│░░░│   │
//! └───┴───┴───┴───┴───┘
//! ```
//!
//! A circle around each player would send a little less. But everyone in one cell has the same [`Region`], so what
//! they are sent can be worked out once for them all.

/// A square world, from 0 to its side on both axes.
///
/// ```
/// use socketlab::netcode::Grid;
///
/// let grid = Grid::new(1000.0, 100.0);
/// let near_you = grid.around(grid.cell_at(250.0, 250.0));
/// assert!(near_you.contains(grid.cell_at(340.0, 160.0)));
/// assert!(!near_you.contains(grid.cell_at(900.0, 250.0)));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    cell_side: f32,
    last_cell: u16,
}

/// A column and a row.
///
/// ```
/// use socketlab::netcode::{Cell, Grid};
///
/// assert_eq!(Grid::new(1000.0, 100.0).cell_at(250.0, 40.0), Cell(2, 0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell(pub u16, pub u16);

/// A block of cells, with both corners included.
///
/// ```
/// use socketlab::netcode::{Cell, Region};
///
/// let region = Region { first: Cell(1, 1), last: Cell(3, 3) };
/// assert!(region.contains(Cell(3, 1)) && !region.contains(Cell(4, 1)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region {
    pub first: Cell,
    pub last: Cell,
}

impl Grid {
    /// `cell_side` is how far a player must be able to see.
    pub fn new(world_side: f32, cell_side: f32) -> Self {
        let cells_across = (world_side / cell_side).ceil() as u16;
        Self { cell_side, last_cell: cells_across.saturating_sub(1) }
    }

    /// A place outside the world counts as in the nearest cell.
    #[inline]
    pub fn cell_at(&self, x: f32, y: f32) -> Cell {
        let index = |along: f32| ((along / self.cell_side) as u16).min(self.last_cell);
        Cell(index(x), index(y))
    }

    pub fn around(&self, Cell(column, row): Cell) -> Region {
        let before = |index: u16| index.saturating_sub(1);
        let after = |index: u16| (index + 1).min(self.last_cell);
        Region { first: Cell(before(column), before(row)), last: Cell(after(column), after(row)) }
    }

    pub fn everywhere(&self) -> Region {
        Region { first: Cell(0, 0), last: Cell(self.last_cell, self.last_cell) }
    }
}

impl Region {
    #[inline]
    pub fn contains(&self, Cell(column, row): Cell) -> bool {
        let columns = self.first.0..=self.last.0;
        let rows = self.first.1..=self.last.1;
        columns.contains(&column) && rows.contains(&row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn all_within_one_cell_is_of_interest_and_nothing_beyond_two(
            (x, y, other_x, other_y) in (0.0..450f32, 0.0..450f32, 0.0..450f32, 0.0..450f32),
        ) {
            let grid = Grid::new(450.0, 100.0);
            let is_sent = grid.around(grid.cell_at(x, y)).contains(grid.cell_at(other_x, other_y));
            let distance = (x - other_x).abs().max((y - other_y).abs());
            let is_right = if is_sent { distance < 200.0 } else { distance > 100.0 };
            prop_assert!(is_right);
        }
    }
}
