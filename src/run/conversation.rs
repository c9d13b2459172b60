//! One connection's messages, numbered and logged so that `socketlab logs` can pair each send with its arrival.

use log::Level;

use super::hello::Control;
use super::{Game, Message, Network};
use crate::cli::text::Quoted;
use crate::transport::{Delivery, PeerId, SendError, TransportKind};

pub struct Conversation {
    pub peer: PeerId,
    /// The client's port, which names the connection in the logs of both ends.
    pub conn: u16,
    /// The log's word for this end.
    pub who: &'static str,
    sent: u64,
    received: u64,
}

/// The level at which the game's own messages are logged.
pub fn level_of<G: Game>() -> Level {
    if G::REAL_TIME { Level::Debug } else { Level::Info }
}

impl Conversation {
    pub fn new(peer: PeerId, conn: u16, who: &'static str) -> Self {
        Self { peer, conn, who, sent: 0, received: 0 }
    }

    pub fn send(&mut self, network: &mut Network, delivery: Delivery, bytes: &[u8], level: Level) {
        match network.of(self.peer.transport()).send(self.peer, delivery, bytes) {
            Ok(()) => {
                let number = self.is_counted(delivery).then(|| next(&mut self.sent));
                self.log("send", number, bytes, level);
            }
            // A `Disconnected` event is on its way, and tells the story.
            Err(SendError::NotConnected | SendError::QueueFull) => {}
            Err(error) => log::error!(target: self.who, conn = self.conn, error:%; "unsendable"),
        }
    }

    pub fn send_control(&mut self, network: &mut Network, control: &Control) {
        let mut bytes = Vec::new();
        control.encode(&mut bytes);
        match control.delivery() {
            Delivery::Reliable => self.send(network, Delivery::Reliable, &bytes, Level::Info),
            // Pings are neither numbered nor logged: they would drown the story.
            delivery => drop(network.of(self.peer.transport()).send(self.peer, delivery, &bytes)),
        }
    }

    pub fn received(&mut self, delivery: Delivery, bytes: &[u8], level: Level) {
        let number = self.is_counted(delivery).then(|| next(&mut self.received));
        self.log("receive", number, bytes, level);
    }

    /// Both ends reach the same count only for messages that cannot be lost.
    fn is_counted(&self, delivery: Delivery) -> bool {
        delivery == Delivery::Reliable || self.peer.transport() == TransportKind::Tcp
    }

    fn log(&self, what: &str, number: Option<u64>, bytes: &[u8], level: Level) {
        let (who, conn, len, data) = (self.who, self.conn, bytes.len(), Quoted::preview(bytes));
        match number {
            Some(n) => log::log!(target: who, level, conn, n, len, data:%; "{what}"),
            None => log::log!(target: who, level, conn, len, data:%; "{what}"),
        }
    }
}

fn next(count: &mut u64) -> u64 {
    *count += 1;
    *count
}
