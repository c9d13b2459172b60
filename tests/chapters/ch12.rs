//! Chapter 12: Eve's attacks on the chat, through pipes and on a terminal.

use crate::common::{self, Program, Pty};

/// Has Eve try `attack` on a message, and ends the run once each of these has been printed.
fn with_eve(options: &str, attack: &str, awaited: &[&str]) -> common::Finished {
    let mut solo = Program::start(&format!("ch12 solo --bots 0 --name Ann {options}"));
    solo.wait_for("you joined");
    solo.type_line(&format!("{attack}\nI owe you 10"));
    for text in awaited {
        solo.wait_for(text);
    }
    solo.finish()
}

#[test]
fn in_the_clear_each_of_eves_attacks_works_and_with_security_the_log_says_what_stopped_it() {
    for transport in ["--transport udp", "--transport tcp"] {
        with_eve(transport, "/alter", &["Ann: I OWE YOU 99"]).assert_ok();
        with_eve(transport, "/replay", &["Ann: I owe you 10"; 2]).assert_ok();
        assert!(with_eve(transport, "/goodbye", &["log: "]).log().contains("reason=\"closed by the other end\""));
    }
    for (attack, check) in [("/alter", "check=tag"), ("/replay", "check=replay"), ("/goodbye", "check=unsealed")] {
        let run = with_eve("--secure", attack, &["Ann: I owe you 10"]).assert_ok();
        assert!(run.stdout.matches("Ann: I owe you 10").count() == 1 && run.log().contains(check), "{}", run.log());

        let run = with_eve("--secure --transport tcp", attack, &["log: "]);
        let why = if attack == "/goodbye" { "no sealed goodbye" } else { "a tag does not match" };
        assert!(run.stdout.matches("I owe you 10").count() <= 1 && run.log().contains(why), "{}", run.log());
    }
    for (options, told) in [("", "has read “Ann: psst”"), ("--secure", "can read no message")] {
        let mut solo = Program::start(&format!("ch12 solo --bots 0 --name Ann {options}"));
        solo.type_line("psst");
        solo.wait_for("Ann: psst");
        solo.type_line("/read");
        solo.wait_for(told);
    }
}

#[test]
fn the_screen_shows_the_bytes_and_a_key_turns_security_on() {
    if common::skip_without_screens() {
        return;
    }
    let mut screen = Pty::start("ch12 solo --bots 0");
    screen.wait_for("you joined");
    screen.press("psst\r");
    screen.wait_for(r#"{"type":"say","text":"psst"}"#);
    screen.press("/goodbye\r");
    screen.wait_for("log says: \"closed");
    screen.press("\t");
    screen.wait_for("Security is on now");
    screen.press("/goodbye\r");
    screen.wait_for("unsealed, tag]");
    screen.press("/quit\r");
    assert_eq!(screen.finish(), 0);
}
