//! The frisbee server: a game for each connection, and one timer that ticks them all while there are any.

use std::collections::BTreeMap;
use std::time::Instant;

use jiff::tz::TimeZone;

use super::flight::Flight;
use super::protocol::{Finish, FrisbeeTrial, Phase, Table, ToClient, ToServer};
use super::ranking::{Ranking, Store};
use super::rules::{Course, TICK};
use super::score_file::Score;
use crate::multiplayer::{Event, Guest, Jobs, Name, PlayerId, Server, earliest};
use crate::netcode::FixedStep;

/// Each is sent fifty updates a second.
pub const MAX_PLAYERS: usize = 1_000;

struct Pilot {
    name: Name,
    is_bot: bool,
    flight: Flight,
}

pub struct FrisbeeServer {
    course: Course,
    flights: BTreeMap<PlayerId, Pilot>,
    /// `None` while nobody is connected.
    timer: Option<FixedStep>,
    ranking: Ranking,
    /// A disk can take longer than many ticks, so it gets a thread of its own.
    disk: Jobs<Result<Vec<Score>, String>>,
    /// The table as the players last heard it.
    table: Table,
    zone: TimeZone,
    seed: u64,
}

impl FrisbeeServer {
    /// Scores are dated in `zone`.
    pub fn new(store: Store, zone: TimeZone, seed: u64) -> Self {
        Self {
            course: Course::standard(),
            flights: BTreeMap::new(),
            timer: None,
            ranking: Ranking::new(store),
            disk: Jobs::default(),
            table: Table::default(),
            zone,
            seed,
        }
    }

    pub fn turn(&mut self, server: &mut Server<FrisbeeTrial>, now: Instant) -> Option<Instant> {
        while let Some(event) = server.next_event() {
            match event {
                Event::Hello(guest) if self.flights.len() == MAX_PLAYERS => {
                    server.refuse(guest, format!("the server is full, at {MAX_PLAYERS} players"));
                }
                Event::Hello(guest) => self.join(guest, server),
                Event::Message(from, message) => self.on_message(from, message),
                Event::Left(player, _) => {
                    self.flights.remove(&player);
                }
            }
        }
        if self.flights.is_empty() && self.timer.is_some() {
            self.timer = None;
            log::info!(target: "server", "resting");
        }
        while let Some(timer) = &mut self.timer
            && timer.tick(now).is_some()
        {
            self.tick(server);
        }
        self.visit_disk(server, now);
        earliest([self.timer.as_ref().map(FixedStep::next_deadline), self.ranking.retry_at])
    }

    /// After the last turn. An error has the times that could not be saved.
    pub fn save_what_is_left(&mut self, now: Instant) -> Result<(), String> {
        if let Some(result) = self.disk.wait() {
            self.ranking.visited(result, now);
        }
        self.ranking.save_what_is_left()
    }

    fn tick(&mut self, server: &mut Server<FrisbeeTrial>) {
        for (&id, Pilot { name, is_bot, flight }) in &mut self.flights {
            let was_flying = flight.phase() == Phase::Flying;
            let update = flight.tick(&self.course);
            let time = update.elapsed;
            if was_flying && update.phase == Phase::Crashed {
                log::info!(target: "server", player = id.0, x = update.frisbee.x as i32, time:%; "crash");
            }
            if was_flying && update.phase == Phase::Caught {
                log::info!(target: "server", player = id.0, time:%; "caught");
                if *is_bot {
                    server.send(id, &ToClient::Finished(Finish { time, place: None }));
                } else {
                    let when = self.zone.to_datetime(server.wall_clock().try_into().unwrap_or_default());
                    let when = when.strftime("%Y-%m-%d %H:%M:%S").to_string();
                    self.ranking.enter(id, Score { name: name.clone(), time, when });
                }
            }
            server.send(id, &ToClient::Update(update));
        }
    }

    /// Starts the visit that is due, and takes in any that has ended. It never waits for one.
    fn visit_disk(&mut self, server: &mut Server<FrisbeeTrial>, now: Instant) {
        loop {
            if let Some(visit) = self.ranking.next_visit(now) {
                self.disk.submit(server.waker(), visit).expect("there is one visit at a time");
            }
            let Some(result) = self.disk.take_finished() else { break };
            self.back_from_disk(result, server);
        }
    }

    fn back_from_disk(&mut self, result: Result<Vec<Score>, String>, server: &mut Server<FrisbeeTrial>) {
        let (table, finishes) = self.ranking.visited(result, server.now());
        if table != self.table {
            server.broadcast(&ToClient::Scores(table.clone()));
            self.table = table;
        }
        for (pilot, finish) in finishes {
            server.send(pilot, &ToClient::Finished(finish));
        }
    }

    fn join(&mut self, guest: Guest, server: &mut Server<FrisbeeTrial>) {
        let name = guest.name.clone();
        let is_bot = guest.is_bot;
        let id = server.admit(guest);
        let flight = Flight::new(self.seed.wrapping_add(id.0.into()));
        self.flights.insert(id, Pilot { name, is_bot, flight });
        server.send(id, &ToClient::Scores(self.table.clone()));
        server.send(id, &ToClient::Course(self.course.clone()));
        if self.timer.is_none() {
            log::info!(target: "server", every:? = TICK; "ticking");
            self.timer = Some(FixedStep::new(TICK, server.now()));
        }
        // Another server on the same folder may have added to the file.
        self.ranking.refresh();
    }

    fn on_message(&mut self, from: PlayerId, message: ToServer) {
        // The connection picks the game, so nobody can press another player's keys.
        let Some(Pilot { flight, .. }) = self.flights.get_mut(&from) else { return };
        match message {
            ToServer::KeyDown(key) => flight.key(key, true),
            ToServer::KeyUp(key) => flight.key(key, false),
            ToServer::Start => {
                log::info!(target: "server", player = from.0, ignored = flight.phase().is_in_a_run(); "start");
                flight.start();
            }
        }
    }
}
