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

use super::controls::{Controls, Techniques};
use super::field::Field;
use super::meter::Gauges;
use super::protocol::{Form, Header, Hit, Input, ToClient, ToServer, Trigger};
use super::rules::{Levers, TANK_SIDE, TICK, TICKS_PER_SECOND, Tank, TankId, drive};
use super::shots::Shots;
use super::snapshot::{BASELINES, Snapshot};
use super::{TankGame, lines};
use crate::cli::name::Name;
use crate::netcode::{Fade, FixedStep, History, Interpolator, Predictor, Tick};
use crate::run::{Client, ClientOutbox, PlayerId};

/// Three ticks, so that two snapshots in a row can be lost without a freeze.
pub const INTERPOLATION_DELAY: Duration = Duration::from_millis(100);
const FADE_HALF_LIFE: Duration = Duration::from_millis(70);
/// Two kinds of computer may round a sine differently. A smaller error than this is no correction.
const ROUNDING: f32 = 0.01;

/// Who is looking, which decides how much is worth working out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Viewer {
    You,
    /// It sees what you would, and keeps out of the log.
    Bot,
    /// One of thousands: it decodes every snapshot, and looks at none.
    Nobody,
}

pub struct TankClient {
    pub techniques: Techniques,
    pub controls: Controls,
    pub field: Option<Field>,
    pub you: TankId,
    pub names: BTreeMap<TankId, Name>,
    pub shots: Shots,
    pub gauges: Gauges,
    /// How often the prediction was wrong, and by how far at the last snapshot.
    pub corrections: u64,
    pub error: f32,
    pub predictor: Predictor<Tank, Input>,
    /// The newest snapshots, which deltas are decoded against.
    pub snapshots: History<Arc<Snapshot>>,
    pub(super) past: Interpolator<Arc<Snapshot>>,
    pub(super) fade: Fade<3>,
    /// Starts with the first snapshot.
    pub(super) clock: Option<FixedStep>,
    slow_down: bool,
    viewer: Viewer,
}

impl TankClient {
    pub fn new(techniques: Techniques, viewer: Viewer) -> Self {
        Self {
            techniques,
            controls: Controls::default(),
            field: None,
            you: TankId::default(),
            names: BTreeMap::new(),
            shots: Shots::default(),
            gauges: Gauges::default(),
            corrections: 0,
            error: 0.0,
            predictor: Predictor::default(),
            snapshots: History::new(BASELINES),
            past: Interpolator::new(INTERPOLATION_DELAY),
            fade: Fade::new(FADE_HALF_LIFE),
            clock: None,
            slow_down: false,
            viewer,
        }
    }

    /// One tick of your own: read the keys, act on them at once, and keep them for the server.
    fn make_input(&mut self, now: Instant) {
        let (levers, fires) = self.controls.take();
        let trigger = match self.shown(now) {
            _ if !fires || self.predictor.state.lives == 0 => Trigger::Idle,
            Some(shown) if self.techniques.lag_compensation => {
                Trigger::FireAsSeen(shown.server_time.as_millis() as u64)
            }
            _ => Trigger::Fire,
        };
        let (number, moved) = (self.predictor.next_number(), self.after_one_tick(levers));
        self.predictor.predict(Input { levers, trigger }, |tank, _| *tank = moved);
        if trigger != Trigger::Idle && self.viewer != Viewer::Nobody {
            self.shots.fire(number, moved.pose);
        }
    }

    /// Without prediction your tank moves only when a snapshot says so.
    pub(super) fn after_one_tick(&self, levers: Levers) -> Tank {
        let mut tank = self.predictor.state;
        if let (true, Some(field), Some((_, newest))) =
            (self.techniques.prediction, &self.field, self.snapshots.newest())
        {
            drive(&mut tank, levers, field, newest.obstacles(self.you));
        }
        tank
    }

