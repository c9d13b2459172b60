//! A map as text: four lines of bounds, and then a row of digits for each `y`, from the top.
//!
//! ```text
//! -2       MinX
//! 2        MaxX
//! 0        MinY
//! 1        MaxY
//! 11011    y = 1; 1 is a wall and 0 is floor
//! 10001    y = 0
//! ```

use super::map::{Cell, MAX_COORDINATE, MAX_SIDE, Map};
use crate::multiplayer::text::Quoted;

/// Twice what the largest map takes in UTF-16.
pub const MAX_FILE_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BadMap {
    #[error("line {0}: {1}")]
    Line(usize, String),
    #[error("it is over {} MiB, which is more than a map of {MAX_SIDE} x {MAX_SIDE} needs", MAX_FILE_BYTES >> 20)]
    TooLarge,
}

pub fn parse(bytes: &[u8]) -> Result<Map, BadMap> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(BadMap::TooLarge);
    }
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n");
    let mut lines = Lines { rest: text.split_terminator(['\n', '\r']), number: 0 };
    let Bounds { min: min_x, cells: width, .. } = read_bounds(&mut lines, 'X')?;
    let Bounds { max: max_y, cells: height, .. } = read_bounds(&mut lines, 'Y')?;

    let mut walls = vec![0; (width * height).div_ceil(8) as usize];
    for row in 0..height {
        let Some(line) = lines.next() else {
            return Err(lines.blame(format!("the header says {height} rows, and the file ends after {row}")));
        };
        if let Some((column, unknown)) = (1..).zip(line.chars()).find(|(_, cell)| !matches!(cell, '0' | '1')) {
            return Err(lines.blame(format!("cell {column} is {unknown:?}, and only 0 (floor) and 1 (wall) are known")));
        }
        if line.len() != width as usize {
            let cells = line.len();
            return Err(lines.blame(format!("the header says {width} x {height}, and this row has {cells} cells")));
        }
        for (index, digit) in ((row * width) as usize..).zip(line.bytes()) {
            walls[index / 8] |= (digit - b'0') << (index % 8);
        }
    }
    if lines.next().is_some() {
        return Err(lines.blame(format!("the header says {height} rows, and more follow from here")));
    }
    Map::try_from((Cell { x: min_x, y: max_y }, width, height, walls)).map_err(|cause| lines.blame(cause.to_owned()))
}

/// Of one axis.
struct Bounds {
    min: i32,
    max: i32,
    cells: u32,
}

fn read_bounds(lines: &mut Lines, axis: char) -> Result<Bounds, BadMap> {
    let min = read_number(lines, &format!("Min{axis}"))?;
    let max = read_number(lines, &format!("Max{axis}"))?;
    if max < min {
        return Err(lines.blame(format!("Max{axis} is {max}, which is less than Min{axis}, {min}")));
    }
    let cells = max.abs_diff(min) + 1;
    if cells > MAX_SIDE {
        return Err(lines.blame(format!("{min} to {max} is {cells} cells, and the limit is {MAX_SIDE} a side")));
    }
    Ok(Bounds { min, max, cells })
}

fn read_number(lines: &mut Lines, name: &str) -> Result<i32, BadMap> {
    let line = lines.next().ok_or_else(|| lines.blame(format!("the file ends before {name}")))?;
    line.parse().ok().filter(|number: &i32| number.unsigned_abs() <= MAX_COORDINATE).ok_or_else(|| {
        let found = Quoted::preview(line.as_bytes());
        lines.blame(format!("{name} must be a whole number within {MAX_COORDINATE} of 0, and this is {found}"))
    })
}

/// Skips blank lines but counts them, so that an error names the line that an editor shows.
struct Lines<'a> {
    rest: std::str::SplitTerminator<'a, [char; 2]>,
    number: usize,
}

impl<'a> Lines<'a> {
    fn next(&mut self) -> Option<&'a str> {
        loop {
            let line = self.rest.next()?.trim();
            self.number += 1;
            if !line.is_empty() {
                return Some(line);
            }
        }
    }

    fn blame(&self, cause: String) -> BadMap {
        BadMap::Line(self.number.max(1), cause)
    }
}
