//! How every game begins. [`super::Server`] and [`super::Client`] say all this for you, in JSON whatever the game.
//!
//! ```text
//! client: {"chapter":"ch03","version":1,"name":"Ann","bot":false}
//! server: {"type":"welcome","player":1,"ping":true}     or     {"type":"goodbye","reason":"…"}
//! ```
//!
//! A goodbye may also come later, and the server then closes. If the welcome has `"ping":true`, the client may send
//! `{"type":"ping","number":7}` and gets a `pong` with the same number, which is how a screen knows its round trip.

use serde::{Deserialize, Serialize};

use super::name::Name;
use super::player::PlayerId;
use super::protocol::{Format, Message, Protocol};
use crate::transport::Delivery;

const MAX_HELLO_BYTES: usize = 1024;

/// A client's first message. `chapter` is [`Protocol::NAME`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub chapter: String,
    pub version: u32,
    pub name: Name,
    #[serde(default)]
    pub bot: bool,
    /// Any other fields, which only an [`super::Observer`] sees.
    #[serde(flatten)]
    pub extra: serde_json::Map<String, serde_json::Value>,
}

impl Hello {
    pub fn new<P: Protocol>(name: Name) -> Self {
        Self { chapter: P::NAME.to_owned(), version: P::VERSION, name, bot: false, extra: serde_json::Map::new() }
    }

    /// Reads a client's first message, or says why it cannot come in.
    pub fn check<P: Protocol>(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MAX_HELLO_BYTES {
            return Err(format!("the first message must be a hello, of {MAX_HELLO_BYTES} bytes at most"));
        }
        let hello = Self::decode(bytes).map_err(|cause| format!("the first message must be a hello: {cause}"))?;
        if hello.chapter != P::NAME {
            return Err(format!("this is a {} server, and the client is {:?}", P::NAME, hello.chapter));
        }
        if hello.version != P::VERSION {
            return Err(format!("this server speaks version {}, and the client {}", P::VERSION, hello.version));
        }
        P::check_name(&hello.name)?;
        Ok(hello)
    }
}

impl Message for Hello {
    const FORMAT: Format = Format::Json;
}

/// Everything after the hello that is not the game's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Control {
    Welcome {
        player: PlayerId,
        #[serde(default)]
        ping: bool,
    },
    Goodbye {
        reason: String,
    },
    Ping {
        number: u32,
    },
    Pong {
        number: u32,
    },
}

impl Message for Control {
    const FORMAT: Format = Format::Json;

    fn delivery(&self) -> Delivery {
        match self {
            Self::Welcome { .. } | Self::Goodbye { .. } => Delivery::Reliable,
            Self::Ping { .. } | Self::Pong { .. } => Delivery::Unreliable,
        }
    }
}
