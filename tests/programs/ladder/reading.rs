//! Which logs make up a run, and what is said of lines that are missing or unreadable.

use std::fs;

use tempfile::tempdir;

use super::{TCP_RUN, UDP_RUN, assert_lines, ladder, log};

#[test]
fn a_run_is_the_logs_that_overlap_and_one_peer_can_be_picked_by_port_or_name() {
    let folder = tempdir().unwrap();
    log(&folder, "ch03-chat/old", "00:00.000 client send conn=3 n=1 len=5 data=\"stale\"");
    log(&folder, "ch03-chat/new", "01:02.000 client send conn=2 n=1 len=6 data=\"by bob\"");
    let server = r#"01:00.000 server admitted conn=1 name="Ann Lee"
        01:01.000 server receive conn=1 n=1 len=6 data="by ann"
        01:03.000 server receive conn=2 n=1 len=6 data="by bob""#;
    log(&folder, "ch03-chat/server", server);
    let shown = |words: &[&str]| {
        ["stale", "by ann", "by bob"].map(|text| ladder(&folder, words).unwrap().matches(text).count())
    };
    assert_eq!(shown(&[]), [0, 1, 2]);
    assert_eq!(shown(&["--peer", "ann lee"]), [0, 1, 0]);
    assert_eq!(shown(&["--peer", "2"]), [0, 0, 2]);
    assert!(ladder(&folder, &["--peer", "eve"]).unwrap_err().contains("Ann Lee"));
}

#[test]
fn a_relay_is_part_of_a_run_only_if_it_carried_it() {
    let folder = tempdir().unwrap();
    log(&folder, "ch03-chat/a", "00:01.000 run start role=join\n00:01.000 client connect conn=4 to=127.0.0.1:7000");
    for (name, port) in [("ours", 7000), ("theirs", 8000)] {
        let start =
            format!("00:00.000 run start role=relay listen=127.0.0.1:{port} to=127.0.0.1:9\n00:02.000 run stop");
        log(&folder, &format!("socketlab/{name}"), &start);
    }
    let text = ladder(&folder, &[]).unwrap();
    assert!(text.contains("ours.log") && !text.contains("theirs.log"), "{text}");
}

#[test]
fn foreign_and_cut_lines_are_counted_and_escape_codes_stay_text() {
    let folder = tempdir().unwrap();
    log(&folder, "ch01-tcp/a", &format!("{TCP_RUN}\n00:00.500 server close why=\x1b[2J"));
    let path = folder.path().join("logs/ch01-tcp/a.log");
    let cut = b"2027-01-02T09:00:01Z INFO  client write conn=4000 offset=6 len=1";
    fs::write(&path, [b"warning: \xff\n", &fs::read(&path).unwrap()[..], cut].concat()).unwrap();
    assert_lines(&ladder(&folder, &[]).unwrap(), &["in 2 writes", "skipped 2 lines", r"close why=\u{1b}[2J"]);
}

#[test]
fn a_log_that_does_not_say_whose_lines_it_skipped_says_that_its_totals_leave_them_out() {
    let folder = tempdir().unwrap();
    log(&folder, "ch02-udp/a", &format!("{UDP_RUN}\n00:02.000 run skipped what=send_to lines=70"));
    assert_lines(&ladder(&folder, &[]).unwrap(), &["2 sent", "70 lines thinned out"]);
}

#[test]
fn having_nothing_to_show_is_an_error_that_says_what_to_try() {
    let folder = tempdir().unwrap();
    assert!(ladder(&folder, &[]).unwrap_err().contains("solo --bot"));
    assert!(ladder(&folder, &["gone.log"]).unwrap_err().contains("cannot read gone.log"));
    fs::write(folder.path().join("notes.txt"), "milk\n").unwrap();
    assert!(ladder(&folder, &["notes.txt"]).unwrap_err().contains("no log lines"));
}
