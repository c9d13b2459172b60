//! Tells a game's messages from the pings and goodbyes that share its connection, whatever bytes the game chooses.
//!
//! ```text
//! {"type":"ping","number":7}        control: in a binary game by its first byte, and in a JSON game by its `type`
//! {{"type":"ping","number":7}       the game's own, which would have looked like control and so has one `{` more
//! anything else                     the game's own
//! ```
//!
//! No JSON starts with two braces, so no control message is ever taken for the game's either.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::hello::Control;
use super::protocol::{BadMessage, Format, Message};

const BRACE: u8 = b'{';
const CONTROL_TYPES: [&[u8]; 4] = [b"\"ping\"", b"\"pong\"", b"\"welcome\"", b"\"goodbye\""];
/// A control message may be this long even in a game whose own are shorter.
const CONTROL_ROOM: usize = 4096;

pub enum Contents<M> {
    Control(Control),
    Game(M),
}

/// Replaces `bytes` with the message as it goes on the wire.
pub fn wrap<M: Message>(message: &M, bytes: &mut Vec<u8>) {
    bytes.clear();
    message.encode(bytes);
    if unescaped(bytes).is_some() || as_control::<M>(bytes).is_some() {
        bytes.insert(0, BRACE);
    }
}

/// Reads what a peer sent after the hello. What is too long is refused unread.
pub fn open<M: Message>(bytes: &[u8]) -> Result<Contents<M>, BadMessage> {
    if let Some(own) = unescaped(bytes) {
        return decode(own);
    }
    if bytes.len() > M::MAX_BYTES.max(CONTROL_ROOM) {
        return Err(BadMessage::over(M::MAX_BYTES));
    }
    match as_control::<M>(bytes) {
        Some(control) => control.map(Contents::Control),
        None => decode(bytes),
    }
}

/// A `decode` of the game's own may not look at the length.
fn decode<M: Message>(bytes: &[u8]) -> Result<Contents<M>, BadMessage> {
    if bytes.len() > M::MAX_BYTES {
        return Err(BadMessage::over(M::MAX_BYTES));
    }
    M::decode(bytes).map(Contents::Game)
}

fn unescaped(bytes: &[u8]) -> Option<&[u8]> {
    let rest = bytes.strip_prefix(&[BRACE])?;
    rest.trim_ascii_start().starts_with(&[BRACE]).then_some(rest)
}

/// `None` for bytes that are the game's.
fn as_control<M: Message>(bytes: &[u8]) -> Option<Result<Control, BadMessage>> {
    match M::FORMAT {
        Format::Postcard if bytes.starts_with(&[BRACE]) => Some(Control::decode(bytes)),
        Format::Json if names_a_control_type(bytes) => Control::decode(bytes).ok().map(Ok),
        _ => None,
    }
}

/// A search, so that an ordinary message is parsed only once. It cannot match within a string, where quotes are escaped.
fn names_a_control_type(json: &[u8]) -> bool {
    const KEY: &[u8] = b"\"type\"";
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(KEY));
    let is_object = json.trim_ascii_start().starts_with(&[BRACE]);
    let mut values = FINDER.find_iter(json).filter_map(|at| {
        let after_key = json[at + KEY.len()..].trim_ascii_start();
        after_key.strip_prefix(b":").map(<[u8]>::trim_ascii_start)
    });
    is_object && values.any(|value| CONTROL_TYPES.iter().any(|name| value.starts_with(name)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde::{Deserialize, Serialize};

    use super::*;

    /// Bytes that go as they are, in a game that calls them JSON or does not.
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Raw<const IS_JSON: bool, const LIMIT: usize = 200>(Vec<u8>);

    impl<const IS_JSON: bool, const LIMIT: usize> Message for Raw<IS_JSON, LIMIT> {
        const FORMAT: Format = if IS_JSON { Format::Json } else { Format::Postcard };
        const MAX_BYTES: usize = LIMIT;

        fn encode(&self, bytes: &mut Vec<u8>) {
            bytes.extend(&self.0);
        }

        fn decode(bytes: &[u8]) -> Result<Self, BadMessage> {
            Ok(Self(bytes.to_vec()))
        }
    }

    fn comes_back<M: Message + PartialEq>(message: M) -> bool {
        let mut bytes = Vec::new();
        wrap(&message, &mut bytes);
        matches!(open::<M>(&bytes), Ok(Contents::Game(opened)) if opened == message)
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_bytes_of_a_game_are_taken_for_control(
            text in r#"[ {]{0,3}("number":1,)?"type" ?: ?"(ping|pong|goodbye|say)"(,"reason":"x")?\}?"#,
        ) {
            prop_assert!(comes_back(Raw::<true>(text.clone().into())));
            prop_assert!(comes_back(Raw::<false>(text.into())));
        }
    }

    #[test]
    fn a_json_game_takes_control_with_its_fields_in_any_order_and_any_spacing() {
        let ping = br#" { "number": 7, "extra": [], "type" : "ping" }"#;
        assert!(matches!(open::<Raw<true>>(ping), Ok(Contents::Control(Control::Ping { number: 7 }))));
    }

    #[test]
    fn json_that_only_mentions_a_ping_goes_as_it_is() {
        for text in [r#"{"type":"ping"}"#, r#"{"inner":{"type":"ping","number":1}}"#] {
            let mut bytes = Vec::new();
            wrap(&Raw::<true>(text.into()), &mut bytes);
            assert_eq!(bytes, text.as_bytes());
        }
    }

    #[test]
    fn the_limit_holds_before_any_decoder_and_leaves_room_for_a_ping() {
        type Tiny = Raw<false, 4>;
        assert!(comes_back::<Tiny>(Raw(b"{{{{".into())));
        assert!(matches!(open::<Tiny>(br#"{"type":"ping","number":7}"#), Ok(Contents::Control(_))));
        let padded_ping = format!(r#"{{"type":"ping","number":7{:CONTROL_ROOM$}}}"#, "");
        for long in ["12345", "{{{{{{", &padded_ping] {
            assert_eq!(open::<Tiny>(long.as_bytes()).err(), Some(BadMessage::over(4)));
        }
    }
}
