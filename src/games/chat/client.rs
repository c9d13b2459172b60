//! The chat client: who is in, and what has been said. Your own words appear only when the server sends them back.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use jiff::civil::Time;
use jiff::tz::TimeZone;

use super::protocol::{Chat, MAX_MEMBERS, MAX_TEXT_CHARACTERS, Member, ToClient, ToServer, check_text};
use crate::multiplayer::text::printable;
use crate::multiplayer::{Client, ClientEvent, Name, PlayerId};

pub struct ChatClient {
    pub you: PlayerId,
    pub members: BTreeMap<PlayerId, Name>,
    /// The newest entries, oldest first.
    pub history: VecDeque<Entry>,
    /// How many entries there have ever been.
    pub entries: u64,
    /// What has happened, in words. Whoever prints them takes them.
    pub reports: Vec<String>,
    scrollback: usize,
    /// Your messages that have not come back yet.
    pub(super) unanswered: usize,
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
        Self {
            you: PlayerId::default(),
            members: BTreeMap::new(),
            history: VecDeque::new(),
            entries: 0,
            reports: Vec::new(),
            scrollback,
            unanswered: 0,
            zone,
        }
    }

    pub fn say(&mut self, text: &str, net: &mut Client<Chat>) -> Result<(), String> {
        check_text(text)?;
        self.unanswered += 1;
        net.send(&ToServer::Say { text: text.to_owned() });
        Ok(())
    }

    pub fn turn(&mut self, net: &mut Client<Chat>) {
        while let Some(event) = net.next_event() {
            match event {
                ClientEvent::Welcome(you) => self.you = you,
                ClientEvent::Message(message) => self.on_message(message, net),
                ClientEvent::Left(_) => {}
            }
        }
    }

    pub fn on_message(&mut self, message: ToClient, net: &mut Client<Chat>) {
        match message {
            ToClient::Members { members } => {
                self.members = members.into_iter().map(|member| (member.id, member.name)).collect();
                self.record(None, &format!("you joined; {} in the room", self.members.len()), net);
            }
            ToClient::Joined(_) if self.members.len() >= MAX_MEMBERS => net.fail("the server overfilled its room"),
            ToClient::Joined(Member { id, name }) => {
                self.record(None, &format!("{name} joined"), net);
                self.members.insert(id, name);
            }
            ToClient::Left(Member { id, name }) => {
                self.record(None, &format!("{name} left"), net);
                self.members.remove(&id);
            }
            ToClient::Said { id, name, text } => {
                if id == self.you {
                    self.unanswered = self.unanswered.saturating_sub(1);
                }
                self.record(Some(Member { id, name }), &text, net);
            }
            ToClient::Refused { reason } => {
                self.unanswered = self.unanswered.saturating_sub(1);
                self.record(None, &format!("refused: {reason}"), net);
            }
        }
    }

    fn record(&mut self, speaker: Option<Member>, text: &str, net: &Client<Chat>) {
        // The server may be anyone's, so its text is cut to size and cannot carry escape codes to your terminal.
        let text = printable(&text.chars().take(MAX_TEXT_CHARACTERS).collect::<String>());
        let at = self.zone.to_datetime(net.wall_clock().try_into().unwrap_or_default()).time();
        let entry = Entry { at, speaker, text };
        self.reports.push(entry.to_string());
        self.entries += 1;
        self.history.push_back(entry);
        if self.history.len() > self.scrollback {
            self.history.pop_front();
        }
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
