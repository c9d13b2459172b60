//! What tanks say. A client sends only what its keys did, and never where it is or what it hit.
//!
//! Messages are postcard: a byte for the variant and then its fields, with whole numbers as varints.
//!
//! ```text
//! to the server   0 Inputs    first  count  (throttle  turn  trigger)…          every tick, newest wins
//!
//! to the client   0 Snapshot  tick  next_input  slow_down  you  world           every tick, newest wins
//!                 1 Enter     field  you  count  (tank  name)…                  once, reliable
//!                 2 Joined    tank  name                                        reliable
//!                 3 Left      tank                                              reliable
//!                 4 Hit       shooter  target  shot  lives                      to those two, reliable
//! ```

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::field::{Field, SIDES};
use super::rules::{BULLETS_EACH, Levers, Pose, Tank, TankId};
use super::world::World;
use crate::multiplayer::{BadMessage, Delivery, Message, Name, Protocol, from_postcard};
use crate::netcode::{InputNumber, Tick};

/// The most tanks in one room.
pub const MAX_TANKS: u16 = 1000;

pub struct Tanks;

impl Protocol for Tanks {
    const NAME: &str = "ch09";
    const VERSION: u32 = 2;
    type ToServer = ToServer;
    type ToClient = ToClient;
}

/// The only thing that a client ever says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToServer {
    Inputs {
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
    Snapshot(Header, World),
    Enter { field: Field, you: TankId, names: BTreeMap<TankId, Name> },
    Joined(TankId, Name),
    Left(TankId),
    Hit(Hit),
}

/// The part of a snapshot that is for one player alone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub tick: Tick,
    /// Every input before this one has been applied.
    pub next_input: InputNumber,
    /// Your inputs are coming faster than ticks.
    pub slow_down: bool,
    /// Where those inputs have left you, which is where a replay starts.
    pub you: Tank,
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
    const DELIVERY: Delivery = Delivery::Newest;
    /// More than the most inputs that can be unacknowledged, each at its longest.
    const MAX_BYTES: usize = 1024;

    fn describe(&self) -> Option<String> {
        Some(self.to_string())
    }
}

impl Message for ToClient {
    fn decode(bytes: &[u8]) -> Result<Self, BadMessage> {
        let message: Self = from_postcard(bytes)?;
        if !message.is_within_limits() {
            return Err(BadMessage::new("a number is out of range"));
        }
        Ok(message)
    }

    fn delivery(&self) -> Delivery {
        if let Self::Snapshot(..) = self { Delivery::Newest } else { Delivery::Reliable }
    }

    fn describe(&self) -> Option<String> {
        Some(self.to_string())
    }
}

impl ToClient {
    fn is_within_limits(&self) -> bool {
        match self {
            Self::Snapshot(header, world) => is_possible(header.you.pose) && is_possible_world(world),
            Self::Enter { field, names, .. } => field.is_within_limits() && names.keys().all(|tank| tank.0 < MAX_TANKS),
            Self::Joined(tank, _) => tank.0 < MAX_TANKS,
            Self::Left(_) | Self::Hit(_) => true,
        }
    }
}

fn is_possible_world(World { tanks, bullets }: &World) -> bool {
    let are_in_order = tanks.is_sorted_by(|a, b| a.id < b.id);
    let are_tanks_possible = tanks.iter().all(|state| state.id.0 < MAX_TANKS && is_possible(state.tank.pose));
    let most_bullets = usize::from(BULLETS_EACH) * tanks.len();
    let are_bullets_possible = bullets.len() <= most_bullets && bullets.iter().all(|bullet| is_possible(bullet.birth));
    are_in_order && are_tanks_possible && are_bullets_possible
}

/// A float can be infinite or not a number at all, and one of those spoils every sum that it enters.
pub fn is_possible(pose: Pose) -> bool {
    [pose.at.x, pose.at.y, pose.angle].iter().all(|value| (0.0..=f32::from(*SIDES.end())).contains(value))
}
