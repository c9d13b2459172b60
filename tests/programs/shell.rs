//! `socketlab shell`: commands in a private network, behind the kernel wire.

use std::fs;

use crate::common::{self, Program};

/// `None` where there is no kernel wire.
fn shell(words: &str) -> Option<Program> {
    let trial = Program::start("shell -- true").finish();
    if trial.code != Some(0) {
        common::skip_kernel_wire(&trial.assert_failed("socketlab relay").stderr);
        return None;
    }
    Some(Program::start(&format!("shell {words}")))
}

#[test]
fn a_server_and_a_client_inside_it_cross_the_link_and_the_exit_status_is_the_commands() {
    let socketlab = env!("CARGO_BIN_EXE_socketlab");
    let join = format!("echo hi | '{socketlab}' ch03 join 192.0.2.2 --json");
    let words =
        format!("--link delay=40ms -- sh -c \"'{socketlab}' ch03 server --lan & until {join}; do :; done; exit 7\"");
    let Some(run) = shell(&words).map(Program::finish) else { return };
    assert_eq!(run.code, Some(7), "{}", run.stderr);
    let client = run.stdout.lines().rfind(|line| line.starts_with('{')).unwrap();
    let client: serde_json::Value = serde_json::from_str(client).unwrap();
    assert!(client["client"]["round_trip_ms"].as_f64().unwrap() >= 80.0, "{client}");
    assert_eq!(shell("-- no-such-program").unwrap().finish().code, Some(127));
}

#[test]
fn nothing_outlives_it_however_it_ends() {
    let stubborn = "setsid sh -c 'trap : TERM; echo id $$; while :; do sleep 1; done' &";
    let endings = [(None, Some(0)), (Some("TERM"), Some(143)), (Some("KILL"), None)];
    common::side_by_side(endings, |(signal, code)| {
        let Some(mut run) = shell(&format!("-- sh -c \"{stubborn} read line\"")) else { return };
        let process = format!("/proc/{}", &run.wait_for("id ")[3..]);
        match signal {
            Some(signal) => run.signal(signal),
            None => run.type_line("done"),
        }
        common::eventually(|| !fs::exists(&process).unwrap());
        assert_eq!(run.finish().code, code);
    });
}

/// All of 127.0.0.0/8 is this machine on Linux, which then picks 127.0.0.1 to answer from.
/// The shell's network is private.
#[test]
fn a_server_and_a_relay_on_every_address_answer_from_the_one_that_was_called() {
    let socketlab = env!("CARGO_BIN_EXE_socketlab");
    let joins = [7703, 7000].map(|port| format!("echo hi | '{socketlab}' ch03 join 127.0.0.2:{port} --transport udp"));
    let script = format!(
        "mkfifo up; '{socketlab}' ch03 server --lan >up & exec 3<up; read line <&3; \
         mkfifo on; '{socketlab}' relay --lan --listen 7000 --to 7703 >on & exec 4<on; read line <&4; {} && {}",
        joins[0], joins[1]
    );
    let Some(run) = shell(&format!("-- sh -c \"{script}\"")).map(Program::finish) else { return };
    assert_eq!((run.code, run.stdout.matches("connected to").count()), (Some(0), 2), "{}", run.stderr);
}
