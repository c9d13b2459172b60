//! The bot does the chapter's experiment: it turns the switches on one at a time, and then starts again.

use std::time::{Duration, Instant};

use super::client::ReliableClient;
use super::protocol::Reliable;
use crate::app::Bot;
use crate::multiplayer::Client;
use crate::transport::udp::Switches;

const STAGE_LASTS: Duration = Duration::from_secs(5);
const STAGES: [Switches; 5] = [
    Switches { resend: false, order: false, repeat: false, parity: false },
    Switches { resend: true, order: false, repeat: false, parity: false },
    Switches { resend: true, order: true, repeat: false, parity: false },
    Switches { resend: true, order: true, repeat: true, parity: false },
    Switches { resend: true, order: true, repeat: false, parity: true },
];

pub struct ReliableBot {
    stages_begun: usize,
    next_stage: Option<Instant>,
}

impl Bot<ReliableClient> for ReliableBot {
    fn new(_: u64) -> Self {
        Self { stages_begun: 0, next_stage: None }
    }

    fn play(&mut self, client: &mut ReliableClient, net: &mut Client<Reliable>) -> Option<Instant> {
        if self.next_stage.is_none_or(|at| at <= net.now()) {
            client.set_switches(STAGES[self.stages_begun % STAGES.len()]);
            self.stages_begun += 1;
            self.next_stage = Some(net.now() + STAGE_LASTS);
        }
        self.next_stage
    }
}
