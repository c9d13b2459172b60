//! Target practice: small, fast clays that circle you, so that any shot has one to hit.
//!
//! A tank is so wide and slow that most shots would count without lag compensation. A clay flies five times its own
//! width while a shot is on its way. Its place follows from the server's clock alone, so no snapshot needs to carry it.
//! Each end judges your real bullets against that, and the two verdicts meet here, in one process.

use std::collections::BTreeSet;
use std::f64::consts::TAU;
use std::time::{Duration, Instant};

use super::battle::Battle;
use super::client::TankClient;
use super::rules::{BULLET_SIDE, Block, Point, Pose, TICK, TankId};
use crate::netcode::{InputNumber, Tick};

const CLAYS: u32 = 3;
const CLAY_SIDE: f32 = 25.0;
const RADIUS: f32 = 150.0;
/// In a second.
const SPEED: f64 = 450.0;
/// More verdicts than can be waiting for the other end's.
const KEPT: usize = 64;

pub struct Clays {
    shooter: TankId,
    middle: Point,
    /// Shots that hit on the screen, and how many of those hit on the server too.
    pub seen: u64,
    pub counted: u64,
    on_screen: BTreeSet<InputNumber>,
    on_server: BTreeSet<InputNumber>,
    /// The server's latest tick that has been judged.
    judged: Tick,
}

impl Clays {
    pub fn around(client: &TankClient) -> Self {
        let shooter = client.you;
        let middle = client.predictor.state.pose.at;
        Self {
            shooter,
            middle,
            seen: 0,
            counted: 0,
            on_screen: BTreeSet::new(),
            on_server: BTreeSet::new(),
            judged: Tick(0),
        }
    }

    /// Where they are at a moment on the server's clock.
    fn at(&self, time: Duration) -> impl Iterator<Item = Block> {
        (0..CLAYS).map(move |clay| {
            let angle = time.as_secs_f64() * SPEED / f64::from(RADIUS) + TAU * f64::from(clay) / f64::from(CLAYS);
            Block::square(Pose { at: self.middle, angle: (angle % TAU) as f32 }.ahead(RADIUS), CLAY_SIDE)
        })
    }

    fn is_hit(&self, bullet: Point, time: Duration) -> bool {
        self.at(time).any(|clay| clay.overlaps(&Block::square(bullet, BULLET_SIDE)))
    }

    /// They are drawn in the past, as other tanks are.
    pub fn shown(&self, client: &TankClient, now: Instant) -> Vec<Block> {
        client.shown(now).map(|shown| self.at(shown.server_time).collect()).unwrap_or_default()
    }

    /// Call it just before each of the client's turns. It acts if that turn will move the bullets.
    pub fn judge_on_screen(&mut self, client: &mut TankClient, now: Instant) {
        let is_due = client.step.is_some_and(|step| step.next_deadline() <= now);
        if !is_due {
            return;
        }
        let Some(time) = client.shown(now).map(|shown| shown.server_time) else { return };
        let bullets =
            Vec::from_iter(client.shots.flying.iter().map(|shot| (shot.number, shot.flight.after(shot.ticks as f32))));
        for (shot, bullet) in bullets {
            if !self.is_hit(bullet, time) {
                continue;
            }
            let is_new = note(&mut self.on_screen, shot);
            if is_new {
                self.seen += 1;
                if self.on_server.contains(&shot) {
                    self.counted += 1;
                }
                client.shots.burst(bullet, now);
            }
        }
        if client.predictor.state.pose.at.distance(self.middle) > RADIUS {
            self.middle = client.predictor.state.pose.at;
        }
    }

    /// Call it after each of the server's turns.
    pub fn judge_on_server(&mut self, battle: &Battle, tick: Tick) {
        if self.judged == tick {
            return;
        }
        self.judged = tick;
        for (shot, bullet, rewind) in battle.shots_of(self.shooter, tick) {
            let time = (TICK * tick.0).saturating_sub(rewind);
            if !self.is_hit(bullet, time) {
                continue;
            }
            let is_new = note(&mut self.on_server, shot);
            if is_new && self.on_screen.contains(&shot) {
                self.counted += 1;
            }
        }
    }

    /// Counts from zero, and leaves out the hits that still wait for their other verdict.
    pub fn count_afresh(&mut self) {
        self.seen = 0;
        self.counted = 0;
        self.on_screen.clear();
    }
}

/// Returns whether it is new.
fn note(hits: &mut BTreeSet<InputNumber>, shot: InputNumber) -> bool {
    if hits.len() == KEPT {
        hits.pop_first();
    }
    hits.insert(shot)
}
