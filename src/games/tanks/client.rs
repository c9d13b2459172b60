//! The tank client. It shows three times at once, and none of them is the server's present.
//!
//! ```text
//!   other tanks              the server           your tank
//! ──────┼────────────────────────┼────────────────────┼──────▶ time
//!   interpolated, in the past                     predicted, in the future
//! ```
//!
//! Lag compensation closes the gap for shots: each says which moment of the past it was aimed at.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::battle::MAX_REWIND;
use super::controls::Technique::{Interpolation, LagCompensation, Prediction, Reconciliation};
use super::controls::{Controls, Techniques};
use super::field::Field;
use super::protocol::{Header, Hit, Input, Tanks, ToClient, ToServer, Trigger};
use super::rules::{TANK_SIDE, TICK, Tank, TankId, drive};
use super::scene;
use super::shots::Shots;
use super::world::World;
use crate::multiplayer::{Client, ClientEvent, Name};
use crate::netcode::{Blend, Fade, FixedStep, Interpolator, Predictor, Tick};

/// Three ticks, so that two snapshots in a row can be lost without a freeze. On a worse link it grows.
pub const INTERPOLATION_DELAY: Duration = Duration::from_millis(100);
const FADE_HALF_LIFE: Duration = Duration::from_millis(70);
/// Your clock's pace while the server says that your inputs are piling up.
const SLOW: f64 = 0.95;
/// Two kinds of computer may round a sine differently. A smaller error than this is no correction.
const ROUNDING: f32 = 0.01;
/// Gliding across the field would look stranger than a jump, so a larger error than this is not faded.
const LONGEST_GLIDE: f32 = 2.0 * TANK_SIDE;

pub struct TankClient {
    pub techniques: Techniques,
    pub controls: Controls,
    pub field: Option<Field>,
    pub you: TankId,
    pub names: BTreeMap<TankId, Name>,
    pub shots: Shots,
    /// How often the prediction was wrong, and by how far at the last snapshot.
    pub corrections: u64,
    pub error: f32,
    pub predictor: Predictor<Tank, Input>,
    /// The newest snapshot, and those that the others are drawn between.
    pub tick: Tick,
    pub world: Arc<World>,
    pub past: Interpolator<Arc<World>>,
    pub(super) fade: Fade<3>,
    /// Your own ticks. They start with the first snapshot.
    pub step: Option<FixedStep>,
    /// What has happened, in words. Whoever prints them takes them.
    pub reports: Vec<String>,
}

impl TankClient {
    pub fn new(techniques: Techniques) -> Self {
        Self {
            techniques,
            controls: Controls::default(),
            field: None,
            you: TankId::default(),
            names: BTreeMap::new(),
            shots: Shots::default(),
            corrections: 0,
            error: 0.0,
            predictor: Predictor::default(),
            tick: Tick(0),
            world: Arc::default(),
            past: Interpolator::new(INTERPOLATION_DELAY),
            fade: Fade::new(FADE_HALF_LIFE),
            step: None,
            reports: Vec::new(),
        }
    }

    pub fn turn(&mut self, net: &mut Client<Tanks>, now: Instant) -> Option<Instant> {
        while let Some(event) = net.next_event() {
            if let ClientEvent::Message(message) = event
                && let Err(reason) = self.on_message(message, now)
            {
                net.fail(reason);
            }
        }
        let has_ticked = self.run_ticks(now);
        if has_ticked {
            let (first, inputs) = self.predictor.unacknowledged();
            net.send(&ToServer::Inputs { first, inputs: inputs.iter().copied().collect() });
        }
        self.step.map(|step| step.next_deadline())
    }

    /// Makes an input for each tick that is due, and returns whether any was.
    pub fn run_ticks(&mut self, now: Instant) -> bool {
        let mut has_ticked = false;
        while let Some(step) = &mut self.step
            && step.tick(now).is_some()
        {
            has_ticked = true;
            if self.predictor.has_room() {
                self.make_input(now);
            }
            if let Some(field) = &self.field
                && !self.shots.flying.is_empty()
            {
                let tanks = self.shown(now).map(|shown| scene::tanks(&shown)).unwrap_or_default();
                self.shots.fly(field, &tanks, self.you, now);
            }
        }
        has_ticked
    }

    /// One tick of your own: read the keys, act on them at once, and keep them for the server.
    fn make_input(&mut self, now: Instant) {
        let Some(field) = &self.field else { return };
        let (levers, fires) = self.controls.take();
        let is_alive = self.predictor.state.lives > 0;
        let trigger = if fires && is_alive { self.shot(now) } else { Trigger::Idle };
        let number = self.predictor.next_number();
        self.predictor.predict(Input { levers, trigger }, |tank, input| {
            // Without prediction your tank moves only when a snapshot says so.
            if self.techniques.has(Prediction) {
                drive(tank, input.levers, field, self.world.obstacles(self.you));
            }
        });
        if trigger != Trigger::Idle {
            self.shots.fire(number, self.predictor.state.pose);
        }
    }

