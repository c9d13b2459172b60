//! A player in this process: a game's client, its connection, and perhaps a bot at the keys.

use std::time::{Duration, Instant};

use crate::multiplayer::{Client, Protocol, earliest};

/// How long a game's own login may go without a word from the server.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(60);

/// What the shell needs of a game's client. Each game has this in its `lines.rs`.
pub trait GameClient: Sized + Send + 'static {
    type Protocol: Protocol;

    /// Takes the events, does what is due, and returns when something next will be.
    fn turn(&mut self, net: &mut Client<Self::Protocol>, now: Instant) -> Option<Instant>;

    /// A line from stdin or a text field. An error is shown to the user.
    fn line(&mut self, line: &str, net: &mut Client<Self::Protocol>) -> Result<(), String>;

    /// What has happened, for plain mode to take and print.
    fn reports(&mut self) -> &mut Vec<String>;

    /// A game with more to do after the welcome says `false` until that is done.
    fn is_admitted(&self) -> bool {
        true
    }

    /// At the end of stdin you stay a moment longer while this holds, say for an answer that is on its way.
    fn is_busy(&self) -> bool {
        false
    }

    /// Called each second for your own client, in a real-time game.
    fn log_summary(&self) {}
}

/// Plays by calling the same methods of the client that a screen calls.
pub trait Bot<G: GameClient>: Send + 'static {
    fn new(seed: u64) -> Self
    where
        Self: Sized;

    /// Called in each turn. Returns when to be called even if nothing happens.
    fn play(&mut self, client: &mut G, net: &mut Client<G::Protocol>) -> Option<Instant>;
}

pub struct LocalPlayer<G: GameClient> {
    pub client: G,
    pub net: Client<G::Protocol>,
    bot: Option<Box<dyn Bot<G>>>,
    pub was_admitted: bool,
    /// Kept only during a login.
    last_heard: Option<Heard>,
}

/// How many messages have come, and since when that has been so.
#[derive(Clone, Copy)]
struct Heard {
    messages: u64,
    since: Instant,
}

impl<G: GameClient> LocalPlayer<G> {
    pub fn new(client: G, mut net: Client<G::Protocol>, bot: Option<Box<dyn Bot<G>>>) -> Self {
        net.hello_mut().bot = bot.is_some();
        Self { client, net, bot, was_admitted: false, last_heard: None }
    }

    pub fn is_playing(&self) -> bool {
        self.was_admitted && self.net.is_connected()
    }

    pub fn turn(&mut self, now: Instant) -> Option<Instant> {
        let due = self.client.turn(&mut self.net, now);
        if !self.net.is_connected() {
            return None;
        }
        self.was_admitted |= self.client.is_admitted();
        if !self.was_admitted {
            let give_up = self.await_login(now);
            return earliest([due, Some(give_up)]);
        }
        let Some(bot) = &mut self.bot else { return due };
        let bot_due = bot.play(&mut self.client, &mut self.net);
        // The client then acts on what the bot has pressed.
        let client_due = self.client.turn(&mut self.net, now);
        earliest([bot_due, client_due])
    }

    fn await_login(&mut self, now: Instant) -> Instant {
        let messages = self.net.messages_received();
        let heard = match self.last_heard {
            Some(heard) if heard.messages == messages => heard,
            _ => Heard { messages, since: now },
        };
        self.last_heard = Some(heard);
        let give_up = heard.since + LOGIN_TIMEOUT;
        if now >= give_up {
            self.net.fail("the server said welcome, and then never let us in");
        }
        give_up
    }
}

impl<G: GameClient> AsMut<Client<G::Protocol>> for LocalPlayer<G> {
    fn as_mut(&mut self) -> &mut Client<G::Protocol> {
        &mut self.net
    }
}
