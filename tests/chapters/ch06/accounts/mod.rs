//! The appendix: claiming a name.

mod names;
mod passwords;
mod storage;

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use crate::common::{Finished, Program};

const PASSWORD: &str = "correct-horse-é";
const FILE: &str = "accounts-sync.json";

fn server(data: &Path) -> (Program, SocketAddr) {
    Program::server(&format!("ch06 --data-dir \"{}\"", data.display()))
}

fn join(address: SocketAddr, options: &str, password: &str) -> Finished {
    start_joining(address, options, password).finish()
}

fn start_joining(address: SocketAddr, options: &str, password: &str) -> Program {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ch06-sync"));
    command.args(["join", &address.to_string()]).args(options.split(' ')).env("SOCKETLAB_PASSWORD", password);
    Program::spawn(&mut command)
}
