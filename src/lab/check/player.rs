//! A client of framed JSON, as chapters 3 and 4 speak it.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde_json::{Value, json};
use socket2::SockRef;

use super::probe::{Tcp, show};
use super::verdict::{Lesson, SECURE, TIMEOUT, Target, Verdict};
use crate::multiplayer::text::printable;
use crate::transport::MAX_MESSAGE;
use crate::transport::tcp::CODE_NEEDED;

pub const HELLO: &str = "docs/wire/hello.md";
pub const FIRST_STEP: Lesson =
    (HELLO, "a frame is a 4-byte big-endian length and then JSON; answer a hello with a welcome");
/// The name of a client who is no part of the check that is running, and whose leaving may be announced during it.
pub const OUTSIDER: &str = "Outsider";
const LENGTH_BYTES: usize = 4;
pub const HEARTBEAT: [u8; LENGTH_BYTES] = [0; LENGTH_BYTES];
/// A little under the 2 s that the protocol asks for.
const HEARTBEAT_EVERY: Duration = Duration::from_millis(1700);
/// How much of a message a report shows.
const SHOWN_CHARACTERS: usize = 150;

/// Enough of a chapter's protocol to get an answer out of its server.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub chapter: &'static str,
    /// Types of message that may come at any time, and are skipped unless they are awaited.
    pub background: &'static [&'static str],
    /// The type of what follows the welcome, for a player who is alone.
    pub greeting: &'static str,
    /// What it means if something else does.
    pub greeting_lesson: Lesson,
    /// What tells a player that another has gone.
    pub departure: fn(&Player) -> Value,
    /// A numbered message that a lone player may send, and its answer.
    pub exchange: fn(usize) -> (Value, Value),
    /// Messages that look like the chapter's, and are not.
    pub malformed: fn() -> Vec<Value>,
}

pub fn frame(message: &Value) -> Vec<u8> {
    frame_text(&message.to_string())
}

pub fn frame_text(payload: &str) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes(), payload.as_bytes()].concat()
}

pub struct Player {
    /// Dropping this stops the heartbeats. It comes before `tcp`, so that they stop before the close.
    heartbeats: Option<mpsc::Sender<()>>,
    pub tcp: Tcp,
    pub background: &'static [&'static str],
    pub name: String,
    /// `Null` until it has come.
    pub welcome: Value,
    dialect: Dialect,
}

impl Dialect {
    pub fn hello(&self, name: &str) -> Value {
        json!({"chapter": self.chapter, "version": 1, "name": name, "bot": false})
    }

    pub fn connect(self, target: Target) -> Verdict<Player> {
        Ok(Player {
            heartbeats: None,
            tcp: Tcp::connect(target)?,
            background: self.background,
            name: String::new(),
            welcome: Value::Null,
            dialect: self,
        })
    }

    pub fn join(self, target: Target, name: &str) -> Verdict<Player> {
        let mut player = self.connect(target)?;
        player.name = name.to_owned();
        player.send(&self.hello(name))?;
        player.expect_welcome()?;
        Ok(player)
    }

    pub fn join_alone(self, target: Target, name: &str) -> Verdict<Player> {
        let mut player = self.join(target, name)?;
        player.expect(json!({"type": self.greeting})).map_err(|failure| failure.explained_by(self.greeting_lesson))?;
        Ok(player)
    }

    /// Two players who are in a game together if there are games, so that no later one is paired with them.
    /// They join promptly, and then have until `target`'s deadline.
    pub fn join_pair(self, target: Target) -> Verdict<[Player; 2]> {
        let promptly = target.within(TIMEOUT);
        let mut pair = [self.join_alone(promptly, "Ann")?, self.join(promptly, "Bo")?];
        for player in &mut pair {
            player.tcp.target = target;
        }
        Ok(pair)
    }
}

impl Player {
    pub fn id(&self) -> Value {
        self.welcome["player"].clone()
    }

    pub fn send(&mut self, message: &Value) -> Verdict {
        self.tcp.write(&frame(message))?;
        self.tcp.sent = brief(message);
        Ok(())
    }

