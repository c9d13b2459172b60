//! The sync server: remember the latest position of each player, and send them all to everyone at a steady rate.
//!
//! Each snapshot is complete. So a lost one needs no repair, and a late joiner needs no catching up.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::protocol::{Answer, Ask, MAX_PLAYERS, Position, PositionSync, RequestId, TickRate, ToClient, ToServer};
use super::walker::{FIELD_DEPTH, FIELD_WIDTH, Point};
use crate::multiplayer::{Event, Name, PlayerId, Server, Skeleton};
use crate::netcode::FixedStep;

pub struct SyncServer {
    /// Everyone who is connected, in or not.
    pub(super) names: BTreeMap<PlayerId, Name>,
    /// Those who are in: the players on the field, and the watchers.
    pub(super) audience: BTreeSet<PlayerId>,
    /// Each player's latest.
    field: BTreeMap<PlayerId, Upload>,
    /// What the names on the field look like.
    skeletons: BTreeMap<PlayerId, Skeleton>,
    rate: TickRate,
    /// It runs only while someone is in.
    step: Option<FixedStep>,
    /// The zero of the server's clock.
    epoch: Instant,
    random: ChaCha8Rng,
}

struct Upload {
    number: u32,
    position: Position,
}

impl SyncServer {
    pub fn new(rate: TickRate, epoch: Instant, seed: u64) -> Self {
        Self {
            names: BTreeMap::new(),
            audience: BTreeSet::new(),
            field: BTreeMap::new(),
            skeletons: BTreeMap::new(),
            rate,
            step: None,
            epoch,
            random: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    pub fn turn(&mut self, server: &mut Server<PositionSync>, now: Instant) -> Option<Instant> {
        while let Some(event) = server.next_event() {
            self.on_event(event, server);
        }
        let step = self.step.as_mut()?;
        let is_due = step.take_due(now);
        let next = step.next_deadline();
        if is_due {
            let sent_ms = (now - self.epoch).as_millis() as u64;
            let snapshot = ToClient::Positions { sent_ms, everyone: self.positions().collect() };
            server.send_all(self.audience.iter().copied(), &snapshot);
        }
        Some(next)
    }

    pub(super) fn on_event(&mut self, event: Event<PositionSync>, server: &mut Server<PositionSync>) {
        match event {
            Event::Hello(guest) if self.names.len() == MAX_PLAYERS => {
                server.refuse(guest, format!("the field is full, at {MAX_PLAYERS} players"));
            }
            Event::Hello(guest) => {
                let name = guest.name.clone();
                let player = server.admit(guest);
                self.names.insert(player, name);
            }
            Event::Message(from, ToServer::Request { id, ask }) => {
                let answer = self.answer(from, ask, server);
                respond(from, id, answer, server);
            }
            // An upload names no player, so it can move nobody but its sender. A resting place that had to be sent
            // again may come after the next walk has begun, which is what the number is for.
            Event::Message(from, ToServer::Upload { number, position, .. }) => {
                if let Some(latest) = self.field.get_mut(&from)
                    && number > latest.number
                {
                    let inside_field = Point::from(position);
                    *latest = Upload { number, position: inside_field.into() };
                }
            }
            Event::Left(player, _) => {
                self.names.remove(&player);
                self.take_off_field(player, server);
                if self.audience.is_empty() {
                    self.step = None;
                }
            }
        }
    }

    fn answer(&mut self, player: PlayerId, ask: Ask, server: &mut Server<PositionSync>) -> Answer {
        let is_in = self.audience.contains(&player);
        match ask {
            Ask::ListOnline if is_in => {
                Answer::Online(self.field.keys().map(|&player| (player, self.names[&player].clone())).collect())
            }
            _ if is_in => Answer::Refused("you are already in".to_owned()),
            Ask::Watch => self.let_in(player, None, server),
            Ask::Enter => match self.check_name_is_free(&self.names[&player]) {
                Ok(()) => self.enter(player, server),
                Err(reason) => Answer::Refused(reason),
            },
            Ask::ListOnline | Ask::Extension(_) => Answer::Refused("enter or watch first".to_owned()),
        }
    }

    pub fn positions(&self) -> impl Iterator<Item = (PlayerId, Position)> {
        self.field.iter().map(|(&player, latest)| (player, latest.position))
    }

    pub(super) fn check_name_is_free(&self, name: &Name) -> Result<(), String> {
        let skeleton = name.skeleton();
        match self.skeletons.iter().find(|(_, taken)| **taken == skeleton) {
            Some((player, _)) => Err(format!(
                "{} is already in. If that was you, wait until the server notices that you have gone, which takes \
                 10 s as a rule; or choose another --name",
                self.names[player]
            )),
            None => Ok(()),
        }
    }

    pub(super) fn take_off_field(&mut self, player: PlayerId, server: &mut Server<PositionSync>) {
        self.audience.remove(&player);
        self.skeletons.remove(&player);
        if self.field.remove(&player).is_some() {
            server.send_all(self.audience.iter().copied(), &ToClient::Left { player });
        }
    }

    /// Puts a player who has the right to its name on the field.
    pub(super) fn enter(&mut self, player: PlayerId, server: &mut Server<PositionSync>) -> Answer {
        let name = self.names[&player].clone();
        self.skeletons.insert(player, name.skeleton());
        let x = self.random.random_range(0.0..=FIELD_WIDTH);
        let y = self.random.random_range(0.0..=FIELD_DEPTH);
        let position = Point::on_ground(x, y).into();
        log::info!(target: "server", player = player.0, name:%; "entered");
        server.send_all(self.audience.iter().copied(), &ToClient::Joined { player, name });
        self.field.insert(player, Upload { number: 0, position });
        self.let_in(player, Some(position), server)
    }

    fn let_in(&mut self, player: PlayerId, position: Option<Position>, server: &Server<PositionSync>) -> Answer {
        self.audience.insert(player);
        if self.step.is_none() {
            self.step = Some(FixedStep::new(self.rate.period(), server.now()));
        }
        Answer::Entered { position, rate: self.rate }
    }
}

/// A response carries its request's number.
pub(super) fn respond(to: PlayerId, id: RequestId, answer: Answer, server: &mut Server<PositionSync>) {
    if let Answer::Refused(reason) = &answer {
        log::info!(target: "server", player = to.0, reason; "refused");
    }
    server.send(to, &ToClient::Response { id, answer });
}
