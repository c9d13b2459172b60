//! What is sent: a numbered list of things that have moved, as a game would declare it.

use serde::{Deserialize, Serialize};

use crate::multiplayer::{Format, Message};

#[derive(Serialize, Deserialize)]
pub struct Update {
    pub number: u64,
    pub things: Vec<Thing>,
}

#[derive(Serialize, Deserialize)]
pub struct Thing {
    id: u32,
    x: f32,
    y: f32,
    health: u8,
}

impl Update {
    pub fn of(things: usize) -> Self {
        let thing = |id: u32| Thing { id, x: 12.5 + id as f32, y: 800.25 - id as f32, health: 100 };
        Self { number: 0, things: (0..things as u32).map(thing).collect() }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Postcard(Update);

#[derive(Serialize, Deserialize)]
pub struct Json(Update);

impl Message for Postcard {}

impl Message for Json {
    const FORMAT: Format = Format::Json;
}

/// What a game on another library would write for itself.
pub fn encode<M: Message>(message: &M) -> Vec<u8> {
    match M::FORMAT {
        Format::Postcard => postcard::to_vec(message).expect("it is plain data"),
        Format::Json => serde_json::to_vec(message).expect("it is plain data"),
    }
}

pub fn decode<M: Message>(bytes: &[u8]) -> anyhow::Result<M> {
    Ok(match M::FORMAT {
        Format::Postcard => postcard::from_bytes(bytes)?,
        Format::Json => serde_json::from_slice(bytes)?,
    })
}

impl From<Update> for Postcard {
    fn from(update: Update) -> Self {
        Self(update)
    }
}

impl From<Update> for Json {
    fn from(update: Update) -> Self {
        Self(update)
    }
}

impl AsMut<Update> for Postcard {
    fn as_mut(&mut self) -> &mut Update {
        &mut self.0
    }
}

impl AsMut<Update> for Json {
    fn as_mut(&mut self) -> &mut Update {
        &mut self.0
    }
}
