//! Who is at a server, and how their time there ends.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::name::Name;
use crate::transport::{DisconnectReason, PeerId, TransportKind};

/// Names a player in your game's state and in its messages. It counts up from 1, and a server never reuses one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlayerId(pub u32);

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A client that has said hello, and waits for the server to admit or refuse it.
#[derive(Debug)]
pub struct Guest {
    /// The client's own choice. Two may choose the same.
    pub name: Name,
    /// The client's own word.
    pub is_bot: bool,
    pub(super) peer: PeerId,
}

/// A guest who was admitted.
#[derive(Clone, Debug, PartialEq)]
pub struct Player {
    pub id: PlayerId,
    pub name: Name,
    pub transport: TransportKind,
}

/// Why a player is no longer at a server.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Ending {
    /// The client chose to go. [`super::Client::unconfirmed`] says whether all that it sent was delivered.
    #[error("left")]
    Left,
    #[error("cannot connect: {0}")]
    NeverConnected(DisconnectReason),
    /// Something took the connection and never answered the hello.
    #[error("the server did not answer the hello")]
    Unanswered,
    /// The server refused or dismissed the client, for this reason.
    #[error("{0}")]
    Goodbye(String),
    /// It had been connected. A refusal now means that the other program has ended, and no wrong address.
    #[error("{}", why_lost(*.0))]
    Lost(DisconnectReason),
    /// The client gave up, or the server sent nonsense.
    #[error("{0}")]
    Failed(String),
}

fn why_lost(reason: DisconnectReason) -> String {
    if reason == DisconnectReason::Refused { "the other end has gone".to_owned() } else { reason.to_string() }
}
