//! `socketlab logs`, on logs written for the purpose and on those of real runs.

use std::fs;
use std::process::{Command, Stdio};

use tempfile::{TempDir, tempdir};

use crate::common;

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

/// Snapshots every 30 ms to Ann over UDP and to Bo over TCP, each of whom loses tick 2, and to a bot.
fn real_time_run(folder: &TempDir) {
    let mut lines = vec![
        (0, "run start chapter=ch06-sync role=solo transport=udp".to_owned()),
        (0, "client follow conn=1 name=Ann transport=udp".to_owned()),
        (0, "client follow conn=2 name=Bo transport=tcp".to_owned()),
        (61, "link drop conn=1 proto=udp dir=down len=60 data=\"\\x08\" cause=loss".to_owned()),
        (61, "link drop conn=2 proto=tcp dir=down len=24 offset=48 cause=loss modelled=false".to_owned()),
        (62, "link drop conn=3 proto=udp dir=down len=60 data=\"\\x08\" cause=loss".to_owned()),
        (190, "link resend conn=2 proto=tcp dir=down len=24 offset=48".to_owned()),
        (900, format!("server summary players=3 messages_in=7 messages_out=60 note={}", "long-".repeat(8))),
    ];
    for tick in 0..20 {
        let (at, says) = (30 * tick, format!("len=20 says=\"snapshot tick={tick}\""));
        lines.push((at, format!("server send conn=1 {says}")));
        lines.push((at, format!("server send conn=2 n={tick} byte={} {says}", 24 * tick)));
        lines.extend((tick != 2).then(|| (at + 50, format!("client receive conn=1 {says}"))));
        lines.push((
            if tick < 2 { at + 50 } else { 240.max(at + 50) },
            format!("client receive conn=2 n={tick} {says}"),
        ));
    }
    lines.sort_by_key(|(at, _)| *at);
    log(folder, "ch06-sync/a", &String::from_iter(lines.iter().map(|(at, line)| format!("00:00.{at:03} {line}\n"))));
}

#[test]
fn a_lost_packet_is_drawn_by_name_with_its_cost_and_tcp_stands_beside_udp() {
    let folder = tempdir().unwrap();
    real_time_run(&folder);
    let text = ladder(&folder, &[]).unwrap();
    let expected = [
        "Bo over tcp:",
        "20 sent, 20 arrived, 0 lost",
        "Ann over udp:",
        "20 sent, 19 arrived, 1 lost",
        "in all*3 players*took 7*sent 60",
        "0.060 Bo over tcp: snapshot tick=2 came 130 ms late, and held up 4 more",
        "0.060 Ann over udp: snapshot tick=2 was lost; the next came 30 ms later",
        "client*Bo over tcp*server client*Ann over udp*server",
        "0.060*180 ms*snapshot tick=2*lost X*snapshot tick=2",
        "X dropped snapshot tick=2: it came 130",
        "resend snapshot tick=2",
        "0.240 ├ snapshot tick=2",
        "0.240 ├ snapshot tick=6",
    ];
    assert_lines(&text, &expected);
    assert!(!text.contains("a packet of 60 B") && ladder(&folder, &["--all"]).unwrap().contains("a packet of 60 B"));
    let summary = text.lines().find(|line| line.contains("summary players")).unwrap();
    assert!(summary.contains(&format!("│{}", " ".repeat(20))), "a server's line reached the client's rail: {summary}");
}

#[test]
fn from_and_to_cut_the_ladder_and_leave_the_totals_whole() {
    let folder = tempdir().unwrap();
    real_time_run(&folder);
    let text = ladder(&folder, &["--from", "0.3", "--to", "0.33", "--peer", "ann"]).unwrap();
    assert_lines(&text, &["20 sent", "0.300*tick=10", "0.330*tick=11"]);
    assert!(!text.contains("tick=2") && !text.contains("tick=12"), "{text}");
    assert!(ladder(&folder, &["--from", "5"]).unwrap_err().contains("0.900 s"));
}

#[test]
fn a_key_jumps_from_one_worst_moment_to_the_next() {
    if common::skip_without_screens() {
        return;
    }
    let folder = tempdir().unwrap();
    real_time_run(&folder);
    let mut pager = common::Pty::start(&format!("logs \"{}\"", folder.path().join("logs/ch06-sync/a.log").display()));
    pager.wait_for("n/N worst moments");
    pager.press("G");
    pager.wait_for("summary");
    pager.press("n");
    pager.wait_for("X dropped snapshot tick=2");
    pager.press("q");
    assert_eq!(pager.finish(), 0);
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
fn a_log_that_does_not_say_whose_lines_it_skipped_says_that_its_totals_leave_them_out() {
    let folder = tempdir().unwrap();
    log(&folder, "ch02-udp/a", &format!("{UDP_RUN}\n00:02.000 run skipped what=send_to lines=70"));
    assert_lines(&ladder(&folder, &[]).unwrap(), &["2 sent", "70 lines thinned out"]);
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
        let (_client, server) = (client.terminate(), server.terminate());
        assert_eq!(server.log().matches(" follow ").count(), 1, "the bot is not followed");
        assert_lines(
            &ladder(&server.folder, &[&paths[0], &paths[1]]).unwrap(),
            &["Ann over", &format!("receive*{word} ")],
        );
    }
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
