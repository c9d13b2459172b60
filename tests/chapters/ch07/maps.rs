//! Map files as people save them.

use proptest::prelude::*;
use socketlab::games::dungeon::map::{Cell, Ground, Map};
use socketlab::games::dungeon::map_file::{BadMap, MAX_FILE_BYTES, parse};
use socketlab::multiplayer::{from_postcard, to_postcard};

use crate::common;

const SMALL: &str = "-2\n2\n0\n1\n11011\n10000\n";

#[test]
fn rows_run_from_the_top_and_columns_from_the_left() {
    let map = parse(SMALL.as_bytes()).unwrap();
    assert_eq!((map.width(), map.height(), map.wall_count()), (5, 2, 5));
    let grounds = [(2, 1), (2, 0), (-2, 0), (3, 0), (0, -1)].map(|(x, y)| map.ground(Cell { x, y }));
    assert_eq!(grounds, [Ground::Wall, Ground::Floor, Ground::Wall, Ground::Outside, Ground::Outside]);
}

#[test]
fn the_way_an_editor_saves_a_map_changes_nothing() {
    let notepad = format!("\u{feff}{}", SMALL.replace('\n', "\r\n"));
    let saved: [Vec<u8>; 7] = [
        notepad.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        notepad.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        notepad.into(),
        SMALL.replace('\n', "\r").into(),
        SMALL.replace('\n', " \t\n").into(),
        format!("\n{}", SMALL.replace('\n', "\n\n  \n")).into(),
        SMALL.trim_end().into(),
    ];
    for bytes in saved {
        assert_eq!(parse(&bytes).unwrap(), parse(SMALL.as_bytes()).unwrap());
    }
}

#[test]
fn a_bad_map_is_refused_with_its_line_and_cause() {
    for (text, error) in [
        ("", "line 1: the file ends before MinX"),
        ("0\nwide\n", "line 2: MaxX must be a whole number within 1000000000 of 0, and this is \"wide\""),
        ("-2147483648\n", "line 1: MinX must be a whole number"),
        ("0\n1\n5\n4\n", "line 4: MaxY is 4, which is less than MinY, 5"),
        ("0\n2048\n", "line 2: 0 to 2048 is 2049 cells, and the limit is 2048 a side"),
        ("0\n0\n-1000000000\n1000000000\n", "line 4: -1000000000 to 1000000000 is 2000000001 cells"),
        ("0\n2\n0\n1\n\n000\n\n00\n", "line 8: the header says 3 x 2, and this row has 2 cells"),
        ("0\n2\n0\n1\n000\n", "line 5: the header says 2 rows, and the file ends after 1"),
        ("0\n2\n0\n0\n000\n222\n", "line 6: the header says 1 rows, and more follow"),
        ("0\n2\n0\n0\n0\x1b0\n", r"line 5: cell 2 is '\u{1b}', and only 0 (floor) and 1 (wall) are known"),
    ] {
        let said = parse(text.as_bytes()).unwrap_err().to_string();
        assert!(said.starts_with(error), "{said}");
    }
    assert_eq!(parse(&vec![b'\n'; MAX_FILE_BYTES + 1]), Err(BadMap::TooLarge));
}

proptest! {
    #![proptest_config(common::seeded(256))]

    #[test]
    fn a_map_takes_a_bit_a_cell_on_the_wire_and_finds_every_floor(rows in prop::collection::vec("[01]{11}", 1..9)) {
        let map = parse(format!("-5\n5\n1\n{}\n{}", rows.len(), rows.join("\n")).as_bytes()).unwrap();
        let mut bytes = Vec::new();
        to_postcard(&map, &mut bytes);
        assert_eq!(bytes.len(), 5 + (11 * rows.len()).div_ceil(8));
        assert_eq!(from_postcard::<Map>(&bytes).unwrap(), map);
        let floors: Vec<_> = map.floors(0).collect();
        assert_eq!(floors.len(), rows.concat().matches('0').count());
        for (skip, &cell) in floors.iter().enumerate() {
            assert_eq!((map.floors(skip).next(), map.ground(cell)), (Some(cell), Ground::Floor));
        }
    }

    #[test]
    fn junk_is_refused_or_is_a_map_that_agrees_with_itself(
        text in "(-?[0-2]\n){3,4}([012é ]{0,3}\r?\n){0,4}",
        bytes in prop::collection::vec(0..4u8, 5..8),
    ) {
        for map in parse(text.as_bytes()).into_iter().chain(from_postcard::<Map>(&bytes)) {
            assert_eq!(map.floors(0).count(), map.floor_count());
        }
    }
}
