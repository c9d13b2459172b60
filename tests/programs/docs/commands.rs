//! The commands in `sh` blocks run.

use std::sync::Mutex;

use super::{blocks, pages};
use crate::common::{self, Program};

/// Commands that build, install, broadcast or need other programs. `.ci/run` and `nat.rs` cover those that they can.
const NOT_RUN: [&str; 10] = [
    "socketlab find",
    "cargo test",
    "cargo build",
    "cargo install",
    "cargo fuzz",
    "cargo run --release --manifest-path",
    "cargo run --example",
    "tshark",
    "sudo",
    "bash .ci",
];

const BLOCKS_AT_A_TIME: usize = 6;

/// A command's words for `socketlab`, with its long runs made short and its heavy ones light.
fn shortened(command: &str) -> Vec<String> {
    let rest = ["cargo run --release --bin", "cargo run --release", "cargo run --bin", "cargo run", "socketlab"]
        .iter()
        .find_map(|start| command.strip_prefix(start));
    let rest =
        rest.or(command.starts_with("ch").then_some(command)).unwrap_or_else(|| panic!("cannot run {command:?}"));
    let mut words: Vec<String> = rest.split_whitespace().filter(|word| *word != "--").map(str::to_owned).collect();
    for index in 1..words.len() {
        match words[index - 1].as_str() {
            "--seconds" if words[0] == "compare" => words[index] = "0.5".to_owned(),
            "--seconds" => words[index] = "600".to_owned(),
            "--runs" => words[index] = "1".to_owned(),
            "--bots" => words[index] = "2".to_owned(),
            "--up" | "--down" => words[index] = format!("{}@5hz", words[index].split('@').next().unwrap()),
            "--port" | "--listen" => words[index] = "0".to_owned(),
            word if word.starts_with("assets/") || !words[index].starts_with("assets/") => {}
            _ => words[index] = format!("\"{}/{}\"", env!("CARGO_MANIFEST_DIR"), words[index]),
        }
    }
    if words.first().is_some_and(|word| word == "compare") {
        // A comparison that cannot keep up with its sends fails, and no test may need a fast machine.
        let light = [["--seconds", "0.5"], ["--up", "64B@5hz"], ["--down", "64B@5hz"]];
        words.extend(light.into_iter().filter(|[option, _]| !command.contains(option)).flatten().map(str::to_owned));
    }
    words
}

/// Runs a block's commands in order. A server stays up for the commands after it, which are given its port.
fn run_block(block: &str) {
    let logs = tempfile::tempdir().unwrap();
    let mut servers = Vec::new();
    let mut port = 0;
    let block = block.replace("\\\n", " ");
    let commands = block.lines().map(|line| line.split(" #").next().unwrap().trim());
    for command in commands.filter(|line| !line.is_empty() && !NOT_RUN.iter().any(|start| line.starts_with(start))) {
        let words = shortened(command);
        let tool = words.first().map_or("", String::as_str);
        let role = words.get(1).map_or("", String::as_str);
        let start = |more: &str| Program::start(&format!("{} {more}", words.join(" ")));
        let logged = |more: &str| start(&format!("{more} --log-dir \"{}\"", logs.path().display()));
        let any_port = if command.contains("--port") { "" } else { "--port 0" };
        let run = match (tool, role) {
            // That is the tour, which has a test of its own.
            ("" | "tour", _) => continue,
            ("check", _) => Program::start(&format!("check {role} {}:{port} --only hello", words[2])),
            ("relay", _) => {
                let mut relay = logged("");
                relay.wait_for("listening on");
                servers.push(relay);
                continue;
            }
            (_, "server" | "host") => {
                let mut server = logged(any_port);
                port = server.address().port();
                servers.push(server);
                continue;
            }
            (_, "solo" | "join") => {
                let mut seat = logged(&if role == "join" { format!("--port {port}") } else { String::new() });
                seat.wait_for(if tool < "ch03" { "listening on" } else { "connected" });
                servers.push(seat);
                continue;
            }
            _ => logged(""),
        };
        let run = run.finish();
        if run.stderr.contains("no kernel wire") {
            common::skip_kernel_wire(&format!("`{command}` needs the kernel wire"));
            continue;
        }
        assert_eq!(run.code, Some(0), "{command}: {}", run.stderr);
    }
    for program in servers.into_iter().rev() {
        program.terminate().assert_ok();
    }
}

#[test]
fn every_command_runs() {
    let pages = pages();
    let mut all: Vec<_> = pages.iter().flat_map(|(_, text)| blocks(text, "sh")).map(|(_, block)| block).collect();
    // A sweep takes longest, so it starts first.
    all.sort_by_key(|block| (block.contains("--sweep"), block.contains("compare")));
    let waiting = Mutex::new(all);
    let next = || waiting.lock().unwrap().pop();
    common::side_by_side(0..BLOCKS_AT_A_TIME, |_| {
        while let Some(block) = next() {
            run_block(block);
        }
    });
}
