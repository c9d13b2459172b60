//! The chat protocol: one JSON object in each message.
//!
//! ```text
//! client: {"type":"say","text":"Hi!"}
//! server: {"type":"members","members":[{"id":1,"name":"Ann"}]}      to a newcomer, first
//!         {"type":"joined","id":2,"name":"Bo"}                      to the others
//!         {"type":"said","id":1,"name":"Ann","text":"Hi!"}          to everyone, the speaker too
//!         {"type":"left","id":2,"name":"Bo"}
//!         {"type":"refused","reason":"…"}                           to the speaker alone
//! ```
//!
//! A `say` has no name in it. The server knows whose connection it came from, so nobody can speak for another.

use serde::{Deserialize, Serialize};

use crate::multiplayer::{Format, Message, Name, PlayerId, Protocol};

pub const MAX_TEXT_CHARACTERS: usize = 1_000;
/// Every message goes to every member, so the work grows with the square of this.
pub const MAX_MEMBERS: usize = 5_000;

pub struct Chat;

impl Protocol for Chat {
    const NAME: &str = "ch03";
    type ToServer = ToServer;
    type ToClient = ToClient;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToServer {
    Say { text: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToClient {
    Members { members: Vec<Member> },
    Joined(Member),
    Said { id: PlayerId, name: Name, text: String },
    Left(Member),
    Refused { reason: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub id: PlayerId,
    pub name: Name,
}

/// The client checks this to be helpful. The server checks it because a client may not have.
pub fn check_text(text: &str) -> Result<(), String> {
    match text.chars().count() {
        0 => Err("a message cannot be empty".to_owned()),
        1..=MAX_TEXT_CHARACTERS => Ok(()),
        count => Err(format!("that is {count} characters, and the limit is {MAX_TEXT_CHARACTERS}")),
    }
}

impl Message for ToServer {
    const FORMAT: Format = Format::Json;
}

impl Message for ToClient {
    const FORMAT: Format = Format::Json;
}
