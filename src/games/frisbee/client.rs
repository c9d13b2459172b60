//! The frisbee client. It sends keys and keeps the newest update, and it never moves anything itself.
//!
//! So a key takes a round trip to show. That is on purpose, and the client measures it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::protocol::{Finish, FlightTime, FrisbeeTrial, Phase, Table, ToClient, ToServer, Update};
use super::rules::{Course, Key, Keys};
use super::score_file::TABLE_SIZE;
use crate::multiplayer::{Client, ClientEvent};

/// How long a tap keeps a key down: 15 degrees of tilt, or a puff of thrust.
const TILT_TAP: Duration = Duration::from_millis(80);
const THRUST_TAP: Duration = Duration::from_millis(200);
const MAX_UNSEEN_KEYS: usize = 1_024;
/// The most obstacles, sparks or stars that are believed, and the furthest that a frisbee can be.
const MAX_THINGS: usize = 256;
const MAX_DISTANCE: f32 = i16::MAX as f32;

#[derive(Default)]
pub struct FrisbeeClient {
    pub course: Option<Course>,
    pub update: Update,
    pub table: Table,
    pub finish: Option<Finish>,
    pub best: Option<FlightTime>,
    pub crashes: u32,
    /// From sending a key to the first update that shows it, for the latest key.
    pub lateness: Option<Duration>,
    /// The keys that are down here.
    pub keys: Keys,
    /// For each key message that no update has counted yet: when it left, and the keys as it left them.
    pub unseen: VecDeque<(Instant, Keys)>,
    /// What has happened, in words. Whoever prints them takes them.
    pub reports: Vec<String>,
    keys_sent: u32,
    catches: u64,
    finishes: u64,
    taps_end_at: [Option<Instant>; 3],
    pub(super) is_starting: bool,
}

impl FrisbeeClient {
    pub fn start(&mut self, net: &mut Client<FrisbeeTrial>) {
        self.is_starting = true;
        net.send(&ToServer::Start);
    }

    /// The dog has caught it, and the server is saving the time before it says how that ranks.
    pub fn awaits_finish(&self) -> bool {
        self.catches > self.finishes
    }

    /// Sends only a change, so a key that repeats costs nothing.
    pub fn set_key(&mut self, key: Key, down: bool, net: &mut Client<FrisbeeTrial>) {
        self.taps_end_at[key as usize] = None;
        if self.keys.has(key) != down {
            self.keys.set(key, down);
            let message = if down { ToServer::KeyDown(key) } else { ToServer::KeyUp(key) };
            net.send(&message);
            self.keys_sent = self.keys_sent.saturating_add(1);
            if self.unseen.len() == MAX_UNSEEN_KEYS {
                self.unseen.pop_front();
            }
            self.unseen.push_back((net.now(), self.keys));
        }
    }

    /// Most terminals never say that a key was let go, so it is let go by the clock, unless it repeats first.
    pub fn tap(&mut self, key: Key, net: &mut Client<FrisbeeTrial>) {
        self.set_key(key, true, net);
        let lasts = if key == Key::Up { THRUST_TAP } else { TILT_TAP };
        self.taps_end_at[key as usize] = Some(net.now() + lasts);
    }

    fn take_update(&mut self, mut update: Update, net: &mut Client<FrisbeeTrial>) {
        self.time_keys(update.keys_seen, net.now());
        if update.phase != self.update.phase {
            self.on_new_phase(&update);
        }
        if update.phase.is_in_a_run() {
            self.is_starting = false;
        }
        update.sparks.truncate(MAX_THINGS);
        update.stars.truncate(MAX_THINGS);
        self.update = update;
    }

    /// Forgets the keys that the server has had. The last of them says how late the controls are.
    fn time_keys(&mut self, keys_seen: u32, now: Instant) {
        let still_unseen = self.keys_sent.saturating_sub(keys_seen) as usize;
        while self.unseen.len() > still_unseen
            && let Some((sent_at, _)) = self.unseen.pop_front()
        {
            self.lateness = Some(now - sent_at);
        }
    }

    fn on_new_phase(&mut self, update: &Update) {
        match update.phase {
            Phase::Held => self.reports.push("in the hand: thrust to throw".to_owned()),
            Phase::Flying => self.reports.push("flying".to_owned()),
            Phase::Crashed => {
                self.crashes = self.crashes.saturating_add(1);
                self.reports.push(format!("crashed at x={:.0} after {}", update.frisbee.x, update.elapsed));
            }
            Phase::Caught => self.catches += 1,
            Phase::Ready => {}
        }
    }

    fn on_finish(&mut self, finish: Finish) {
        self.finishes += 1;
        let place = match finish.place {
            Some(place) => format!(", place {place} in the table"),
            None if self.table.disk_failed => ", which is not saved yet".to_owned(),
            None => String::new(),
        };
        self.reports.push(format!("the dog caught it in {}{place}", finish.time));
        if self.best.is_none_or(|best| finish.time < best) {
            self.best = Some(finish.time);
        }
        self.finish = Some(finish);
    }

    pub fn turn(&mut self, net: &mut Client<FrisbeeTrial>, now: Instant) -> Option<Instant> {
        while let Some(event) = net.next_event() {
            if let ClientEvent::Message(message) = event {
                self.on_message(message, net);
            }
        }
        for key in Key::ALL {
            if self.taps_end_at[key as usize].is_some_and(|at| at <= now) {
                self.set_key(key, false, net);
            }
        }
        self.taps_end_at.into_iter().flatten().min()
    }

    pub fn on_message(&mut self, message: ToClient, net: &mut Client<FrisbeeTrial>) {
        match message {
            ToClient::Course(course) if course.obstacles.len() <= MAX_THINGS => self.course = Some(course),
            // NaN fails every comparison, so it fails this one.
            ToClient::Update(update) if update.frisbee.x.abs() + update.frisbee.y.abs() <= MAX_DISTANCE => {
                self.take_update(update, net);
            }
            ToClient::Course(_) => net.fail(format!("the server's course has over {MAX_THINGS} obstacles")),
            ToClient::Update(_) => net.fail("the server put the frisbee nowhere on the course"),
            ToClient::Finished(finish) => self.on_finish(finish),
            ToClient::Scores(mut table) => {
                if table.disk_failed && !self.table.disk_failed {
                    let news = "the server cannot use its score file, so times are not being saved; its log says why";
                    self.reports.push(news.to_owned());
                }
                table.rows.truncate(TABLE_SIZE);
                self.table = table;
            }
        }
    }
}
