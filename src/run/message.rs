//! Messages as bytes: JSON where any language should be able to join in, and postcard where size matters.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cli::text::printable;
use crate::transport::Delivery;

/// The most of a decoder's complaint that is kept. It may quote the peer, who chooses how long that is.
const MAX_COMPLAINT: usize = 200;

/// A binary message must not start with `{`, which is how the messages of [`super::hello`] are told apart.
pub trait Message: Sized {
    /// Appends at least one byte to `bytes`.
    fn encode(&self, bytes: &mut Vec<u8>);

    /// The bytes are the peer's word. A peer whose message does not decode is sent away, with the reason.
    fn decode(bytes: &[u8]) -> Result<Self, BadMessage>;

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

pub fn to_json(message: &impl Serialize, bytes: &mut Vec<u8>) {
    serde_json::to_writer(bytes, message).expect("a message is plain data");
}

pub fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, BadMessage> {
    serde_json::from_slice(bytes).map_err(BadMessage::new)
}

/// Makes each of these types a reliable JSON [`Message`].
macro_rules! json_message {
    ($($name:ty),+) => {$(
        impl $crate::run::Message for $name {
            fn encode(&self, bytes: &mut Vec<u8>) {
                $crate::run::message::to_json(self, bytes);
            }

            fn decode(bytes: &[u8]) -> Result<Self, $crate::run::BadMessage> {
                $crate::run::message::from_json(bytes)
            }
        }
    )+};
}
pub(crate) use json_message;

pub fn to_postcard(message: &impl Serialize, bytes: &mut Vec<u8>) {
    postcard::to_io(message, bytes).expect("a message is plain data");
}

pub fn from_postcard<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, BadMessage> {
    match postcard::take_from_bytes(bytes).map_err(BadMessage::new)? {
        (message, []) => Ok(message),
        (_, rest) => Err(BadMessage::new(format!("{} bytes follow the end of the message", rest.len()))),
    }
}
