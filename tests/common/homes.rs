//! Scripts that run among the two homes of `homes.sh`, in namespaces of their own.

use std::process::Command;

use serde_json::Value;

use super::{Finished, Program};

pub const UNSHARE: [&str; 5] = ["unshare", "-rnm", "-pf", "--kill-child", "sh"];
pub const HOMES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/homes.sh");
pub const SOCKETLAB: &str = env!("CARGO_BIN_EXE_socketlab");

pub fn start(habits: [&str; 2], script: &str) -> Finished {
    let mut command = Command::new(UNSHARE[0]);
    Program::spawn(command.args(&UNSHARE[1..]).arg(HOMES).args(habits).arg(script).env("lab", SOCKETLAB)).finish()
}

/// Whether the homes can be built here, and these programs are there.
pub fn can_run(programs: &str) -> bool {
    let trial = start(["keep"; 2], &format!("for program in true {programs}; do command -v $program; done"));
    if trial.code != Some(0) {
        let because = format!("it needs user namespaces, ip, nft {programs}: {}", trial.stderr);
        assert!(std::env::var_os("SOCKETLAB_REQUIRE_NAT").is_none(), "{because}");
        super::skip(&because);
    }
    trial.code == Some(0)
}

/// The lines of JSON that the script prints. Whatever it leaves running ends with its namespaces.
pub fn in_homes(habits: [&str; 2], script: &str) -> Vec<Value> {
    let run = start(habits, script);
    assert_eq!(run.code, Some(0), "{}\n{}", run.stdout, run.stderr);
    run.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}
