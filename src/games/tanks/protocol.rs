//! What tanks say. A client sends only what its keys did, and never where it is or what it hit.
//!
//! Messages are postcard: a byte for the variant and then its fields, with whole numbers as varints.
//!
//! ```text
//! to the server   0 Inputs    has  first  count  (throttle  turn  trigger)…     every tick, newest wins
//!
//! to the client   0 Snapshot  tick  next_input  slow_down  you  form  body…     every tick, newest wins
//!                 1 Enter     field  you  count  (tank  name)…                  once, reliable
//!                 2 Joined    tank  name                                        reliable
//!                 3 Left      tank                                              reliable
//!                 4 Hit       shooter  target  shot  lives                      to those two, reliable
//!                 5 Gauges    what the server costs                             three times a second, unreliable
//! ```

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::field::{Field, SIDES};
use super::meter::Gauges;
use super::rules::{Levers, Tank, TankId};
use crate::cli::name::Name;
use crate::netcode::{InputNumber, Tick};
use crate::run::message::{from_postcard, to_postcard};
use crate::run::{BadMessage, Message};
use crate::transport::Delivery;

/// The most tanks in one room.
pub const MAX_TANKS: u16 = 1000;
/// More than the most inputs that can be unacknowledged, each at its longest.
const MAX_INPUTS_BYTES: usize = 1024;

/// The only thing that a client ever says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToServer {
    Inputs {
        /// The newest snapshot that has arrived, which the server may now use as a baseline.
        has: Tick,
        /// Every input that is unacknowledged, from number `first` on. So a lost message needs no resending.
        first: InputNumber,
        inputs: Vec<Input>,
    },
}

/// One tick's worth of keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub levers: Levers,
    pub trigger: Trigger,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Trigger {
    #[default]
    Idle,
    /// Judge the shot against where the tanks are when it arrives.
    Fire,
    /// Judge it against the moment that was on the screen, in milliseconds on the server's clock.
    FireAsSeen(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToClient {
    /// The body is the rest of the message. Many players share one, and `snapshot.rs` reads it.
    Snapshot(Header, #[serde(skip)] Arc<[u8]>),
    Enter {
        field: Field,
        you: TankId,
        names: BTreeMap<TankId, Name>,
    },
    Joined(TankId, Name),
    Left(TankId),
    Hit(Hit),
    Gauges(Gauges),
}

/// The part of a snapshot that is for one player alone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub tick: Tick,
    /// Every input before this one has been applied.
    pub next_input: InputNumber,
    /// Your inputs are coming faster than ticks.
    pub slow_down: bool,
    /// Not rounded: a replay that starts a little off ends a little off, and that would be a correction every tick.
    pub you: Tank,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Full,
    Quantised,
    /// Against the snapshot of this many ticks before.
    Delta(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub shooter: TankId,
    pub target: TankId,
    /// The shooter's input that fired the bullet.
    pub shot: InputNumber,
    /// What the target has left.
    pub lives: u8,
}

impl Message for ToServer {
    fn encode(&self, bytes: &mut Vec<u8>) {
        to_postcard(self, bytes);
    }

    fn decode(bytes: &[u8]) -> Result<Self, BadMessage> {
        if bytes.len() > MAX_INPUTS_BYTES {
            return Err(BadMessage::new(format!("it is over {MAX_INPUTS_BYTES} bytes")));
        }
        from_postcard(bytes)
    }

    fn delivery(&self) -> Delivery {
        Delivery::Newest
    }
}

impl Message for ToClient {
    fn encode(&self, bytes: &mut Vec<u8>) {
        to_postcard(self, bytes);
        if let Self::Snapshot(_, body) = self {
            bytes.extend_from_slice(body);
        }
    }

    fn decode(bytes: &[u8]) -> Result<Self, BadMessage> {
        let message = match postcard::take_from_bytes(bytes).map_err(BadMessage::new)? {
            (Self::Snapshot(header, _), body) => Self::Snapshot(header, body.into()),
            (message, []) => message,
            _ => return Err(BadMessage::new("bytes follow the end of the message")),
        };
        message.is_within_limits().then_some(message).ok_or_else(|| BadMessage::new("a number in it is out of range"))
    }

    fn delivery(&self) -> Delivery {
        match self {
            Self::Snapshot(..) => Delivery::Newest,
            Self::Gauges(_) => Delivery::Unreliable,
            _ => Delivery::Reliable,
        }
    }
}

impl ToClient {
    /// A float can be infinite or not a number at all, and one of those spoils every sum that it enters.
    fn is_within_limits(&self) -> bool {
        match self {
            Self::Snapshot(Header { you: Tank { pose, .. }, .. }, _) => {
                [pose.at.x, pose.at.y, pose.angle].iter().all(|value| (0.0..=f32::from(*SIDES.end())).contains(value))
            }
            Self::Enter { field, names, .. } => field.is_within_limits() && names.keys().all(|tank| tank.0 < MAX_TANKS),
            Self::Joined(tank, _) => tank.0 < MAX_TANKS,
            Self::Left(_) | Self::Hit(_) | Self::Gauges(_) => true,
        }
    }
}
