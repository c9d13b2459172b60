//! Checks of the hello, the welcome and the goodbye, which chapters 3 and 4 share.

use std::time::Duration;

use serde_json::{Value, json};

use super::player::{Dialect, FIRST_STEP, HELLO, OUTSIDER, frame, frame_text};
use super::verdict::{Check, Target, Verdict};

/// A server may close first, and tidy up a moment later.
const TIDYING_UP: Duration = Duration::from_millis(50);

/// Every other check has clients who come and go.
pub fn first_checks(dialect: Dialect) -> Vec<Check> {
    vec![
        Check::new("hello", "welcomes a hello, and answers a message", FIRST_STEP, move |target| {
            dialect.join_alone(target, OUTSIDER)?.exchange(1)
        })
        .basic(),
        Check::new(
            "leaving",
            "closes at the end of a stream, and forgets that client",
            (HELLO, "a read of 0 bytes is the end: close, and take that client out of every list"),
            move |target| {
                let mut first = dialect.join_alone(target, OUTSIDER)?;
                first.tcp.half_close();
                first.tcp.expect_end()?;
                std::thread::sleep(TIDYING_UP);
                dialect.join_alone(target, OUTSIDER)?.exchange(1)
            },
        )
        .basic(),
    ]
}

pub fn checks(dialect: Dialect) -> Vec<Check> {
    vec![
        Check::new(
            "silent-newcomer",
            "serves others while one has not said hello, and tells that one nothing",
            (HELLO, "never wait for a hello in the accept loop, and count a client as in only from its welcome"),
            move |target| {
                let mut silent = dialect.connect(target)?;
                let other = dialect.join_alone(target, "Ann").and_then(|mut other| other.exchange(1));
                other.map_err(|failure| failure.after("a connect and no hello from another client"))?;
                silent.send(&dialect.hello("Bo"))?;
                silent.expect_welcome()
            },
        ),
        Check::new(
            "json-forms",
            "reads any spelling of the JSON",
            (
                HELLO,
                "use a JSON library: fields come in any order, unknown ones are ignored, and `bot` may be left out",
            ),
            move |target| {
                let mut player = dialect.connect(target)?;
                let chapter = dialect.chapter;
                let hello =
                    format!(r#" {{ "version" : 1, "new": [{{}}], "name": "\u0041nn", "chapter": "{chapter}" }} "#);
                player.tcp.write(&frame_text(&hello))?;
                player.expect_welcome()?;
                player.expect(json!({"type": dialect.greeting}))?;
                let (mut message, answer) = (dialect.exchange)(1);
                message["unknown"] = json!(true);
                player.send(&message)?;
                player.expect(answer)?;
                Ok(())
            },
        ),
        Check::new(
            "good-names",
            "welcomes every kind of name that is allowed",
            (HELLO, "a name is up to 16 characters, not bytes, of any script"),
            move |target| {
                for name in ["7", "A b_c-d.e", "हिंदी", &"𠀀".repeat(16)] {
                    dialect.join(target, name)?;
                }
                Ok(())
            },
        ),
        Check::new(
            "unique-ids",
            "gives no two clients the same id",
            (HELLO, "count ids up from one counter: the number of clients goes down again when one leaves"),
            move |target| {
                let [first, second] = dialect.join_pair(target)?;
                let first_id = first.id();
                drop(first);
                let third = dialect.join(target, "Cy")?;
                if [first_id, third.id()].contains(&second.id()) {
                    let failure = third.tcp.failure("an id for each client", format!("{} twice", second.id()));
                    return Err(failure.after("two clients joined, and the first of them left"));
                }
                Ok(())
            },
        ),
        Check::new(
            "pings",
            "answers pings in their place, if its welcome offers to",
            (
                HELLO,
                "leave `ping` out of the welcome, or answer each one with its number, after all that came before it",
            ),
            move |target| {
                let mut player = dialect.join_alone(target, "Ann")?;
                let (message, answer) = (dialect.exchange)(1);
                if player.welcome["ping"] != true {
                    return Ok(());
                }
                player.tcp.write(&[frame(&message), frame(&json!({"type": "ping", "number": 7}))].concat())?;
                player.expect(answer)?;
                player.expect(json!({"type": "pong", "number": 7}))?;
                Ok(())
            },
        ),
    ]
}

pub fn rude_checks(dialect: Dialect) -> Vec<Check> {
    let with = move |key: &str, value| {
        let mut hello = dialect.hello("Ann");
        hello[key] = value;
        hello
    };
    vec![
        Check::new(
            "wrong-hello",
            "says goodbye to another chapter or version, and closes",
            (HELLO, "check each field of the hello; a goodbye has a reason, and the close follows it"),
            move |target| refuses_hellos(dialect, target, [with("chapter", json!("ch99")), with("version", json!(99))]),
        ),
        Check::new(
            "bad-names",
            "says goodbye to a name that is not allowed",
            (HELLO, "see the rule for `name`"),
            move |target| {
                let names = ["", "a\nb", "a!b", " a", "-a", "\u{301}a", &"a".repeat(17)];
                refuses_hellos(dialect, target, names.map(|name| with("name", json!(name))))
            },
        )
        .needing(&["wrong-hello"]),
        Check::new(
            "no-hello",
            "says goodbye to a first message that is no hello",
            (HELLO, "a field may be missing, or of another type"),
            move |target| {
                let (message, _) = (dialect.exchange)(1);
                refuses_hellos(dialect, target, [message, with("name", json!(7)), json!([])])
            },
        )
        .needing(&["wrong-hello", "bad-names"]),
        Check::new(
            "not-json",
            "says goodbye to nonsense, and carries on",
            (HELLO, "one client's error must end only that client"),
            move |target| {
                let mut player = dialect.join_alone(target, "Ann")?;
                player.tcp.write(b"\0\0\0\x03\xff{]")?;
                player.expect_goodbye()
            },
        )
        .needing(&["wrong-hello"]),
        Check::new(
            "not-a-message",
            "says goodbye to JSON that is not one of the chapter's messages",
            (HELLO, "check a message's type, and that each of its fields is there and of the right kind"),
            move |target| {
                let mut messages = (dialect.malformed)();
                messages.extend([json!({"type": "dance"}), json!(5), dialect.hello("Ann")]);
                for message in messages {
                    let mut player = dialect.join_alone(target, "Ann")?;
                    player.send(&message)?;
                    player.expect_goodbye()?;
                }
                Ok(())
            },
        )
        .needing(&["wrong-hello", "not-json"]),
    ]
}

fn refuses_hellos(dialect: Dialect, target: Target, hellos: impl IntoIterator<Item = Value>) -> Verdict {
    for hello in hellos {
        let mut player = dialect.connect(target)?;
        player.send(&hello)?;
        player.expect_goodbye()?;
    }
    Ok(())
}
