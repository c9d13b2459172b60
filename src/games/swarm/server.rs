//! Chapter 9's server for a crowd: it opens rooms as it needs them, and takes a long tick a few rooms at a time.

use std::time::Instant;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;

use super::meter::Meter;
use super::protocol::{Savings, Swarm, ToClient, ToServer};
use super::room::Room;
use crate::games::tanks::battle::Battle;
use crate::games::tanks::field::{Field, USUAL_SIDE, USUAL_WALLS};
use crate::games::tanks::rules::{TICK, TankId};
use crate::multiplayer::{Event, Guest, PlayerId, Server};
use crate::netcode::{FixedStep, Tick};

/// Half of the small datagrams that fit in Linux's default socket buffer. A tick pauses to read the socket after about
/// this many players, since a long one that did not would let it overflow.
const PLAYERS_PER_TURN: usize = 128;
/// Gathering holds up pings and hellos too, so it is only for a crowd.
const WORTH_GATHERING: usize = 32;
const GAUGES_EVERY_TICKS: u32 = 10;

pub struct SwarmServer {
    pub savings: Savings,
    pub meter: Meter,
    /// Every room has the same one.
    pub field: Field,
    pub rooms: Vec<Room>,
    room_size: usize,
    places: FxHashMap<PlayerId, Place>,
    /// `None` while nobody plays.
    step: Option<FixedStep>,
    paused: Option<Progress>,
    random: ChaCha8Rng,
}

#[derive(Clone, Copy)]
struct Place {
    room: usize,
    tank: TankId,
}

/// How far a tick has got.
#[derive(Clone, Copy)]
struct Progress {
    tick: Tick,
    next_room: usize,
}

impl SwarmServer {
    /// 100 tanks get a field of 2,048, and other rooms the same area for each tank, but never less than chapter 9's.
    pub fn new(room_size: u16, savings: Savings, seed: u64) -> Self {
        let side = ((2048.0 * (f32::from(room_size) / 100.0).sqrt()) as u16).max(USUAL_SIDE);
        let walls = (f32::from(USUAL_WALLS) * (f32::from(side) / f32::from(USUAL_SIDE)).powi(2)) as u16;
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let field = Field::new(side, walls, &mut random);
        Self {
            savings,
            meter: Meter::default(),
            field,
            rooms: Vec::new(),
            room_size: room_size.into(),
            places: FxHashMap::default(),
            step: None,
            paused: None,
            random,
        }
    }

    pub fn turn(&mut self, server: &mut Server<Swarm>, now: Instant) -> Option<Instant> {
        while let Some(event) = server.next_event() {
            match event {
                Event::Hello(guest) => self.join(guest, server),
                Event::Message(from, ToServer::Inputs { has, first, inputs }) => {
                    let Place { room, tank } = self.places[&from];
                    let member = self.rooms[room].members.get_mut(&tank).expect("every tank has a member");
                    member.inputs.receive(first, inputs);
                    member.baselines.acknowledge(has);
                }
                Event::Left(player, _) => self.leave(player, server),
            }
        }
        if let Some(Progress { tick, next_room }) = self.paused {
            return self.run_tick(tick, next_room, server, now);
        }
        let step = self.step.as_mut()?;
        let Some(tick) = step.tick(now) else { return Some(step.next_deadline()) };
        let skipped = step.skipped();
        self.begin_tick(tick, skipped);
        self.run_tick(tick, 0, server, now)
    }

    fn begin_tick(&mut self, tick: Tick, skipped: u32) {
        if skipped > 0 {
            for member in self.rooms.iter_mut().flat_map(|room| room.members.values_mut()) {
                member.inputs.make_up_for(skipped);
            }
        }
        if tick.0 == 1 || tick.0.is_multiple_of(GAUGES_EVERY_TICKS) {
            self.meter.read_gauges(self.places.len(), self.savings, tick);
        }
    }

    /// Runs one turn's worth of a tick, and returns when the next turn is due: at once, if the tick has paused.
    fn run_tick(&mut self, tick: Tick, first_room: usize, server: &mut Server<Swarm>, now: Instant) -> Option<Instant> {
        let next_room = self.run_rooms(tick, first_room, server);
        self.paused = next_room.map(|next_room| Progress { tick, next_room });
        if self.paused.is_some() {
            self.meter.ends_tick = Some(false);
            return Some(now);
        }
        self.meter.tick_ended(self.places.len(), server.traffic().bytes_out, now);
        self.step.map(|step| step.next_deadline())
    }

    /// Runs rooms from `first` on, for one turn's worth of players. Returns the next room, if any is left.
    fn run_rooms(&mut self, tick: Tick, first: usize, server: &mut Server<Swarm>) -> Option<usize> {
        let mut served = 0;
        for (index, room) in self.rooms.iter_mut().enumerate().skip(first).filter(|(_, room)| room.headcount() > 0) {
            if served >= PLAYERS_PER_TURN {
                return Some(index);
            }
            room.tick(tick, self.savings, server);
            if tick.0.is_multiple_of(GAUGES_EVERY_TICKS) {
                server.send_all(room.players(), &ToClient::Gauges(self.meter.gauges));
            }
            served += room.headcount();
        }
        None
    }

    /// No input is used before the next tick, so there is no hurry to read one, as long as the socket has room for it.
    pub fn can_leave_inputs_until(&self, now: Instant) -> Option<Instant> {
        if self.paused.is_some() || self.places.len() < WORTH_GATHERING {
            return None;
        }
        let step = self.step?;
        let until_half_full = TICK * PLAYERS_PER_TURN as u32 / self.places.len() as u32;
        Some(step.next_deadline().min(now + until_half_full))
    }

    fn join(&mut self, guest: Guest, server: &mut Server<Swarm>) {
        let room = match self.rooms.iter().position(|room| room.headcount() < self.room_size) {
            Some(room) => room,
            None => self.open_room(),
        };
        let Some((player, tank)) = self.rooms[room].join(guest, server) else { return };
        self.places.insert(player, Place { room, tank });
        if self.step.is_none() {
            self.step = Some(FixedStep::new(TICK, server.now()));
        }
    }

    /// Returns its index.
    fn open_room(&mut self) -> usize {
        let mut battle = Battle::new(self.field.clone(), ChaCha8Rng::from_rng(&mut self.random));
        // Tanks are wrecked all the time here, and wrecks that lay about would lighten the load.
        battle.wreck_ticks = 1;
        self.rooms.push(Room::new(battle));
        self.rooms.len() - 1
    }

    fn leave(&mut self, player: PlayerId, server: &mut Server<Swarm>) {
        let Place { room, tank } = self.places.remove(&player).expect("every player has a place");
        self.rooms[room].leave(tank, server);
        if self.places.is_empty() {
            self.rooms.clear();
            self.step = None;
            self.paused = None;
            self.meter.rest();
        }
    }
}
