//! Chapter 9's messages, with a packed snapshot in place of its plain one.
//!
//! ```text
//! to the server   0 Inputs    has  first  count  (throttle  turn  trigger)…     every tick, newest wins
//!
//! to the client   0 Snapshot  tick  next_input  slow_down  you  form  body…     every tick, newest wins
//!                 1 to 4      Enter, Joined, Left and Hit, as in chapter 9      reliable
//!                 5 Gauges    what the server costs                             three times a second, unreliable
//! ```

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::games::tanks::protocol::{self as tanks, Header, Input, is_possible};
use crate::multiplayer::{BadMessage, Delivery, Message, Protocol, from_postcard, take_postcard, to_postcard};
use crate::netcode::{InputNumber, Tick};

const SNAPSHOT: u8 = 0;
const GAUGES: u8 = 5;

pub struct Swarm;

impl Protocol for Swarm {
    const NAME: &str = "ch10";
    type ToServer = ToServer;
    type ToClient = ToClient;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToServer {
    /// `has` is the newest snapshot that has arrived, which the server may now use as a baseline.
    Inputs { has: Tick, first: InputNumber, inputs: Vec<Input> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToClient {
    /// The body is the rest of the message. Many players share one, and `snapshot.rs` reads it. Your own tank in the
    /// header is not rounded: a replay that starts a little off ends a little off, which would be a correction.
    Snapshot(Header, Form, Arc<[u8]>),
    Tanks(tanks::ToClient),
    Gauges(Gauges),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Full,
    Quantised,
    /// Against the snapshot of this many ticks before.
    Delta(u8),
}

/// The last third of a second, as the server tells it to every screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gauges {
    pub players: u32,
    pub savings: Savings,
    /// The mean time of a tick, its socket calls included.
    pub tick_us: u32,
    /// For each player and tick.
    pub bytes: u32,
    pub cpu_ns: u32,
}

/// Each step keeps the savings of those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Savings {
    Full,
    Quantised,
    Deltas,
    #[default]
    Near,
}

impl Savings {
    pub const ALL: [Self; 4] = [Self::Full, Self::Quantised, Self::Deltas, Self::Near];

    pub fn word(self) -> &'static str {
        ["full", "quantised", "deltas", "near"][self as usize]
    }
}

impl Message for ToServer {
    const DELIVERY: Delivery = Delivery::Newest;
    const MAX_BYTES: usize = tanks::ToServer::MAX_BYTES;

    fn describe(&self) -> Option<String> {
        Some(self.to_string())
    }
}

impl Message for ToClient {
    fn encode(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Snapshot(header, form, body) => {
                to_postcard(&(SNAPSHOT, header, form), bytes);
                bytes.extend_from_slice(body);
            }
            Self::Tanks(message) => message.encode(bytes),
            Self::Gauges(gauges) => to_postcard(&(GAUGES, gauges), bytes),
        }
    }

    fn decode(bytes: &[u8]) -> Result<Self, BadMessage> {
        match bytes {
            [SNAPSHOT, rest @ ..] => {
                let ((header, form), body) = take_postcard::<(Header, Form)>(rest)?;
                if !is_possible(header.you.pose) {
                    return Err(BadMessage::new("a number is out of range"));
                }
                Ok(Self::Snapshot(header, form, body.into()))
            }
            [GAUGES, rest @ ..] => from_postcard(rest).map(Self::Gauges),
            [1..GAUGES, ..] => tanks::ToClient::decode(bytes).map(Self::Tanks),
            _ => Err(BadMessage::new("there is no such kind of message")),
        }
    }

    fn delivery(&self) -> Delivery {
        match self {
            Self::Snapshot(..) => Delivery::Newest,
            Self::Tanks(_) => Delivery::Reliable,
            Self::Gauges(_) => Delivery::Unreliable,
        }
    }

    fn describe(&self) -> Option<String> {
        Some(self.to_string())
    }
}
