//! The client as the shell drives it, with the lines of plain mode.

use std::time::Instant;

use super::client::ReliableClient;
use super::protocol::Reliable;
use super::results::named;
use crate::app::GameClient;
use crate::multiplayer::Client;

impl GameClient for ReliableClient {
    type Protocol = Reliable;

    fn turn(&mut self, net: &mut Client<Reliable>, now: Instant) -> Option<Instant> {
        self.turn(net, now)
    }

    fn reports(&mut self) -> &mut Vec<String> {
        &mut self.reports
    }

    /// `resend on`, `order off` and so on.
    fn line(&mut self, line: &str, _: &mut Client<Reliable>) -> Result<(), String> {
        const USAGE: &str = "type resend, order, repeat or parity, and then on or off";
        let words: Vec<&str> = line.split_whitespace().collect();
        let (wanted, turns_on) = match words[..] {
            [] => return Ok(()),
            [name, "on"] => (name, true),
            [name, "off"] => (name, false),
            _ => return Err(USAGE.to_owned()),
        };
        let mut switches = self.switches();
        let (_, is_on) = named(&mut switches).into_iter().find(|(name, _)| *name == wanted).ok_or(USAGE)?;
        *is_on = turns_on;
        self.set_switches(switches);
        Ok(())
    }
}
