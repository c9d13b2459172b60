//! No network at all: each message is encoded once, and decoded by each player. No library can be faster than this.

use anyhow::Result;

use super::messages::decode;
use super::{Room, Typed};

pub struct SerdeAlone {
    players: usize,
    /// The messages end to end, and where each ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl SerdeAlone {
    pub fn new(players: usize) -> Self {
        Self { players, bytes: Vec::new(), ends: Vec::new() }
    }
}

impl<M: Typed> Room<M> for SerdeAlone {
    fn send(&mut self, message: &M) {
        message.encode(&mut self.bytes);
        self.ends.push(self.bytes.len());
    }

    fn serve(&mut self) -> Result<()> {
        Ok(())
    }

    fn play(&mut self, on_message: &mut dyn FnMut(usize, M)) -> Result<()> {
        for player in 0..self.players {
            let mut start = 0;
            for &end in &self.ends {
                on_message(player, decode(&self.bytes[start..end])?);
                start = end;
            }
        }
        self.bytes.clear();
        self.ends.clear();
        Ok(())
    }
}
