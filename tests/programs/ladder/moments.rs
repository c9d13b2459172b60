//! The worst moments of a real-time game, and how to get to them.

use tempfile::{TempDir, tempdir};

use super::{assert_lines, ladder, log};
use crate::common;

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
        let at = 30 * tick;
        let says = format!("len=20 says=\"snapshot tick={tick}\"");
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
