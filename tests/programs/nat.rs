//! Meeting behind Linux's own NAT, broadcasts, and STUN beside coturn. All of it stays in namespaces of its own.

use serde_json::{Value, json};

use crate::common::homes::{HOMES, SOCKETLAB, UNSHARE, can_run, in_homes};
use crate::common::{Pty, side_by_side};

#[test]
fn tanks_are_played_directly_where_routers_keep_ports_and_by_relay_where_they_do_not() {
    if !can_run("") {
        return;
    }
    let cases = [
        (["keep", "keep"], "bo", &["direct"][..]),
        (["random", "random"], "bo", &["relay"]),
        (["keep", "random"], "bo", &["relay"]),
        (["leaky", "leaky"], "bo", &["direct", "relay"]),
        (["random", "keep"], "lodger", &["direct"]),
    ];
    side_by_side(cases, |(habits, guest, paths)| {
        let script = format!(
            r#"$lab rendezvous --lan >rendezvous & await listening rendezvous
            at ann $lab ch09 host --bot --via 203.0.113.9 >host & await 'others can join' host
            (await 'path \(direct\|relay: the\)' guest; await '^connected' guest; sleep 1) |
                at {guest} $lab ch09 $(sed -n 's/.*ch09-tanks join/join/p' host) --json >guest
            tail -n 1 guest"#
        );
        let summary = &in_homes(habits, &script)[0];
        assert!(paths.contains(&summary["path"].as_str().unwrap()), "{habits:?}: {summary}");
        assert!(summary["error"].is_null() && summary["client"]["messages_in"].as_u64() > Some(3), "{summary}");
    });
}

const SERVERS: &str = "at ann $lab ch09 host --bot --bots 2 --lan >tanks & await 'bot-2 joined' tanks
    await '^not encrypted.*--secure' tanks
    at ann $lab ch03 server --lan --port 9000 --secure >chat & await 'others can' chat
    at lodger $lab ch01 server --lan >echo & await listening echo
    at ann $lab ch04 server --bind 0.0.0.0 >hidden & await listening hidden
    at bo $lab ch07 server --lan >elsewhere & await listening elsewhere";

fn server(chapter: &str, address: &str, players: Option<u32>, secure: bool) -> Value {
    json!({"chapter": chapter, "address": address, "players": players, "secure": secure})
}

#[test]
fn find_lists_every_lan_server_of_this_lan_and_no_other() {
    if can_run("") {
        let found = in_homes(["keep"; 2], &format!("{SERVERS}\nat lodger $lab find --json"));
        let expected = [
            server("ch01-tcp", "192.168.1.3:7701", None, false),
            server("ch03-chat", "192.168.1.2:9000", Some(0), true),
            server("ch09-tanks", "192.168.1.2:7709", Some(3), false),
        ];
        assert_eq!(found[0]["servers"].as_array().unwrap(), &expected);
    }
}

#[test]
fn the_join_screen_finds_a_server_and_joins_it() {
    if can_run("") {
        let mut command = portable_pty::CommandBuilder::new(UNSHARE[0]);
        let folder = tempfile::tempdir().unwrap();
        let script = format!("cd '{}'; lab='{SOCKETLAB}'; {SERVERS}\nat lodger $lab ch09", folder.path().display());
        command.args(UNSHARE[1..].iter().chain(&[HOMES, "keep", "keep", &script]));
        let mut screen = Pty::spawn(command);
        screen.wait_for("find on the LAN");
        screen.press("f");
        assert!(!screen.wait_for("192.168.1.2:7709      3 players").contains("ch03"));
        screen.press("\r");
        screen.wait_for("techniques");
        screen.press("q");
        assert_eq!(screen.finish(), 0);
    }
}

#[test]
fn our_stun_server_and_client_each_work_with_coturns() {
    if can_run("turnserver turnutils_stunclient") {
        let script = r#"$lab rendezvous --lan >ours & await listening ours
            at bo timeout 20 turnutils_stunclient 203.0.113.9 >theirs; await 'reflexive addr: 203.0.113.2:' theirs
            turnserver -n --stun-only --no-cli --no-tls --no-dtls --no-tcp -L 203.0.113.9 -p 3480 -l stdout \
                --pidfile turn.pid --db turn.db >turn 2>&1 &
            at ann $lab ch03 server --via 203.0.113.9:3480 >host & await 'this machine is 203.0.113.1:7703' host
            echo true"#;
        assert_eq!(in_homes(["keep"; 2], script), [true]);
    }
}
