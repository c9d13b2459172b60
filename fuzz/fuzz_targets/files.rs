//! The files that people edit: a map, and a score table, which must keep every score through a save.

#![no_main]

use socketlab::games::dungeon::map_file;
use socketlab::games::frisbee::score_file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(map) = map_file::parse(bytes) {
        assert_eq!(map.wall_count() + map.floors(0).count(), (map.width() * map.height()) as usize);
    }
    if let Ok(file) = score_file::parse(bytes) {
        let saved = score_file::parse(&file.to_bytes()).unwrap();
        assert_eq!(score_file::best(&saved.scores), score_file::best(&file.scores));
        assert_eq!(saved.unreadable.len(), file.unreadable.len());
    }
});