    /// With lag compensation, a shot names the moment that was on your screen.
    fn shot(&self, now: Instant) -> Trigger {
        match self.shown(now) {
            Some(shown) if self.techniques.has(LagCompensation) => {
                Trigger::FireAsSeen(shown.server_time.as_millis() as u64)
            }
            _ => Trigger::Fire,
        }
    }

    /// The moment of the server's past at which the others are drawn.
    pub(super) fn shown(&self, now: Instant) -> Option<Blend<'_, Arc<World>>> {
        if self.techniques.has(Interpolation) {
            self.past.sample(now)
        } else {
            Some(scene::still(self.tick, &self.world))
        }
    }

    /// An error is the reason to give up on this server.
    pub fn on_message(&mut self, message: ToClient, now: Instant) -> Result<(), &'static str> {
        match message {
            // Over UDP a snapshot can overtake the field, whose message was lost and is being sent again.
            ToClient::Snapshot(header, _) if self.field.is_none() || header.tick <= self.tick => {}
            ToClient::Snapshot(header, world) => self.on_snapshot(header, world, now),
            ToClient::Enter { .. } if self.field.is_some() => return Err("the server sent a second field"),
            ToClient::Enter { field, you, names } => {
                self.field = Some(field);
                self.you = you;
                self.names = names;
            }
            ToClient::Joined(tank, name) => {
                self.reports.push(format!("{name} joined"));
                self.names.insert(tank, name);
            }
            ToClient::Left(tank) => {
                if let Some(name) = self.names.remove(&tank) {
                    self.reports.push(format!("{name} left"));
                }
            }
            ToClient::Hit(hit) => self.on_hit(hit, now),
        }
        Ok(())
    }

    fn on_snapshot(&mut self, header: Header, world: World, now: Instant) {
        self.world = Arc::new(world);
        // A shot is rewound by this delay and by an input's round trip, and the server allows only so much.
        let round_trip = TICK * self.inputs_on_their_way() as u32;
        self.past.adapt_up_to(MAX_REWIND.saturating_sub(round_trip));
        self.past.push(TICK * header.tick.0, self.world.clone(), now);
        self.reconcile(header, now);
    }

    /// Starts again from the server's word, and replays the inputs that it had not yet applied.
    pub fn reconcile(&mut self, header: Header, now: Instant) {
        self.tick = header.tick;
        // Inputs leave halfway between snapshots, so that each is made from a fresh one despite some jitter.
        let step = self.step.get_or_insert_with(|| FixedStep::new(TICK, now.checked_sub(TICK / 2).unwrap_or(now)));
        step.set_pace(if header.slow_down { SLOW } else { 1.0 });

        let Some(field) = &self.field else { return };
        let replays = self.techniques.has(Prediction) && self.techniques.has(Reconciliation);
        let was = self.predictor.reconcile(header.you, header.next_input, |tank, input| {
            // With no replay, each snapshot drags your tank back to where it was a round trip ago.
            if replays {
                drive(tank, input.levers, field, self.world.obstacles(self.you));
            }
        });
        self.correct(was, now);
    }

    /// Measures how wrong the prediction `was`, and lets the screen glide to the truth.
    fn correct(&mut self, was: Tank, now: Instant) {
        let is = self.predictor.state;
        // Being wrecked or reborn is news, and no fault of the prediction.
        let is_same_life = (1..=was.lives).contains(&is.lives);
        if !is_same_life || !self.techniques.has(Prediction) {
            self.error = 0.0;
            return;
        }
        self.error = was.pose.at.distance(is.pose.at);
        let turned = is.pose.turn_to(was.pose.angle);
        if self.error > ROUNDING || turned.abs() > ROUNDING {
            self.corrections += 1;
            if self.techniques.has(Reconciliation) && self.error < LONGEST_GLIDE {
                self.fade.add([was.pose.at.x - is.pose.at.x, was.pose.at.y - is.pose.at.y, turned], now);
            }
        }
    }

    fn on_hit(&mut self, hit: Hit, now: Instant) {
        if hit.shooter == self.you {
            self.shots.confirm(hit);
            self.reports.push(format!("you hit {}, who has {} left", self.name(hit.target), hit.lives));
        } else {
            self.shots.burst(self.predictor.state.pose.at, now);
            self.reports.push(format!("{} hit you, and you have {} left", self.name(hit.shooter), hit.lives));
        }
    }

    /// How many inputs the server has not acknowledged.
    pub(super) fn inputs_on_their_way(&self) -> usize {
        let (_, inputs) = self.predictor.unacknowledged();
        inputs.len()
    }

    pub fn name(&self, tank: TankId) -> &str {
        self.names.get(&tank).map_or("someone", Name::as_str)
    }
}
