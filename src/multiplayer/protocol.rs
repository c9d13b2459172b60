//! What a game's two ends say, and how it becomes bytes: postcard where size matters, and JSON where any language
//! should be able to join in.

use postcard::{DecodeError, DeserializerError};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::name::Name;
use super::text::printable;
use crate::transport::{Delivery, MAX_MESSAGE};

/// The most of a decoder's complaint that is kept. It may quote the peer, who chooses how long that is.
const MAX_COMPLAINT: usize = 200;

/// A game, as far as the network is concerned. Implement it for an empty struct.
pub trait Protocol: 'static {
    /// A server turns away a client whose hello has another name or version.
    const NAME: &str;
    /// Raise it when a message changes.
    const VERSION: u32 = 1;

    /// What a client sends. It is an enum as a rule.
    type ToServer: Message;
    /// What a server sends.
    type ToClient: Message;

    /// A server turns away a guest whose name fails this, with the reason. By default that is one which shows nothing.
    fn check_name(name: &Name) -> Result<(), String> {
        name.check_is_visible()
    }
}

/// How a [`Message`] is written.
pub enum Format {
    /// Readable from any language.
    Json,
    /// A few bytes, with no field names.
    Postcard,
}

/// Anything that serde can write, of up to 1 MiB. `impl Message for Yours {}` makes it reliable, in postcard.
pub trait Message: Serialize + DeserializeOwned + Send {
    /// What `encode` and `decode` use.
    const FORMAT: Format = Format::Postcard;
    /// What every message of this type needs. Use [`Delivery::Newest`] for one that the next replaces.
    const DELIVERY: Delivery = Delivery::Reliable;
    /// A longer one is refused unread. Set it low for what clients send, as a list can be far larger once decoded.
    const MAX_BYTES: usize = MAX_MESSAGE;

    /// Appends at least one byte to `bytes`.
    fn encode(&self, bytes: &mut Vec<u8>) {
        match Self::FORMAT {
            Format::Json => serde_json::to_writer(bytes, self).expect("a message is plain data"),
            Format::Postcard => to_postcard(self, bytes),
        }
    }

    /// The bytes are the peer's word. A peer whose message does not decode is sent away, with the reason.
    fn decode(bytes: &[u8]) -> Result<Self, BadMessage> {
        if bytes.len() > Self::MAX_BYTES {
            return Err(BadMessage::over(Self::MAX_BYTES));
        }
        match Self::FORMAT {
            Format::Json => serde_json::from_slice(bytes).map_err(BadMessage::new),
            Format::Postcard => from_postcard(bytes),
        }
    }

    /// A few words for an [`super::Observer`], such as `snapshot tick=120`. The first names its kind.
    fn describe(&self) -> Option<String> {
        None
    }

    /// What this one message needs, for an enum whose variants differ.
    fn delivery(&self) -> Delivery {
        Self::DELIVERY
    }
}

/// Why some bytes are not a message.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct BadMessage(String);

impl BadMessage {
    /// For a `decode` of your own.
    pub fn new(cause: impl ToString) -> Self {
        let start: String = cause.to_string().chars().take(MAX_COMPLAINT).collect();
        Self(printable(&start))
    }

    pub(super) fn over(max_bytes: usize) -> Self {
        Self(format!("it is over {max_bytes} bytes"))
    }
}

/// Appends `message` in postcard, for an `encode` of your own. One with nothing in it becomes a zero byte.
pub fn to_postcard(message: &impl Serialize, bytes: &mut Vec<u8>) {
    let start = bytes.len();
    postcard::to_extend(message, bytes).expect("a message is plain data");
    if bytes.len() == start {
        bytes.push(0);
    }
}

/// Reads what [`to_postcard`] wrote, and refuses anything after it.
pub fn from_postcard<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, BadMessage> {
    match take_postcard(bytes)? {
        (message, rest) if rest.is_empty() || bytes == [0] => Ok(message),
        (_, rest) => Err(BadMessage::new(format!("{} bytes follow the end of the message", rest.len()))),
    }
}

/// Reads one value in postcard from the front of `bytes`, and returns it with the rest.
pub fn take_postcard<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), BadMessage> {
    // The crate's errors show only their names, such as `Pop`, and these words reach a player.
    postcard::take_from_bytes(bytes).map_err(|error| match error {
        DeserializerError::Decode(DecodeError::Pop(_)) => BadMessage::new("it ends too soon"),
        DeserializerError::Decode(field) => BadMessage::new(format!("one of its fields is malformed: {field}")),
        DeserializerError::Custom(custom) => BadMessage::new(custom.message().unwrap_or_default()),
        other => BadMessage::new(other),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint<T: DeserializeOwned>(bytes: &[u8]) -> String {
        from_postcard::<T>(bytes).err().expect("these bytes are bad").to_string()
    }

    #[test]
    fn bad_postcard_is_refused_in_words_that_name_the_cause() {
        assert_eq!(complaint::<String>(&[5, b'a']), "it ends too soon");
        assert_eq!(complaint::<bool>(&[2]), "one of its fields is malformed: BadBool");
        assert!(complaint::<Result<u8, u8>>(&[7, 0]).starts_with("invalid value: integer `7`"));
        assert_eq!(complaint::<u8>(&[1, 2, 3]), "2 bytes follow the end of the message");
    }
}
