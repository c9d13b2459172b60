//! `socketlab logs`, on logs written for the purpose and on those of real runs.

use std::fs;
use std::process::{Command, Stdio};

use tempfile::{TempDir, tempdir};

/// Writes `logs/<name>.log`. Each line starts with its time as minutes and seconds, and goes on from who.
fn log(folder: &TempDir, name: &str, lines: &str) {
    let path = folder.path().join(format!("logs/{name}.log"));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let full = lines.lines().filter_map(|line| line.trim().split_once(' '));
    fs::write(path, full.map(|(time, rest)| format!("2027-01-02T09:{time}Z INFO  {rest}\n")).collect::<String>())
        .unwrap();
}

/// What it prints, or its error.
fn ladder(folder: &TempDir, words: &[&str]) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_socketlab")).current_dir(folder).arg("logs").args(words).output();
    let output = output.unwrap();
    match output.status.code() {
        Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
        Some(1) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{output:?}"),
    }
}

/// Each of `expected` must be on a line of its own, in this order. A `*` stands for anything.
#[track_caller]
fn assert_lines(text: &str, expected: &[&str]) {
    let mut lines = text.lines();
    for pattern in expected {
        let fits =
            |line: &str| pattern.split('*').try_fold(line, |rest, part| Some(rest.split_once(part)?.1)).is_some();
        assert!(lines.any(fits), "no {pattern:?} in its place in:\n{text}");
    }
}

const UDP_RUN: &str = r#"
    00:01.000 run start chapter=ch02-udp role=solo transport=udp
    00:01.000 bot send_to conn=4000 n=1 len=3 data="één"
    00:01.001 link forward conn=4000 as=5000
    00:01.002 link drop conn=4000 proto=udp dir=up len=3 data="\xc3\xa9\xc3\xa9n"
    00:01.010 bot send_to conn=4000 n=2 len=3 data="two"
    00:01.011 bot recv_from conn=4000 result=WouldBlock
    00:01.060 server recv_from conn=5000 n=1 len=3 data="two"
    00:01.061 server recv_from conn=5000 n=2 len=3 data="two"
    00:01.062 server send_to conn=5000 n=1 len=3 data="two""#;

