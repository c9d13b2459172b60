//! The bot does the chapter's experiment: it turns the switches on one at a time, and then starts again.

use std::time::{Duration, Instant};

use super::Reliable;
use super::client::ReliableClient;
use crate::run::{Bot, ClientOutbox};
use crate::transport::udp::Switches;

const STAGE_LASTS: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct ReliableBot {
    stages_begun: u32,
    next_stage: Option<Instant>,
}

impl Bot<Reliable> for ReliableBot {
    fn play(&mut self, client: &mut ReliableClient, out: &mut ClientOutbox<Reliable>) -> Option<Instant> {
        if self.next_stage.is_none_or(|at| at <= out.now()) {
            let stage = self.stages_begun % 4;
            client.set_switches(Switches { resend: stage >= 1, order: stage >= 2, repeat: stage >= 3 }, out);
            self.stages_begun += 1;
            self.next_stage = Some(out.now() + STAGE_LASTS);
        }
        self.next_stage
    }
}
