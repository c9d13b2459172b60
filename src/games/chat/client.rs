//! The chat client: who is in, and what has been said. Your own words appear only when the server sends them back.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use jiff::civil::Time;
use jiff::tz::TimeZone;

use super::Chat;
use super::protocol::{MAX_TEXT_CHARACTERS, Member, ToClient, ToServer, check_text};
use super::server::MAX_MEMBERS;
use crate::cli::name::Name;
use crate::cli::text::printable;
use crate::run::{Client, ClientOutbox, PlayerId};

pub struct ChatClient {
    pub you: PlayerId,
    pub members: BTreeMap<PlayerId, Name>,
    /// The newest entries, oldest first.
    pub history: VecDeque<Entry>,
    /// How many entries there have ever been.
    pub entries: u64,
    scrollback: usize,
    /// Your messages that have not come back yet.
    unanswered: usize,
    zone: TimeZone,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub at: Time,
    /// `None` for a notice.
    pub speaker: Option<Member>,
    /// Safe to put on a terminal.
    pub text: String,
}

impl ChatClient {
    /// Keeps `scrollback` entries, with their times in `zone`.
    pub fn new(scrollback: usize, zone: TimeZone) -> Self {
        let (you, members, history) = Default::default();
        Self { you, members, history, entries: 0, scrollback, unanswered: 0, zone }
    }

    pub fn say(&mut self, text: &str, out: &mut ClientOutbox<Chat>) -> Result<(), String> {
        check_text(text)?;
        self.unanswered += 1;
        out.send(&ToServer::Say { text: text.to_owned() });
        Ok(())
    }

    fn record(&mut self, speaker: Option<Member>, text: &str, out: &mut ClientOutbox<Chat>) {
        // The server may be anyone's, so its text is cut to size and cannot carry escape codes to your terminal.
        let text = printable(&text.chars().take(MAX_TEXT_CHARACTERS).collect::<String>());
        let entry = Entry { at: self.zone.to_datetime(out.wall_clock()).time(), speaker, text };
        out.report(&entry);
        self.entries += 1;
        self.history.push_back(entry);
        if self.history.len() > self.scrollback {
            self.history.pop_front();
        }
    }
}

impl Client<Chat> for ChatClient {
    fn joined(&mut self, you: PlayerId, _: &mut ClientOutbox<Chat>) {
        self.you = you;
    }

    fn message(&mut self, message: ToClient, out: &mut ClientOutbox<Chat>) {
        match message {
            ToClient::Members { members } => {
                self.members = members.into_iter().map(|member| (member.id, member.name)).collect();
                self.record(None, &format!("you joined; {} in the room", self.members.len()), out);
            }
            ToClient::Joined(_) if self.members.len() >= MAX_MEMBERS => out.fail("the server overfilled its room"),
            ToClient::Joined(Member { id, name }) => {
                self.record(None, &format!("{name} joined"), out);
                self.members.insert(id, name);
            }
            ToClient::Left(Member { id, name }) => {
                self.record(None, &format!("{name} left"), out);
                self.members.remove(&id);
            }
            ToClient::Said { id, name, text } => {
                self.unanswered = self.unanswered.saturating_sub(usize::from(id == self.you));
                self.record(Some(Member { id, name }), &text, out);
            }
            ToClient::Refused { reason } => {
                self.unanswered = self.unanswered.saturating_sub(1);
                self.record(None, &format!("refused: {reason}"), out);
            }
        }
    }

    fn line(&mut self, line: &str, out: &mut ClientOutbox<Chat>) -> Result<(), String> {
        if line.trim().is_empty() { Ok(()) } else { self.say(line, out) }
    }

    fn is_busy(&self) -> bool {
        self.unanswered > 0
    }
}

impl Entry {
    pub fn stamp(&self) -> String {
        self.at.strftime("[%H:%M:%S]").to_string()
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.speaker {
            Some(speaker) => write!(f, "{} {}: {}", self.stamp(), speaker.name, self.text),
            None => write!(f, "{} * {}", self.stamp(), self.text),
        }
    }
}
