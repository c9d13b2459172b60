//! `socketlab compare`, run as a user runs it.

use std::fs;
use std::net::UdpSocket;
use std::process::{Command, Output};
use std::time::Duration;

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::common;

fn socketlab(folder: &TempDir, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_socketlab"));
    command.current_dir(folder).args(words.split(' '));
    command
}

fn summary(output: &Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_str(String::from_utf8_lossy(&output.stdout).lines().last().unwrap()).unwrap()
}

/// Runs a short comparison, checks what holds on both wires, and returns the wire that was used.
fn only_udp_loses_messages(wire: &str, folder: &TempDir) -> Value {
    // The rates are low, so that a slow machine keeps up.
    let words = "--link delay=5ms,loss=10% --up 24B@10hz --down 300B@5hz --seconds 5 --runs 2 --seed 1 --out out";
    let summary = summary(&socketlab(folder, &format!("compare --json --wire {wire} {words}")).output().unwrap());
    let rows = summary["rows"].as_array().unwrap();
    let names: Vec<_> = rows.iter().map(|row| &row["transport"]).collect();
    assert_eq!(names, ["tcp", "tcp-nagle", "udp", "udp-reliable"]);
    let samples = fs::read_to_string(folder.path().join("out/samples.csv")).unwrap();
    for row in rows {
        let name = row["transport"].as_str().unwrap();
        let delivered = row["delivered"].as_u64().unwrap();
        assert_eq!([&row["sent"], &row["up"]["sent"], &row["down"]["sent"]], [150, 100, 50]);
        assert!(if name == "udp" { (115..150).contains(&delivered) } else { delivered == 150 }, "{row}");
        assert!(row["p50_ms"].as_f64().unwrap() >= 5.0, "{row}");
        let lines: Vec<_> = samples.lines().filter(|line| line.contains(&format!(",{name},"))).collect();
        assert_eq!((lines.len(), lines.iter().filter(|line| !line.contains(",,")).count() as u64), (150, delivered));
    }
    assert!(rows[0]["retransmissions"].as_u64().unwrap() > 0);
    assert!(fs::read_to_string(folder.path().join("out/latency-down.svg")).unwrap().contains("deadline"));
    assert!(["tcp", "udp", "unsure"].contains(&summary["verdict"].as_str().unwrap()));
    summary["wire"].clone()
}

#[test]
fn on_the_model_wire_only_udp_loses_messages() {
    let folder = tempdir().unwrap();
    assert_eq!(only_udp_loses_messages("model", &folder), "model");
    assert!(!folder.path().join("out/packets.pcap").exists());
}

#[test]
fn on_the_kernel_wire_only_udp_loses_messages_and_the_packets_are_saved() {
    let folder = tempdir().unwrap();
    if only_udp_loses_messages("auto", &folder) != "kernel" {
        return common::skip_kernel_wire("there is no kernel wire, so the model stood in");
    }
    let file = fs::File::open(folder.path().join("out/packets.pcap")).unwrap();
    let mut capture = pcap_file::pcap::PcapReader::new(file).unwrap();
    let mut senders = [0; 3];
    while let Some(packet) = capture.next_packet() {
        let packet = packet.unwrap();
        let ip = etherparse::Ipv4Slice::from_slice(packet.data()).unwrap();
        let [.., host] = ip.header().source();
        senders[usize::from(host)] += 1;
    }
    assert!(senders[1] > 250 && senders[2] > 250, "the server and the client must each have an address: {senders:?}");
}

#[test]
fn a_link_that_is_longer_than_the_usual_wait_loses_nothing() {
    let words = "compare --json --wire model --only udp --link delay=9s --seconds 0.5";
    let row = &summary(&socketlab(&tempdir().unwrap(), words).output().unwrap())["rows"][0];
    assert_eq!([&row["sent"], &row["delivered"]], [60, 60]);
    assert!(row["age_p99_ms"].as_f64().unwrap() >= 9_000.0, "{row}");
}

#[test]
fn a_comparison_that_falls_behind_its_own_sends_ends_and_says_so() {
    let mut run = common::Program::start("compare --wire model --only udp --seconds 600 --sweep");
    run.wait_for("1 of 7");
    run.set_paused(true);
    std::thread::sleep(Duration::from_millis(3_200));
    run.set_paused(false);
    run.finish().assert_failed("cannot keep up");
}

#[test]
fn what_cannot_work_is_refused_at_once_with_the_cause() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("file"), "").unwrap();
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    for (words, status, cause) in [
        ("compare --link delay=50", 2, "with its unit"),
        ("compare --up 64B", 2, "64B@60hz"),
        ("compare --deadline 100", 2, "100ms"),
        ("compare --runs 0", 2, "--runs"),
        ("compare --seconds 1000000", 1, "over the limit"),
        ("compare --out file/out", 1, "file/out"),
        ("relay --listen 0 --to localhost", 1, "port"),
        (&format!("relay --listen {} --to 9", taken.local_addr().unwrap().port()), 1, "another with --listen"),
    ] {
        let output = socketlab(&folder, words).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && message.contains(cause), "{words}: {message}");
    }
}

#[test]
fn each_direction_has_its_own_link_trace_and_script_on_both_wires() {
    common::side_by_side(["model", "auto"], |wire| {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join("script"), "# nothing goes down\r\n0.5s down loss=100%\r\n1s down lan\r\n")
            .unwrap();
        // One chance every 400 ms, so a message waits 200 ms for it on average.
        fs::write(folder.path().join("trace"), "400\n400\n400\n").unwrap();
        let words = "--link-up delay=100ms --trace-up trace --script script --only udp --seconds 2";
        let summary = summary(&socketlab(&folder, &format!("compare --json --wire {wire} {words}")).output().unwrap());
        let up = &summary["rows"][0]["up"];
        let down = &summary["rows"][0]["down"];
        assert!(up["p50_ms"].as_f64().unwrap() > 250.0 && up["delivered"] == up["sent"], "{up}");
        assert!((60..115).contains(&down["delivered"].as_u64().unwrap()), "{down}");
    });
}
