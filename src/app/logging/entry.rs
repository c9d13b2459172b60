//! One event of the log, in its parts. It prints as its line does from `who` on.

use std::fmt;

use log::Record;
use log::kv::{self, Key, Value, VisitSource};

use crate::multiplayer::text::{Quoted, printable};

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub who: String,
    pub what: String,
    pairs: Vec<Pair>,
}

#[derive(Clone, Debug, PartialEq)]
struct Pair {
    key: String,
    value: String,
}

impl Entry {
    pub(super) fn of(record: &Record) -> Self {
        let mut entry =
            Self { who: record.target().to_owned(), what: printable(&record.args().to_string()), pairs: Vec::new() };
        record.key_values().visit(&mut entry).expect("taking a pair cannot fail");
        entry
    }

    pub fn is(&self, who: &str, what: &str) -> bool {
        self.who == who && self.what == what
    }

    /// It may be anyone's text, so make it `printable` for a screen.
    pub fn value(&self, key: &str) -> Option<&str> {
        self.pairs.iter().find(|pair| pair.key == key).map(|pair| pair.value.as_str())
    }

    /// The start of its message's bytes, with quotes as they were and all else that is no text spelled out.
    pub fn data(&self) -> Option<String> {
        let inside = self.value("data")?.strip_prefix('"')?.strip_suffix('"')?;
        Some(inside.replace("\\\"", "\""))
    }

    /// For a narrow column: without `who` and the keys in `left_out`, and with its data or words last and less escaped.
    pub fn brief(&self, left_out: &[&str]) -> String {
        let mut words = vec![self.what.clone()];
        for pair in self.pairs.iter().filter(|pair| !left_out.contains(&pair.key.as_str())) {
            match pair.key.as_str() {
                "data" | "says" => {}
                "arg" => words.push(pair.shown_value()),
                "result" => words.push(format!("→ {}", pair.shown_value())),
                _ => words.push(pair.to_string()),
            }
        }
        // A dropped packet's first bytes tell a person nothing, unless they are text.
        let is_worth_showing = |data: &String| !(self.is("link", "drop") && data.contains("\\x"));
        if let Some(data) = self.data().filter(is_worth_showing) {
            words.push(format!("\"{data}\""));
        }
        if let Some(says) = self.value("says") {
            words.push(printable(says));
        }
        words.join(" ")
    }
}

impl Pair {
    fn shown_value(&self) -> String {
        let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"\"\\=".contains(&byte);
        let is_word = !self.value.is_empty() && self.value.bytes().all(is_plain);
        // `data` comes quoted.
        if is_word || self.key == "data" { self.value.clone() } else { Quoted(self.value.as_bytes()).to_string() }
    }
}

impl<'kvs> VisitSource<'kvs> for Entry {
    fn visit_pair(&mut self, key: Key<'kvs>, value: Value<'kvs>) -> Result<(), kv::Error> {
        self.pairs.push(Pair { key: key.to_string(), value: value.to_string() });
        Ok(())
    }
}

impl fmt::Display for Pair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.shown_value())
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.who, self.what)?;
        for pair in &self.pairs {
            write!(f, " {pair}")?;
        }
        Ok(())
    }
}
