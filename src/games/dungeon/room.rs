//! One room: its walls, who stands on each cell, and the checks that every move must pass.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::map::{Cell, Facing, Ground, Map, MapId};
use super::protocol::{Actor, ArrowId, Dungeon, Epoch, Refusal, State, ToClient};
use super::rules::{FULL_HEALTH, MAX_ROOM_PLAYERS, POSE_TIME, STEP_BURST, STEPS_PER_SECOND};
use crate::multiplayer::{Name, PlayerId, Server};
use crate::netcode::TokenBucket;

pub struct Room {
    pub(super) map: Arc<Map>,
    floors: usize,
    /// Players are found by id when a message comes, and by cell when something moves or hits.
    pub(super) fighters: BTreeMap<PlayerId, Fighter>,
    pub(super) standing: HashMap<Cell, PlayerId>,
    pub(super) arrows: Vec<Arrow>,
    pub(super) last_arrow: ArrowId,
    random: ChaCha8Rng,
}

pub(super) struct Fighter {
    pub name: Name,
    pub actor: Actor,
    pub may_attack_at: Instant,
    epoch: Epoch,
    pace: TokenBucket,
    /// When a pose ends, or the dead return.
    state_ends_at: Option<Instant>,
}

pub(super) struct Arrow {
    pub id: ArrowId,
    pub archer: PlayerId,
    pub cell: Cell,
    pub facing: Facing,
    pub cells_left: u32,
    pub moves_at: Instant,
}

