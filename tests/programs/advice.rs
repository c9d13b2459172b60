//! An error guesses no cause that the program has evidence against, and names no option that would be refused.

use socketlab::multiplayer::Code;

use crate::common::Program;

/// Runs the commands side by side. Each must fail, with its first text and without its second.
fn assert_advice(cases: &[(String, &str, &str)]) {
    let runs = Vec::from_iter(cases.iter().map(|(words, ..)| Program::start(words)));
    for (run, (words, said, unsaid)) in runs.into_iter().zip(cases) {
        let error = run.finish().assert_failed(said).stderr;
        assert!(!error.contains(unsaid), "{words}: {error}");
    }
}

#[test]
fn a_refusal_is_named_even_if_the_run_ends_before_it_is_certain() {
    let (_server, address) = Program::server("ch03 --secure");
    let mut rendezvous = Program::start("rendezvous --port 0");
    let via = rendezvous.address();
    let other = format!("--code {} --bot --seconds 2.5", Code::random());
    assert_advice(&[
        (format!("ch03 join {address} --transport udp {other}"), "another code", "running"),
        (format!("ch03 join {address} --transport tcp {other}"), "another code", "running"),
        (format!("ch03 join --via {via} {other}"), "no room with this code", "running"),
    ]);
}

#[test]
fn a_run_with_its_own_server_blames_the_link_as_it_was() {
    assert_advice(&[
        ("ch03 solo --link loss=100% --wire model --bot --seconds 1".to_owned(), "link was loss=100%", "running"),
        ("ch03 solo --link delay=3s --wire model --bot --timeout 1".to_owned(), "link was delay=3", "loss"),
        ("ch01 solo --link delay=9s --wire model --bot --seconds 0.2".to_owned(), "may not have arrived", "running"),
    ]);
}

#[test]
fn a_meeting_that_never_began_is_a_failure_and_advises_nothing_that_via_refuses() {
    let silent = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let via = silent.local_addr().unwrap();
    assert_advice(&[
        (format!("ch03 server --port 0 --via {via} --seconds 0.5"), "no room was opened", "--bind"),
        (format!("ch03 host --port 0 --via {via} --bot --seconds 2"), "at 127.0.0.1", "--bind"),
        (format!("ch03 join --via {via} --code {} --bot --seconds 0.5", Code::random()), "rendezvous", "--transport"),
    ]);
}
