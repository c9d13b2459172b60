//! A chat bot: it says hello, and then remarks on something now and then.

use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::client::ChatClient;
use super::protocol::Chat;
use crate::app::Bot;
use crate::multiplayer::Client;

const GREETINGS: [&str; 4] = ["Hello, everyone!", "こんにちは、みなさん！", "안녕하세요, 여러분!", "大家好！👋"];
const REMARKS: [&str; 6] = [
    "Over TCP each message is one frame: four bytes of length, and then JSON.",
    "Your own words appear only once the server has sent them back.",
    "TCP never loses a message. It just makes the ones behind it wait. ⏳",
    "長いメッセージは、吹き出しの幅に合わせて自動的に折り返されます。全角の文字は二桁分の幅になります。",
    "If I stopped reading, my queue would fill and the server would drop me. Nobody else would notice.",
    "Type /help to see what to try here. 🔌",
];

/// In seconds, for each member of the room.
const FIRST_PAUSE: f32 = 0.1;
const LATER_PAUSE: f32 = 4.0;

pub struct ChatBot {
    random: ChaCha8Rng,
    speaks_at: Option<Instant>,
    has_greeted: bool,
}

impl Bot<ChatClient> for ChatBot {
    fn new(seed: u64) -> Self {
        Self { random: ChaCha8Rng::seed_from_u64(seed), speaks_at: None, has_greeted: false }
    }

    fn play(&mut self, client: &mut ChatClient, net: &mut Client<Chat>) -> Option<Instant> {
        // Each bot speaks less in a larger room, so the room as a whole stays readable.
        let room = client.members.len().max(1) as f32;
        let now = net.now();
        let mut pause =
            |seconds_each: f32| Duration::from_secs_f32(seconds_each * room * self.random.random_range(0.5..1.5));
        let speaks_at = *self.speaks_at.get_or_insert_with(|| now + pause(FIRST_PAUSE));
        if now >= speaks_at {
            self.speaks_at = Some(now + pause(LATER_PAUSE));
            let lines = if self.has_greeted { &REMARKS[..] } else { &GREETINGS[..] };
            self.has_greeted = true;
            let line = lines.choose(&mut self.random)?;
            client.say(line, net).ok()?;
        }
        self.speaks_at
    }
}
