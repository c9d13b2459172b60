//! The client in `examples/chat_client.py`.

use std::process::Command;

use crate::common::{self, Program};

#[test]
fn the_python_client_talks_to_the_real_server() {
    if !Command::new("python3").arg("--version").output().is_ok_and(|output| output.status.success()) {
        assert!(std::env::var_os("CI").is_none() || cfg!(windows), "CI must have python3");
        return common::skip("there is no python3");
    }
    let mut ann = Program::start("ch03 host --port 0 --name Ann");
    let port = ann.address().port().to_string();
    ann.wait_for("you joined");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/chat_client.py");
    let mut python = Program::spawn(Command::new("python3").args(["-X", "utf8", script, "Py", "127.0.0.1", &port]));
    python.wait_for("here: Ann, Py");
    python.type_line("héllo 🐍");
    ann.wait_for("Py: héllo 🐍");
    ann.type_line("hello, snake");
    python.wait_for("Ann: hello, snake");
    python.finish().assert_ok();
    ann.wait_for("Py left");
}