    /// From now on it sends heartbeats, as a server would rightly take it for gone otherwise.
    pub fn keep_alive(&mut self) -> Verdict {
        let stream = SockRef::from(&self.tcp.stream.socket).try_clone();
        let mut stream = stream.map_err(|error| self.tcp.failure("a second handle", error))?;
        let (stop, stopped) = mpsc::channel();
        self.heartbeats = Some(stop);
        std::thread::spawn(move || {
            while stopped.recv_timeout(HEARTBEAT_EVERY) == Err(RecvTimeoutError::Timeout) {
                let _ = stream.write_all(&HEARTBEAT);
            }
        });
        Ok(())
    }

    /// The next frame's payload, which is empty for a heartbeat. An error says what came instead.
    pub fn next_frame(&mut self) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        self.tcp.fill(&mut bytes, LENGTH_BYTES)?;
        if bytes == CODE_NEEDED {
            return Err(SECURE.to_owned());
        }
        let length = u32::from_be_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) as usize;
        if length > MAX_MESSAGE {
            return Err(format!("{}, which as a big-endian length is {length}", show(&bytes)));
        }
        let filled = self.tcp.fill(&mut bytes, LENGTH_BYTES + length);
        filled.map_err(|came| format!("part of a frame of {length} bytes: {came}"))?;
        Ok(bytes.split_off(LENGTH_BYTES))
    }

    /// The next message must have each field of `wanted`. It may have more.
    pub fn expect(&mut self, wanted: Value) -> Verdict<Value> {
        let background = self.background;
        self.skip_to(wanted, |message| {
            background.iter().any(|kind| message["type"] == *kind) || message["name"] == OUTSIDER
        })
    }

    /// Waits for a message with each field of `wanted`. Those before it must be ones that `may_skip`.
    pub fn skip_to(&mut self, wanted: Value, may_skip: impl Fn(&Value) -> bool) -> Verdict<Value> {
        loop {
            let payload = self.next_frame().map_err(|came| self.tcp.failure(brief(&wanted), came))?;
            if payload.is_empty() {
                continue;
            }
            let not_json =
                |error| self.tcp.failure(brief(&wanted), format!("{}, which is not JSON: {error}", show(&payload)));
            let message: Value = serde_json::from_slice(&payload).map_err(not_json)?;
            if has_fields_of(&message, &wanted) {
                return Ok(message);
            }
            if !may_skip(&message) {
                return Err(self.tcp.failure(brief(&wanted), brief(&message)));
            }
        }
    }

    /// Nothing but heartbeats may come before it.
    pub fn expect_welcome(&mut self) -> Verdict {
        self.welcome = self.skip_to(json!({"type": "welcome"}), |_| false)?;
        if self.id().as_u64().is_none_or(|id| id > u32::MAX.into()) {
            return Err(self.tcp.failure("a \"player\" that is a whole number below 2^32", brief(&self.welcome)));
        }
        Ok(())
    }

    pub fn exchange(&mut self, number: usize) -> Verdict {
        let (message, answer) = (self.dialect.exchange)(number);
        self.send(&message)?;
        self.expect(answer)?;
        Ok(())
    }

    pub fn expect_goodbye(&mut self) -> Verdict {
        let goodbye = self.expect(json!({"type": "goodbye"}))?;
        if !goodbye["reason"].is_string() {
            return Err(self.tcp.failure("a goodbye with a \"reason\"", brief(&goodbye)));
        }
        self.tcp.expect_end()?;
        Ok(())
    }

    /// Reads until the connection ends or the time is up. Only heartbeats may come.
    pub fn expect_no_message(&mut self, expected: &str) -> Verdict {
        while let Ok(payload) = self.next_frame() {
            if !payload.is_empty() {
                return Err(self.tcp.failure(expected, show(&payload)));
            }
        }
        Ok(())
    }
}

fn has_fields_of(message: &Value, wanted: &Value) -> bool {
    let mut fields = wanted.as_object().into_iter().flatten();
    fields.all(|(key, value)| message.get(key) == Some(value))
}

pub fn brief(message: &Value) -> String {
    let text = message.to_string();
    let start: String = text.chars().take(SHOWN_CHARACTERS).collect();
    printable(&start) + if start.len() < text.len() { "…" } else { "" }
}
