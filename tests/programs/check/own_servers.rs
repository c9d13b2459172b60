//! The checker at the project's own servers, and at none.

use super::{failures, servers};
use crate::common::{self, Program};

#[test]
fn the_projects_own_servers_pass() {
    std::thread::scope(|scope| {
        for chapter in ["ch01", "ch02", "ch03", "ch04"] {
            scope.spawn(move || {
                let (_server, address) = Program::server(chapter);
                assert_eq!(failures(chapter, address, ""), [""; 0], "{chapter}");
            });
        }
        assert_eq!(failures("stop-and-wait", servers::stop_and_wait(None), ""), [""; 0]);
    });
}

#[test]
fn with_no_server_it_says_so_once() {
    let (_reserved, address) = common::closed_port();
    let run = Program::start(&format!("check ch03 {address}")).finish().assert_failed("1 failed, so");
    assert_eq!(run.stdout.matches("Is the server running?").count(), 1);
}

#[test]
fn a_secure_server_is_named_as_one() {
    let (_server, address) = Program::server("ch03 --secure");
    let run = Program::start(&format!("check ch03 {address}")).finish().assert_failed("1 failed, so");
    assert!(run.stdout.contains("this server is secure") && run.stdout.contains("12-secure.md"), "{}", run.stdout);
}
