//! One log line as an event: what kind it is, and what is known of its data.

use std::ops::Range;

use super::line::{Line, Micros, Who, unquote};
use crate::link::Direction;
use crate::multiplayer::text::PREVIEW_BYTES;

const FRAME_HEADER: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Send,
    Receive,
    /// The link dropped a packet.
    Drop,
    Note,
}

/// How a send and its arrival are known to belong together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Its place in a TCP stream.
    Offset(u64),
    /// A message's number, which both ends log.
    Number(u64),
    /// A bare datagram or an unreliable message has only its length, and its bytes or words.
    Content,
}

#[derive(Clone, Debug)]
pub struct Event<'a> {
    pub line: Line<'a>,
    /// Which of the logs it is from.
    pub file: usize,
    pub kind: Kind,
    /// The client's port, as the client sees it.
    pub conn: Option<u16>,
    pub direction: Direction,
    pub mark: Mark,
    pub len: u64,
    /// The start of the data, quoted as in the log. If `is_worded`, it is the message in words.
    pub data: &'a str,
    pub is_worded: bool,
    /// For an arrival or a drop, the index of the send.
    pub cause: Option<usize>,
    /// For a send, the index of its arrival or of its drop.
    pub effect: Option<usize>,
    /// For a drop or a resend of something that arrives in the end, the index of the send that it carried.
    pub about: Option<usize>,
    /// For a followed connection's unreliable message: later ones arrived, and it did not.
    pub is_missing: bool,
}

impl<'a> Event<'a> {
    pub fn new(line: Line<'a>, file: usize) -> Self {
        let mut conn = None;
        let mut len = None;
        let mut mark = Mark::Content;
        let mut data = "";
        let mut dir = "";
        let mut is_worded = false;
        for (key, value) in line.pairs() {
            match (key, line.what) {
                ("conn", _) => conn = value.parse().ok(),
                ("len", _) => len = value.parse::<u32>().ok(),
                ("offset", _) => mark = value.parse().map_or(mark, Mark::Offset),
                // The `n` of a bare datagram is only that end's own count.
                ("n", "send" | "receive") => mark = value.parse().map_or(mark, Mark::Number),
                ("data", _) => data = value,
                ("says", _) => {
                    data = value;
                    is_worded = true;
                }
                ("dir", _) => dir = value,
                _ => {}
            }
        }
        let kind = match (line.who, line.what) {
            _ if conn.is_none() || len.is_none() => Kind::Note,
            (Who::Client | Who::Server, "write" | "send_to" | "send") => Kind::Send,
            (Who::Client | Who::Server, "read" | "recv_from" | "receive") => Kind::Receive,
            (Who::Link, "drop") => Kind::Drop,
            _ => Kind::Note,
        };
        let is_up = match line.who {
            Who::Link => dir == "up",
            Who::Client => kind != Kind::Receive,
            Who::Server | Who::Run => kind == Kind::Receive,
        };
        let direction = if is_up { Direction::Up } else { Direction::Down };
        Self {
            line,
            file,
            kind,
            conn,
            direction,
            mark,
            len: len.unwrap_or(0).into(),
            data,
            is_worded,
            cause: None,
            effect: None,
            about: None,
            is_missing: false,
        }
    }

    /// How long a send took to arrive.
    pub fn latency(&self, events: &[Self]) -> Option<Micros> {
        let effect = &events[self.effect?];
        if effect.kind == Kind::Receive { Some(effect.line.at - self.line.at) } else { None }
    }

    /// Its words, or the start of its data.
    pub fn label(&self) -> String {
        if self.is_worded {
            return String::from_utf8_lossy(&unquote(self.data)).into_owned();
        }
        // A log must escape the quotes inside its data. Here that would only make JSON hard to read.
        let data = match self.data.strip_suffix('"') {
            Some(unclosed) => unclosed.replace(r#"\""#, "\"") + "\"",
            None => String::new(),
        };
        if self.len > PREVIEW_BYTES as u64 { data + "…" } else { data }
    }

    /// The bytes of a TCP stream that a write, a framed message or a packet covers.
    pub fn stream_bytes(&self) -> Option<Range<u64>> {
        if let Mark::Offset(start) = self.mark {
            return Some(start..start.saturating_add(self.len));
        }
        let start: u64 = self.line.number("byte")?;
        Some(start..start.saturating_add(FRAME_HEADER + self.len))
    }

    /// A read of no bytes, which is how a TCP stream ends.
    pub fn is_end_of_stream(&self) -> bool {
        self.line.what == "read" && self.len == 0
    }
}