    /// An error is the reason to give up on this server.
    fn take_snapshot(&mut self, header: Header, body: &[u8], now: Instant) -> Result<(), &'static str> {
        // Over UDP a snapshot can overtake the field, whose message was lost and is being sent again.
        let Some(field) = &self.field else { return Ok(()) };
        if self.snapshots.newest().is_some_and(|(newest, _)| header.tick <= newest) {
            return Ok(());
        }
        let snapshot = match header.form {
            Form::Full => Snapshot::decode_full(header.tick, body),
            Form::Quantised => Snapshot::decode(header.tick, body, None, field),
            Form::Delta(age) => {
                let tick = Tick(header.tick.0.saturating_sub(age.into()));
                self.snapshots.forget_before(tick);
                let baseline =
                    self.snapshots.get(tick).ok_or("the server sent a delta against a snapshot never seen")?;
                Snapshot::decode(header.tick, body, Some(baseline), field)
            }
        };
        let snapshot = Arc::new(snapshot.ok_or("the server sent a snapshot that cannot be read")?);
        self.reconcile(header, &snapshot, now);
        if self.viewer != Viewer::Nobody {
            self.past.push(TICK * header.tick.0, snapshot.clone(), now);
        }
        self.snapshots.push(header.tick, snapshot);
        self.slow_down = header.slow_down;
        // Inputs leave halfway between snapshots, so that each can acknowledge a fresh one despite some jitter.
        self.clock.get_or_insert_with(|| FixedStep::new(TICK, now.checked_sub(TICK / 2).unwrap_or(now)));
        Ok(())
    }

    fn reconcile(&mut self, header: Header, snapshot: &Snapshot, now: Instant) {
        let Techniques { prediction, reconciliation, .. } = self.techniques;
        let field = self.field.as_ref().filter(|_| prediction && reconciliation);
        // With no replay, each snapshot drags your tank back to where it was a round trip ago.
        let replay = |tank: &mut Tank, input: &Input| {
            if let Some(field) = field {
                drive(tank, input.levers, field, snapshot.obstacles(self.you));
            }
        };
        let was = self.predictor.reconcile(header.you, header.next_input, replay);
        let is = self.predictor.state;
        // Being wrecked or reborn is news, and no fault of the prediction.
        let is_comparable = prediction && (1..=was.lives).contains(&is.lives);
        self.error = if is_comparable { was.pose.at.distance(is.pose.at) } else { 0.0 };
        let turned = is.pose.turn_to(was.pose.angle);
        if is_comparable && (self.error > ROUNDING || turned.abs() > ROUNDING) {
            self.corrections += 1;
            // Gliding across the field would look stranger than a jump.
            if reconciliation && self.error < 2.0 * TANK_SIDE {
                self.fade.add([was.pose.at.x - is.pose.at.x, was.pose.at.y - is.pose.at.y, turned], now);
            }
        }
    }

    fn take_hit<G: TankGame>(&mut self, hit: Hit, out: &mut ClientOutbox<G>) {
        if hit.shooter == self.you {
            self.shots.confirm(hit);
            out.report(format_args!("you hit {}, who has {} left", self.name(hit.target), hit.lives));
        } else {
            self.shots.burst(self.predictor.state.pose.at, out.now());
            out.report(format_args!("{} hit you, and you have {} left", self.name(hit.shooter), hit.lives));
        }
    }

    pub fn name(&self, tank: TankId) -> &str {
        self.names.get(&tank).map_or("someone", Name::as_str)
    }

    fn log_figures(&self) {
        let (unacked, corrections) = (self.predictor.unacknowledged().1.len(), self.corrections);
        let (hits_seen, counted) = (self.shots.seen, self.shots.counted);
        log::info!(target: "client", unacked, corrections, hits_seen, counted; "prediction");
    }
}

impl<G: TankGame> Client<G> for TankClient {
    fn joined(&mut self, _: PlayerId, _: &mut ClientOutbox<G>) {}

    fn message(&mut self, message: ToClient, out: &mut ClientOutbox<G>) {
        match message {
            ToClient::Snapshot(header, body) => {
                self.take_snapshot(header, &body, out.now()).unwrap_or_else(|reason| out.fail(reason));
            }
            ToClient::Enter { .. } if self.field.is_some() => out.fail("the server sent a second field"),
            ToClient::Enter { field, you, names } => (self.field, self.you, self.names) = (Some(field), you, names),
            ToClient::Joined(tank, name) => {
                out.report(format_args!("{name} joined"));
                self.names.insert(tank, name);
            }
            ToClient::Left(tank) => {
                self.names.remove(&tank).into_iter().for_each(|name| out.report(format_args!("{name} left")))
            }
            ToClient::Hit(hit) => self.take_hit(hit, out),
            ToClient::Gauges(gauges) => self.gauges = gauges,
        }
    }

    fn line(&mut self, line: &str, out: &mut ClientOutbox<G>) -> Result<(), String> {
        lines::obey(self, line, out)
    }

    fn update(&mut self, out: &mut ClientOutbox<G>) -> Option<Instant> {
        let (now, mut has_ticked) = (out.now(), false);
        while let Some(tick) = self.clock.as_mut()?.tick(now) {
            has_ticked = true;
            if self.predictor.has_room() && !(self.slow_down && tick.0.is_multiple_of(4)) {
                self.make_input(now);
            }
            self.fly_shots(now);
            if self.viewer == Viewer::You && tick.0.is_multiple_of(TICKS_PER_SECOND) {
                self.log_figures();
            }
        }
        if has_ticked {
            let ((first, inputs), (has, _)) = (self.predictor.unacknowledged(), self.snapshots.newest()?);
            out.send(&ToServer::Inputs { has, first, inputs: inputs.iter().copied().collect() });
        }
        self.clock.map(|clock| clock.next_deadline())
    }

    fn is_admitted(&self) -> bool {
        self.clock.is_some()
    }

    fn is_busy(&self) -> bool {
        self.controls.has_taps_left() || self.shots.are_undecided(self.predictor.unacknowledged().0)
    }
}
