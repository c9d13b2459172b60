//! Chapter 3's client and bot, with lines that set Eve to work.

use std::time::Instant;

use super::eve::Attack;
use super::wiretap::SharedWiretap;
use crate::app::{Bot, GameClient};
use crate::games::chat::bot::ChatBot;
use crate::games::chat::client::ChatClient;
use crate::games::chat::protocol::Chat;
use crate::multiplayer::Client;

pub struct TappedClient {
    pub chat: ChatClient,
    /// Only your own link has one.
    pub wiretap: Option<SharedWiretap>,
}

impl GameClient for TappedClient {
    type Protocol = Chat;

    fn turn(&mut self, net: &mut Client<Chat>, _: Instant) -> Option<Instant> {
        if let Some(wiretap) = &self.wiretap {
            self.chat.reports.append(&mut wiretap.lock().unwrap().untold);
        }
        self.chat.turn(net);
        None
    }

    fn reports(&mut self) -> &mut Vec<String> {
        &mut self.chat.reports
    }

    fn line(&mut self, line: &str, net: &mut Client<Chat>) -> Result<(), String> {
        let Some(mut wiretap) = self.wiretap.as_ref().map(|wiretap| wiretap.lock().unwrap()) else { return Ok(()) };
        match line.trim().to_lowercase().as_str() {
            "/read" => wiretap.read(),
            "/alter" => wiretap.arm(Attack::Alter),
            "/replay" => wiretap.arm(Attack::Replay),
            "/goodbye" => wiretap.arm(Attack::Goodbye),
            _ => return self.chat.line(line, net),
        }
        Ok(())
    }

    fn is_busy(&self) -> bool {
        self.chat.is_busy() || self.wiretap.as_ref().is_some_and(|wiretap| wiretap.lock().unwrap().is_armed())
    }
}

pub struct TappedBot(ChatBot);

impl Bot<TappedClient> for TappedBot {
    fn new(seed: u64) -> Self {
        Self(ChatBot::new(seed))
    }

    fn play(&mut self, client: &mut TappedClient, net: &mut Client<Chat>) -> Option<Instant> {
        self.0.play(&mut client.chat, net)
    }
}
