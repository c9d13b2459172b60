//! Map files: those that are built in, a user's folder of them, and the `map` command.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use serde_json::json;

use crate::app::plain;
use crate::games::dungeon::map::{Cell, Facing, Ground, Map, MapId};
use crate::games::dungeon::map_file::{self, MAX_FILE_BYTES};
use crate::games::dungeon::server::Maps;
use crate::multiplayer::text::printable;

const BUILT_IN: [&[u8]; 3] = [
    include_bytes!("../../../assets/maps/Map_001.txt"),
    include_bytes!("../../../assets/maps/Map_002.txt"),
    include_bytes!("../../../assets/maps/Map_003.txt"),
];
/// A map up to this wide is drawn with two columns to a cell, and still fits in 80.
const SQUARE_UP_TO: u32 = 40;

/// Reads every map before the server starts, so that no player ever waits for the disk. A user's map replaces a
/// built-in one of the same number. One that is broken is left out, unless it is `first`.
pub fn load(folder: Option<&Path>, first: MapId) -> anyhow::Result<Maps> {
    let mut maps = Maps::new();
    for (number, bytes) in (1..).zip(BUILT_IN) {
        maps.insert(MapId(number), Arc::new(map_file::parse(bytes)?));
    }
    if let Some(folder) = folder {
        add_folder(&mut maps, folder, first)?;
    }
    anyhow::ensure!(
        maps.contains_key(&first),
        "there is no map {first}: pick one of {}, or put Map_{first:03}.txt in the folder that --map-dir names",
        maps.keys().map(MapId::to_string).collect::<Vec<_>>().join(", ")
    );
    Ok(maps)
}

fn add_folder(maps: &mut Maps, folder: &Path, first: MapId) -> anyhow::Result<()> {
    let entries = std::fs::read_dir(folder).with_context(|| format!("cannot read the folder {}", name(folder)))?;
    for entry in entries {
        let path = entry?.path();
        let Some(id) = id_of(&path) else { continue };
        maps.remove(&id);
        match read(&path).and_then(|map| playable(map, &path)) {
            Ok(map) => {
                maps.insert(id, Arc::new(map));
            }
            Err(error) if id == first => return Err(error),
            Err(error) => log::warn!(target: "server", map = id.0, why = format!("{error:#}"); "unusable"),
        }
    }
    Ok(())
}

fn id_of(path: &Path) -> Option<MapId> {
    let name = path.file_name()?.to_str()?.to_ascii_lowercase();
    let digits = name.strip_prefix("map_")?.strip_suffix(".txt").filter(|digits| digits.len() == 3)?;
    digits.parse().ok().map(MapId)
}

fn read(path: &Path) -> anyhow::Result<Map> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", name(path)))?;
    map_file::parse(&bytes).with_context(|| name(path))
}

fn playable(map: Map, path: &Path) -> anyhow::Result<Map> {
    anyhow::ensure!(map.floor_count() > 0, "{}: every cell is a wall, so nobody could stand on it", name(path));
    Ok(map)
}

fn name(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

pub fn show(path: &Path, as_json: bool) -> anyhow::Result<()> {
    let map = read(path)?;
    let width = map.width();
    let height = map.height();
    let walls = map.wall_count();
    let Cell { x, y } = map.top_left();
    if as_json {
        plain::say(json!({"width": width, "height": height, "walls": walls}));
        return Ok(());
    }
    let (wall, floor) = if width <= SQUARE_UP_TO { ("██", "· ") } else { ("█", "·") };
    for row in 0..height as i32 {
        let cells = Cell { x: x - 1, y: y - row }.ray(Facing::Right).take(width as usize);
        plain::say(String::from_iter(cells.map(|cell| if map.ground(cell) == Ground::Wall { wall } else { floor })));
    }
    plain::say(format_args!("{}: {width} x {height}, {walls} walls, top left cell {x},{y}", name(path)));
    Ok(())
}
