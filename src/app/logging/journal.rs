//! The log's lines about connections and their messages, written as the library tells of them.

use std::net::SocketAddr;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::conversation::{Conversation, Way};
use super::followed;
use crate::multiplayer::hello::Hello;
use crate::multiplayer::{Happening, Observer};
use crate::transport::PeerId;

/// The most players whose every message a server logs. The rest are summed up.
const MAX_FOLLOWED: usize = 4;

/// Which end of its connections a network is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Server,
    Client,
    /// The crowd of other bots.
    Bots,
}

impl End {
    /// The log's word for it.
    fn who(self) -> &'static str {
        match self {
            Self::Server => "server",
            Self::Client => "client",
            Self::Bots => "bot",
        }
    }
}

/// How fast a game's messages come, which decides how many are logged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Each message is worth a line.
    Turns,
    /// Only those of [followed](super::followed) connections are, and summaries stand for the rest.
    RealTime,
}

pub struct Journal {
    end: End,
    pace: Pace,
    is_secure: bool,
    conversations: FxHashMap<PeerId, Conversation>,
    followed: Vec<PeerId>,
}

impl Journal {
    pub fn new(end: End, pace: Pace, is_secure: bool) -> Self {
        Self { end, pace, is_secure, conversations: FxHashMap::default(), followed: Vec::new() }
    }

    fn on_connected(&mut self, peer: PeerId, conn: u16, remote: SocketAddr) {
        let who = self.end.who();
        let transport = peer.transport();
        match self.end {
            End::Server => log::info!(target: who, conn, transport:%; "accept"),
            End::Client | End::Bots => log::info!(target: who, conn, to:% = remote, transport:%; "connect"),
        }
        let logs_all = self.pace == Pace::Turns;
        self.conversations.insert(peer, Conversation::new(peer, conn, remote, who, logs_all));
    }

    fn on_hello(&mut self, peer: PeerId, hello: &Hello) {
        let may_follow = match self.end {
            End::Server => self.pace == Pace::RealTime && self.followed.len() < MAX_FOLLOWED,
            End::Client | End::Bots => true,
        };
        if may_follow
            && followed::is_asked_in(hello)
            && let Some(conversation) = self.conversations.get_mut(&peer)
        {
            conversation.follow(&hello.name);
            self.followed.push(peer);
        }
    }
}

impl Observer for Journal {
    fn see(&mut self, happening: Happening<'_>, now: Instant) {
        let who = self.end.who();
        match happening {
            Happening::Connected { peer, client_port, remote } => self.on_connected(peer, client_port, remote),
            Happening::Unreached(reason) => log::info!(target: who, reason:%; "unreached"),
            Happening::Hello(peer, hello) => self.on_hello(peer, hello),
            Happening::Admitted(peer, player, name) => {
                let Some(Conversation { conn, remote, .. }) = self.conversations.get(&peer) else { return };
                log::info!(target: who, conn, player = player.0, name:%, from:% = remote; "admitted");
            }
            Happening::Sent(peer, message, stats_of) => {
                let Some(conversation) = self.conversations.get_mut(&peer) else { return };
                // A secure stream has its records' bytes too, so there a message's place in it is not known.
                let byte = if self.is_secure { None } else { conversation.place_in_stream(message, stats_of) };
                conversation.log(Way::Send, message, byte);
            }
            Happening::Received(peer, message) => {
                let Some(conversation) = self.conversations.get_mut(&peer) else { return };
                if self.end != End::Server {
                    conversation.look_for_stall(message, now);
                }
                conversation.log(Way::Receive, message, None);
            }
            Happening::Dismissed(peer, reason) => {
                let Some(Conversation { conn, .. }) = self.conversations.get(&peer) else { return };
                log::info!(target: who, conn, reason; "dismissed");
            }
            Happening::Closed(peer, reason) => {
                let Some(Conversation { conn, .. }) = self.conversations.remove(&peer) else { return };
                self.followed.retain(|&followed| followed != peer);
                let what = if self.end == End::Server { "left" } else { "close" };
                log::info!(target: who, conn, reason:%; "{what}");
            }
            Happening::Flushed(stats_of) => {
                for peer in &self.followed {
                    if let Some(conversation) = self.conversations.get_mut(peer) {
                        conversation.look_for_resends(stats_of);
                    }
                }
            }
        }
    }
}