impl Room {
    pub(super) fn new(map: Arc<Map>, seed: u64) -> Self {
        Self {
            floors: map.floor_count(),
            map,
            fighters: BTreeMap::new(),
            standing: HashMap::new(),
            arrows: Vec::new(),
            last_arrow: ArrowId::default(),
            random: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    pub fn players(&self) -> impl ExactSizeIterator<Item = (&Name, Actor)> {
        self.fighters.values().map(|fighter| (&fighter.name, fighter.actor))
    }

    /// The dead count too, so there is always a cell for them to come back to.
    pub(super) fn is_full(&self) -> bool {
        self.fighters.len() >= self.floors.min(MAX_ROOM_PLAYERS)
    }

    pub(super) fn step(
        &mut self,
        id: PlayerId,
        to: Cell,
        facing: Facing,
        epoch: Epoch,
        server: &mut Server<Dungeon>,
    ) -> Result<(), Refusal> {
        if epoch != self.fighters[&id].epoch {
            // This step follows one that was refused, and the correction is already on its way.
            self.face(id, facing, server);
            return Ok(());
        }
        if let Err(why) = self.check_step(id, to, server.now()) {
            self.face(id, facing, server);
            self.tell_place(id, server);
            return Err(why);
        }
        let actor = &mut self.fighter(id).actor;
        let from = actor.cell;
        actor.cell = to;
        actor.facing = facing;
        self.standing.remove(&from);
        self.standing.insert(to, id);
        self.set_state(id, State::Moving, Some(POSE_TIME), server);
        Ok(())
    }

    fn check_step(&mut self, id: PlayerId, to: Cell, now: Instant) -> Result<(), Refusal> {
        let actor = self.fighters[&id].actor;
        if actor.state == State::Dead {
            return Err(Refusal::Dead);
        }
        if actor.cell.steps_to(to) != 1 {
            return Err(Refusal::NotOneStep);
        }
        match self.map.ground(to) {
            Ground::Outside => return Err(Refusal::OffTheMap),
            Ground::Wall => return Err(Refusal::Wall),
            Ground::Floor => {}
        }
        if self.standing.contains_key(&to) {
            return Err(Refusal::Occupied);
        }
        // This comes last, so that only a step that is taken is paid for.
        let is_paid = self.fighter(id).pace.spend(1, now);
        if !is_paid {
            return Err(Refusal::TooFast);
        }
        Ok(())
    }

    /// Turning in place needs no check.
    pub(super) fn face(&mut self, id: PlayerId, facing: Facing, server: &mut Server<Dungeon>) {
        let actor = &mut self.fighter(id).actor;
        if actor.facing != facing {
            actor.facing = facing;
            self.show(id, server);
        }
    }

    /// Overrules what the client thinks of its own place, and with it every move that is still on the wire.
    fn tell_place(&mut self, id: PlayerId, server: &mut Server<Dungeon>) {
        let fighter = self.fighter(id);
        fighter.epoch.0 = fighter.epoch.0.wrapping_add(1);
        server.send(id, &ToClient::Placed { cell: fighter.actor.cell, epoch: fighter.epoch });
    }

    /// The room must not be full.
    pub(super) fn add(&mut self, id: PlayerId, name: Name, epoch: Epoch, server: &mut Server<Dungeon>) {
        let cell = self.take_free_cell(id);
        let now = server.now();
        let actor = Actor { id, cell, facing: Facing::Down, state: State::Idle, health: FULL_HEALTH, knockouts: 0 };
        let pace = TokenBucket::new(STEP_BURST, STEPS_PER_SECOND, now);
        let arrived = ToClient::Arrived(name.clone(), actor);
        self.fighters.insert(id, Fighter { name, actor, may_attack_at: now, epoch, pace, state_ends_at: None });
        self.tell_everyone(&arrived, server);
        self.tell_place(id, server);
    }

    /// Returns what a player takes along to another room.
    pub(super) fn remove(&mut self, id: PlayerId, to: Option<MapId>, server: &mut Server<Dungeon>) -> (Name, Epoch) {
        let fighter = self.fighters.remove(&id).expect("only a player in this room can leave it");
        // Not by the player's cell: someone else may be standing where a dead player lies.
        self.standing.retain(|_, stands| *stands != id);
        self.tell_everyone(&ToClient::Left(id, to), server);
        (fighter.name, fighter.epoch)
    }

    /// Looks onward from a random floor cell. Rolling dice until one is free could take for ever in a crowd.
    fn take_free_cell(&mut self, id: PlayerId) -> Cell {
        let start = self.random.random_range(0..self.floors);
        let mut floors = self.map.floors(start).chain(self.map.floors(0));
        let cell = floors.find(|cell| !self.standing.contains_key(cell)).expect("there is a cell for each player");
        self.standing.insert(cell, id);
        cell
    }

    /// Ends poses and brings back the dead. Returns when the room next has something to do.
    pub(super) fn update(&mut self, server: &mut Server<Dungeon>) -> Option<Instant> {
        let due = self.fighters.values().filter(|fighter| fighter.state_ends_at.is_some_and(|at| at <= server.now()));
        let due: Vec<Actor> = due.map(|fighter| fighter.actor).collect();
        for Actor { id, state, .. } in due {
            if state == State::Dead {
                self.respawn(id, server);
            }
            self.set_state(id, State::Idle, None, server);
        }
        let states = self.fighters.values().filter_map(|fighter| fighter.state_ends_at);
        states.chain(self.arrows.iter().map(|arrow| arrow.moves_at)).min()
    }

    fn respawn(&mut self, id: PlayerId, server: &mut Server<Dungeon>) {
        let cell = self.take_free_cell(id);
        let actor = &mut self.fighter(id).actor;
        actor.cell = cell;
        actor.health = FULL_HEALTH;
        log::info!(target: "server", player = id.0, cell:%; "respawn");
        self.tell_place(id, server);
    }

    pub(super) fn set_state(
        &mut self,
        id: PlayerId,
        state: State,
        lasts: Option<Duration>,
        server: &mut Server<Dungeon>,
    ) {
        let fighter = self.fighter(id);
        fighter.actor.state = state;
        fighter.state_ends_at = lasts.map(|time| server.now() + time);
        self.show(id, server);
    }

    pub(super) fn fighter(&mut self, id: PlayerId) -> &mut Fighter {
        self.fighters.get_mut(&id).expect("the player is in this room")
    }

    pub(super) fn show(&self, id: PlayerId, server: &mut Server<Dungeon>) {
        self.tell_everyone(&ToClient::Changed(self.fighters[&id].actor), server);
    }

    pub(super) fn tell_everyone(&self, message: &ToClient, server: &mut Server<Dungeon>) {
        server.send_all(self.fighters.keys().copied(), message);
    }
}
