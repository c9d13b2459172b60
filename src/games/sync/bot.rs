//! A bot that strolls from place to place, and sometimes jumps.

use std::ops::Range;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::lines::Visitor;
use super::protocol::PositionSync;
use super::walker::{FIELD_DEPTH, FIELD_WIDTH, Point};
use crate::app::Bot;
use crate::multiplayer::Client;

const JUMP_CHANCE: f64 = 0.2;
const STROLL_MS: Range<u64> = 1200..2800;

pub struct Stroller {
    random: ChaCha8Rng,
    decides_at: Option<Instant>,
}

impl Bot<Visitor> for Stroller {
    fn new(seed: u64) -> Self {
        Self { random: ChaCha8Rng::seed_from_u64(seed), decides_at: None }
    }

    fn play(&mut self, client: &mut Visitor, net: &mut Client<PositionSync>) -> Option<Instant> {
        if self.decides_at.is_none_or(|at| at <= net.now()) {
            let walker = client.sync.avatar.as_mut()?.walker_at(net.now());
            let x = self.random.random_range(0.0..=FIELD_WIDTH);
            let y = self.random.random_range(0.0..=FIELD_DEPTH);
            walker.destination = Point::on_ground(x, y);
            if self.random.random_bool(JUMP_CHANCE) {
                walker.jump();
            }
            let stroll = Duration::from_millis(self.random.random_range(STROLL_MS));
            self.decides_at = Some(net.now() + stroll);
        }
        self.decides_at
    }
}
