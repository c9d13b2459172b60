//! One line of a log, read back.
//!
//! ```text
//! 2027-01-02T09:07:59.123456Z INFO  client write conn=40312 offset=0 len=22 data="Hello, this is client."
//! time                        level who    what  pairs
//! ```

use std::borrow::Cow;
use std::str::FromStr;

/// Microseconds since 1970, by the clock of the machine that wrote the line.
pub type Micros = i64;
pub const MICROS_A_SECOND: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Who {
    /// A person's client or a bot.
    Client,
    Server,
    Link,
    Run,
}

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub at: Micros,
    pub is_debug: bool,
    pub who: Who,
    pub what: &'a str,
    pairs: &'a str,
}

impl<'a> Line<'a> {
    /// `None` for a line that some other program wrote.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (time, rest) = text.trim().split_once(' ')?;
        let (level, rest) = rest.trim_start().split_once(' ')?;
        let (who, rest) = rest.trim_start().split_once(' ')?;
        let (what, pairs) = rest.split_once(' ').unwrap_or((rest, ""));
        let who = match who {
            "client" | "bot" => Who::Client,
            "server" => Who::Server,
            "link" => Who::Link,
            "run" => Who::Run,
            _ => return None,
        };
        Some(Self {
            at: time.parse::<jiff::Timestamp>().ok()?.as_microsecond(),
            is_debug: level == "DEBUG",
            who,
            what,
            pairs,
        })
    }

    /// Each key, and its value as it is written, quotes included.
    pub fn pairs(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let mut rest = self.pairs;
        std::iter::from_fn(move || {
            let (key, after) = rest.trim_start().split_once('=')?;
            let (value, next) = after.split_at(value_length(after));
            rest = next;
            Some((key, value))
        })
    }

    pub fn value(&self, key: &str) -> Option<&'a str> {
        self.pairs().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Option<T> {
        self.value(key)?.parse().ok()
    }
}

fn value_length(text: &str) -> usize {
    if !text.starts_with('"') {
        return text.find(' ').unwrap_or(text.len());
    }
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() && bytes[at] != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

/// The bytes that a value stands for. The same bytes can be escaped in several ways, so this is what gets compared.
pub fn unquote(value: &str) -> Cow<'_, [u8]> {
    let mut rest = value.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(value);
    if !rest.contains('\\') {
        return rest.as_bytes().into();
    }
    let mut bytes = Vec::new();
    while let Some((before, escape)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        rest = push_escape(escape, &mut bytes).unwrap_or(escape);
    }
    bytes.extend(rest.bytes());
    bytes.into()
}

/// Decodes the escape that `text` starts with, the backslash being gone, and returns what follows it.
fn push_escape<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Option<&'a str> {
    let (kind, rest) = text.split_at_checked(1)?;
    match kind {
        "n" => bytes.push(b'\n'),
        "r" => bytes.push(b'\r'),
        "t" => bytes.push(b'\t'),
        "x" => return push_hex_byte(rest, bytes),
        "u" => return push_code_point(rest, bytes),
        _ => bytes.extend(kind.bytes()),
    }
    Some(rest)
}

fn push_hex_byte<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Option<&'a str> {
    let (digits, rest) = text.split_at_checked(2)?;
    let byte = u8::from_str_radix(digits, 16).ok()?;
    bytes.push(byte);
    Some(rest)
}

fn push_code_point<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Option<&'a str> {
    let end = text.bytes().take("{10ffff}".len()).position(|byte| byte == b'}')?;
    let digits = text[..end].strip_prefix('{')?;
    let code_point = u32::from_str_radix(digits, 16).ok()?;
    let character = char::from_u32(code_point)?;
    bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    Some(&text[end + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::multiplayer::text::Quoted;

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_bytes_come_back_from_either_way_of_quoting(bytes: Vec<u8>, text: String) {
            for bytes in [&bytes[..], text.as_bytes()] {
                for quoted in [Quoted(bytes).to_string(), format!("\"{}\"", bytes.escape_ascii())] {
                    let text = format!("2027-01-02T09:07:59.123456Z INFO  bot write data={quoted} len=5");
                    let line = Line::parse(&text).unwrap();
                    assert_eq!((&*unquote(line.value("data").unwrap()), line.number("len")), (bytes, Some(5)));
                }
            }
        }

        #[test]
        fn damaged_pairs_never_decode_to_more_than_they_were(pairs in r#"[a= "\\xu{}1é]{0,24}"#) {
            let text = format!("2027-01-02T09:07:59Z WARN  link drop {pairs}");
            for (_, value) in Line::parse(&text).unwrap().pairs() {
                assert!(unquote(value).len() <= value.len());
            }
        }
    }
}
