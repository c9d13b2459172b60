//! Each send is paired with its arrival, whatever the clocks say.

use tempfile::tempdir;

use super::{TCP_RUN, UDP_RUN, assert_lines, ladder, log};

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
