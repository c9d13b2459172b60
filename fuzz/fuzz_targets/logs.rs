//! Any text is a log, or two logs if it has a form feed in it, and no control character reaches the ladder.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let logs: Vec<String> = String::from_utf8_lossy(bytes).splitn(2, '\x0c').map(str::to_owned).collect();
    for line in socketlab::lab::ladder_of(&logs, bytes.len() % 150).unwrap_or_default() {
        assert!(!line.contains(char::is_control), "{line:?}");
    }
});