const TCP_RUN: &str = r#"
    00:00.000 run start chapter=ch01-tcp role=solo transport=tcp
    00:00.000 client write conn=4000 offset=0 len=3 data="one"
    00:00.001 link drop conn=4000 proto=tcp dir=up len=3 offset=0 modelled=true
    00:00.100 client write conn=4000 offset=3 len=3 data="two"
    00:00.300 server read conn=4000 offset=0 len=6 data="onetwo"
    00:00.400 server read conn=4000 offset=6 len=0 data="""#;

#[test]
fn the_newest_run_shows_which_datagram_was_lost_and_which_came_twice() {
    let folder = tempdir().unwrap();
    log(&folder, "ch01-tcp/a", TCP_RUN);
    log(&folder, "ch02-udp/a", UDP_RUN);
    let text = ladder(&folder, &[]).unwrap();
    assert_lines(
        &text,
        &["2 sent, 1 arrived, 1 lost", "één*X lost", "two*50 ms ─>", "recv_from", "again:", "?*send_to"],
    );
    assert!(!text.contains("=WouldBlock") && ladder(&folder, &["--all"]).unwrap().contains("=WouldBlock"));
}

#[test]
fn a_stream_is_late_but_whole_and_can_stand_beside_udp() {
    let folder = tempdir().unwrap();
    log(&folder, "ch01-tcp/a", TCP_RUN);
    assert!(ladder(&folder, &["--compare"]).unwrap_err().contains("no UDP run"));
    log(&folder, "ch02-udp/a", UDP_RUN);
    let expected = [
        "6 B in 2 writes; all of it arrived, in 1 read",
        "one*300 ms",
        "dropped bytes 0..3*modelled",
        "two*200 ms",
        "end of stream",
    ];
    assert_lines(&ladder(&folder, &["ch01"]).unwrap(), &expected);
    assert_lines(&ladder(&folder, &["--compare"]).unwrap(), &["ch01-tcp*ch02-udp", "write*300 ms*send_to*lost"]);
}

#[test]
fn clocks_that_differ_never_put_an_arrival_before_its_send() {
    for (client_minute, server_minute) in [(10, 20), (20, 10)] {
        let folder = tempdir().unwrap();
        let client = format!(
            "{client_minute}:00.000 client send conn=4000 n=1 len=4 data=\"ping\"
             {client_minute}:00.100 client receive conn=4000 n=1 len=4 data=\"pong\""
        );
        // A router has changed the port on the way.
        let server = format!(
            "{server_minute}:00.050 server receive conn=6000 n=1 len=4 data=\"ping\"
             {server_minute}:00.050 server send conn=6000 n=1 len=4 data=\"pong\""
        );
        log(&folder, "client", &client);
        log(&folder, "server", &server);
        let text = ladder(&folder, &["logs/server.log", "logs/client.log"]).unwrap();
        assert_lines(&text, &["clocks disagree", "send*ping*50 ms", "receive*ping", "50 ms*send*pong", "receive*pong"]);
    }
}

#[test]
fn an_arrival_that_was_logged_first_or_pairs_that_contradict_still_make_a_ladder() {
    let folder = tempdir().unwrap();
    let lines = r#"00:00.001 server receive conn=1 n=1 len=1 data="a"
        00:00.002 client send conn=1 n=1 len=1 data="a"
        00:00.003 client receive conn=1 n=1 len=1 data="b"
        00:00.004 server receive conn=1 n=2 len=1 data="c"
        00:00.005 client send conn=1 n=2 len=1 data="c"
        00:00.006 server send conn=1 n=1 len=1 data="b""#;
    log(&folder, "ch03-chat/a", lines);
    let text = ladder(&folder, &[]).unwrap();
    assert_lines(&text, &["send #1*\"a\"", "receive #1*\"a\""]);
    assert_eq!(text.matches(" 1 B ").count(), 6);
}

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
fn foreign_and_cut_lines_are_counted_and_escape_codes_stay_text() {
    let folder = tempdir().unwrap();
    log(&folder, "ch01-tcp/a", &format!("{TCP_RUN}\n00:00.500 server close why=\x1b[2J"));
    let path = folder.path().join("logs/ch01-tcp/a.log");
    let cut = b"2027-01-02T09:00:01Z INFO  client write conn=4000 offset=6 len=1";
    fs::write(&path, [b"warning: \xff\n", &fs::read(&path).unwrap()[..], cut].concat()).unwrap();
    assert_lines(&ladder(&folder, &[]).unwrap(), &["in 2 writes", "skipped 2 lines", r"close why=\u{1b}[2J"]);
}

#[test]
fn having_nothing_to_show_is_an_error_that_says_what_to_try() {
    let folder = tempdir().unwrap();
    assert!(ladder(&folder, &[]).unwrap_err().contains("solo --bot"));
    assert!(ladder(&folder, &["gone.log"]).unwrap_err().contains("cannot read gone.log"));
    fs::write(folder.path().join("notes.txt"), "milk\n").unwrap();
    assert!(ladder(&folder, &["notes.txt"]).unwrap_err().contains("no log lines"));
}

#[test]
fn real_runs_of_the_first_chapters_show_lost_datagrams_and_a_whole_stream() {
    let folder = tempdir().unwrap();
    let runs = [("ch01", "loss=10%"), ("ch02", "loss=30%")].map(|(chapter, link)| {
        let words = [chapter, "solo", "--bot", "--port", "0", "--wire", "model", "--seed", "3", "--link", link];
        let mut command = Command::new(env!("CARGO_BIN_EXE_socketlab"));
        command.current_dir(&folder).args(words).stdout(Stdio::null()).spawn().unwrap()
    });
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
    let (tcp, udp) = (ladder(&folder, &["ch01"]).unwrap(), ladder(&folder, &["ch02"]).unwrap());
    assert_lines(&tcp, &["client to server*all of it arrived", "server to client*all of it arrived", "Hello*ms ─>"]);
    assert_lines(&udp, &["send_to*X lost"]);
    assert!(!udp.contains("no arrival logged"), "{udp}");
}
