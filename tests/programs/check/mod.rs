//! `socketlab check` passes right servers, and catches each classic mistake with the check that explains it.

mod bare_mistakes;
mod chat;
mod framed;
mod framed_mistakes;
mod mistakes;
mod own_servers;
mod referee;
mod servers;

use std::net::SocketAddr;

use crate::common::Program;

/// Returns the ids of the checks that failed.
fn failures(subject: &str, address: SocketAddr, options: &str) -> Vec<String> {
    let run = Program::start(&format!("check {subject} {address} --json {options}")).finish();
    let checks = run.json()["checks"].as_array().unwrap().clone();
    let failed: Vec<_> = checks.iter().filter(|check| check["passed"] == false && check["skipped"] == false).collect();
    assert_eq!(run.code, Some(i32::from(!failed.is_empty())), "{}", run.stdout);
    for detail in failed.iter().map(|check| check["detail"].as_str().unwrap()) {
        println!("{subject}: {detail}");
        assert!(["sent:", "expected:", "came:"].iter().all(|part| detail.contains(part)), "{detail}");
        let page = detail.split_once("lesson:").unwrap().1.split(':').next().unwrap().trim();
        assert!(std::path::Path::new(page).is_file(), "{page}");
    }
    failed.iter().map(|check| check["id"].as_str().unwrap().to_owned()).collect()
}
