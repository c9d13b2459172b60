//! The logs that the chapters really write.

use std::fs;
use std::process::{Command, Stdio};

use tempfile::tempdir;

use super::{assert_lines, ladder};
use crate::common;

#[test]
fn real_runs_of_the_first_chapters_show_lost_datagrams_and_a_whole_stream() {
    let folder = tempdir().unwrap();
    let runs = [("ch01", "loss=10%"), ("ch02", "loss=30%")].map(|(chapter, link)| {
        let words = [chapter, "solo", "--bot", "--port", "0", "--wire", "model", "--seed", "3", "--link", link];
        let mut command = Command::new(env!("CARGO_BIN_EXE_socketlab"));
        command.current_dir(&folder).args(words).stdout(Stdio::null()).spawn().unwrap()
    });
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
    let tcp = ladder(&folder, &["ch01"]).unwrap();
    let udp = ladder(&folder, &["ch02"]).unwrap();
    assert_lines(&tcp, &["client to server*all of it arrived", "server to client*all of it arrived", "Hello*ms ─>"]);
    assert_lines(&udp, &["send_to*X lost"]);
    assert!(!udp.contains("no arrival logged"), "{udp}");
}

#[test]
fn the_totals_of_a_thinned_log_are_true() {
    let mut run = common::Program::start("ch02 solo");
    run.pipe_in(String::from_iter((0..3000).map(|number| format!("line {number}\n"))));
    let run = run.finish().assert_ok();
    assert!(run.log().contains("skipped what=send_to"));
    assert_lines(&ladder(&run.folder, &[]).unwrap(), &["client to server: 3000 sent"]);
}

#[test]
fn every_real_time_chapter_logs_your_messages_in_words_at_both_ends() {
    let chapters = [
        ("ch05", "packet"),
        ("ch06", "snapshot"),
        ("ch07", "room"),
        ("ch08", "update"),
        ("ch09", "inputs"),
        ("ch10", "inputs"),
        ("ch11", "inputs"),
    ];
    for (chapter, word) in chapters {
        let (server, address) = common::Program::server(&format!("{chapter} --bots 1"));
        let client =
            common::Program::start(&format!("{chapter} join {address} --bot --name Ann --link lan --seconds 600"));
        let log_of = |program: &common::Program| {
            let mut files =
                fs::read_dir(program.folder().join("logs")).ok()?.flatten().flat_map(|it| fs::read_dir(it.path()));
            Some(files.next()?.next()?.ok()?.path())
        };
        let has_words = |program| {
            log_of(program)
                .is_some_and(|it| fs::read_to_string(it).is_ok_and(|text| text.contains(&format!("says=\"{word} "))))
        };
        common::eventually(|| has_words(&server) && has_words(&client));
        let paths = [&server, &client].map(|program| log_of(program).unwrap().display().to_string());
        let _client = client.terminate();
        let server = server.terminate();
        assert_eq!(server.log().matches(" follow ").count(), 1, "the bot is not followed");
        assert_lines(
            &ladder(&server.folder, &[&paths[0], &paths[1]]).unwrap(),
            &["Ann over", &format!("receive*{word} ")],
        );
    }
}
