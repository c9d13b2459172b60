//! Messages as bytes: JSON where any language should be able to join in, and postcard where size matters.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cli::text::printable;
use crate::transport::Delivery;

/// The most of a decoder's complaint that is kept. It may quote the peer, who chooses how long that is.
const MAX_COMPLAINT: usize = 200;

pub enum Format {
    Json,
    /// No message may start with `{`, which is how those of [`super::hello`] are told apart. An enum of fewer than
    /// 123 variants never does.
    Postcard,
}

pub trait Message: Serialize + DeserializeOwned {
    const FORMAT: Format = Format::Postcard;

    /// Appends at least one byte to `bytes`.
    fn encode(&self, bytes: &mut Vec<u8>) {
        match Self::FORMAT {
            Format::Json => serde_json::to_writer(bytes, self).expect("a message is plain data"),
            Format::Postcard => to_postcard(self, bytes),
        }
    }

    /// The bytes are the peer's word. A peer whose message does not decode is sent away, with the reason.
    fn decode(bytes: &[u8]) -> Result<Self, BadMessage> {
        match Self::FORMAT {
            Format::Json => serde_json::from_slice(bytes).map_err(BadMessage::new),
            Format::Postcard => from_postcard(bytes),
        }
    }

    fn delivery(&self) -> Delivery {
        Delivery::Reliable
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct BadMessage(String);

impl BadMessage {
    pub fn new(cause: impl ToString) -> Self {
        Self(printable(&cause.to_string().chars().take(MAX_COMPLAINT).collect::<String>()))
    }
}

pub fn to_postcard(message: &impl Serialize, bytes: &mut Vec<u8>) {
    postcard::to_io(message, bytes).expect("a message is plain data");
}

pub fn from_postcard<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, BadMessage> {
    match postcard::take_from_bytes(bytes).map_err(BadMessage::new)? {
        (message, []) => Ok(message),
        (_, rest) => Err(BadMessage::new(format!("{} bytes follow the end of the message", rest.len()))),
    }
}
