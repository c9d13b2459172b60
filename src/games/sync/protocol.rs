//! The sync protocol, in postcard: one byte for the variant, then the fields in order, with no names.
//!
//! ```text
//! Upload     01 | number (varint) | x x y y z z | resting
//! Positions  03 | sent_ms (varint) | count (varint) | count times: player (varint), x x y y z z
//! ```
//!
//! There are two kinds of message. A *request* has a number, and gets one response with the same number. An *event*
//! is just told. And there are two kinds of news: who is here must arrive, but a position is soon replaced by a
//! newer one, so it is not worth waiting for.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::extension;
use super::walker::Point;
use crate::multiplayer::{Delivery, Message, Name, PlayerId, Protocol};

/// The most players and watchers that a server takes.
pub const MAX_PLAYERS: usize = 1_000;

pub struct PositionSync;

impl Protocol for PositionSync {
    const NAME: &str = "ch06";
    type ToServer = ToServer;
    type ToClient = ToClient;

    /// A file may hold an account with a blank name, whose owner must still get in. `accounts/` judges the others.
    fn check_name(_: &Name) -> Result<(), String> {
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToServer {
    Request {
        id: RequestId,
        ask: Ask,
    },
    /// `number` counts up, so that the server can tell a late upload from a new one.
    Upload {
        number: u32,
        position: Position,
        resting: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Ask {
    /// Go on the field, under the name in the hello.
    #[default]
    Enter,
    /// See the field without being on it.
    Watch,
    ListOnline,
    /// For what is built on top of this game. The lesson never sends it.
    Extension(extension::Step),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToClient {
    Response {
        id: RequestId,
        answer: Answer,
    },
    Joined {
        player: PlayerId,
        name: Name,
    },
    Left {
        player: PlayerId,
    },
    /// `sent_ms` is on the server's clock. Players are in rising order.
    Positions {
        sent_ms: u64,
        everyone: Vec<(PlayerId, Position)>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// A watcher has no position.
    Entered {
        position: Option<Position>,
        rate: TickRate,
    },
    Online(Vec<(PlayerId, Name)>),
    Refused(String),
    Extension(extension::Reply),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RequestId(pub u32);

/// Updates a second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TickRate(pub std::num::NonZeroU8);

impl TickRate {
    pub fn period(self) -> Duration {
        Duration::from_secs(1) / u32::from(self.0.get())
    }
}

/// x, y and z in hundredths of a unit, each a big-endian `u16`: half the size of three floats, and never NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position([[u8; 2]; 3]);

impl From<Point> for Position {
    fn from(Point { x, y, z }: Point) -> Self {
        Self([x, y, z].map(|units| ((units * 100.0).round() as u16).to_be_bytes()))
    }
}

impl From<Position> for Point {
    fn from(position: Position) -> Self {
        let [x, y, z] = position.0.map(|bytes| f32::from(u16::from_be_bytes(bytes)) / 100.0);
        Self { x, y, z }.inside_field()
    }
}

impl Message for ToServer {
    fn delivery(&self) -> Delivery {
        match self {
            // Nothing will replace the last position of a walk, so that one must arrive.
            Self::Upload { resting: false, .. } => Delivery::Newest,
            _ => Delivery::Reliable,
        }
    }

    fn describe(&self) -> Option<String> {
        Some(self.to_string())
    }
}

impl Message for ToClient {
    fn delivery(&self) -> Delivery {
        match self {
            Self::Positions { .. } => Delivery::Newest,
            _ => Delivery::Reliable,
        }
    }

    fn describe(&self) -> Option<String> {
        Some(self.to_string())
    }
}
