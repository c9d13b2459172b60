//! `socketlab logs`, on logs written for the purpose and on those of real runs.

mod moments;
mod pairing;
mod reading;
mod real_runs;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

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
