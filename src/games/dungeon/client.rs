//! The dungeon client: a copy of the room. It moves you at once, and puts you back if the server says no.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use super::map::{Cell, Facing, Ground, Map, MapId};
use super::orders::Orders;
use super::protocol::{Actor, ArrowId, Dungeon, Epoch, Refusal, State, ToClient, ToServer};
use super::rules::MAX_ROOM_PLAYERS;
use crate::multiplayer::{Client, ClientEvent, Name, PlayerId};

/// The cooldown lets nobody have more than two arrows in the air.
const MAX_ARROWS: usize = 4 * MAX_ROOM_PLAYERS;
const NEWS_KEPT: usize = 32;
/// The most maps that an error lists.
const MAPS_LISTED: usize = 20;

#[derive(Default)]
pub struct DungeonClient {
    pub you: PlayerId,
    pub room: Option<(MapId, Arc<Map>)>,
    pub maps: Vec<MapId>,
    /// Everyone as the server last told it. That includes you, a round trip ago.
    pub players: BTreeMap<PlayerId, (Name, Actor)>,
    pub arrows: BTreeMap<ArrowId, (Cell, Facing)>,
    /// Where you have put yourself, without waiting for the server.
    pub cell: Cell,
    pub facing: Facing,
    epoch: Epoch,
    pub orders: Orders,
    /// Oldest first.
    pub news: VecDeque<News>,
    pub refusals: u64,
    /// What has happened, in words. Whoever prints them takes them.
    pub reports: Vec<String>,
    /// The room to go to before play starts, until the server has put you there.
    pub(super) wanted: Option<MapId>,
    pub(super) is_placed: bool,
}

pub struct News {
    pub at: Instant,
    pub topic: Topic,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    Refused(Refusal),
    Hit { by: PlayerId, victim: PlayerId, cell: Cell, knockout: bool },
    Left(PlayerId, Option<MapId>),
    Won,
    Other,
}

impl DungeonClient {
    /// With no `wanted` map, it stays where the server puts it.
    pub fn new(wanted: Option<MapId>) -> Self {
        Self { wanted, ..Self::default() }
    }

    /// Takes a step, and only then tells the server.
    pub fn claim(&mut self, to: Cell, facing: Facing, net: &mut Client<Dungeon>) {
        self.cell = to;
        self.facing = facing;
        net.send(&ToServer::Move { to, facing, epoch: self.epoch });
    }

    pub fn face(&mut self, facing: Facing, net: &mut Client<Dungeon>) {
        if self.facing != facing {
            self.facing = facing;
            net.send(&ToServer::Turn(facing));
        }
    }

    /// The client's own check, which saves an honest player from being put back. It protects nobody.
    pub fn is_free(&self, cell: Cell) -> bool {
        self.ground(cell) == Ground::Floor && self.rivals().all(|rival| rival.cell != cell)
    }

    pub fn ground(&self, cell: Cell) -> Ground {
        self.room.as_ref().map_or(Ground::Outside, |(_, map)| map.ground(cell))
    }

    /// The other players who are on their feet.
    pub fn rivals(&self) -> impl Iterator<Item = &Actor> {
        self.players.values().map(|(_, actor)| actor).filter(|actor| actor.id != self.you && actor.state != State::Dead)
    }

    pub fn actor(&self) -> Option<Actor> {
        self.players.get(&self.you).map(|&(_, actor)| actor)
    }

    pub fn is_alive(&self) -> bool {
        self.is_placed && self.actor().is_some_and(|actor| actor.state != State::Dead)
    }

    pub(super) fn note(&mut self, topic: Topic, text: String, net: &mut Client<Dungeon>) {
        self.reports.push(text.clone());
        if self.news.len() == NEWS_KEPT {
            self.news.pop_front();
        }
        self.news.push_back(News { at: net.now(), topic, text });
    }

    fn name_of(&self, id: PlayerId) -> &str {
        self.players.get(&id).map_or("someone", |(name, _)| name.as_str())
    }

    fn refused(&mut self, why: Refusal, net: &mut Client<Dungeon>) {
        match self.wanted {
            Some(map) => {
                let maps: Vec<_> = self.maps.iter().take(MAPS_LISTED).map(MapId::to_string).collect();
                net.fail(format!("cannot enter map {map}: {why}; the server has {}", maps.join(", ")));
            }
            None => {
                self.refusals += 1;
                self.note(Topic::Refused(why), format!("refused: {why}"), net);
            }
        }
    }

    fn enter_room(&mut self, id: MapId, map: Arc<Map>, others: Vec<(Name, Actor)>, net: &mut Client<Dungeon>) {
        let summary = format!("map {id}, {} x {}, others: {}", map.width(), map.height(), others.len());
        let others = others.into_iter().take(MAX_ROOM_PLAYERS);
        self.players = others.map(|(name, actor)| (actor.id, (name, actor))).collect();
        self.room = Some((id, map));
        self.facing = Facing::Down;
        self.is_placed = false;
        self.arrows.clear();
        self.news.clear();
        if self.wanted == Some(id) {
            self.wanted = None;
        }
        match self.wanted {
            Some(map) => net.send(&ToServer::Enter(map)),
            None => self.note(Topic::Other, summary, net),
        }
    }

    fn hit(&mut self, by: PlayerId, victim: PlayerId, health: u8, net: &mut Client<Dungeon>) {
        let Some((_, actor)) = self.players.get_mut(&victim) else { return };
        actor.health = health;
        let topic = Topic::Hit { by, victim, cell: actor.cell, knockout: health == 0 };
        let text = match health {
            0 => format!("{} knocked out {}", self.name_of(by), self.name_of(victim)),
            _ => format!("{} hit {}, who has {health} left", self.name_of(by), self.name_of(victim)),
        };
        self.note(topic, text, net);
    }

    pub fn turn(&mut self, net: &mut Client<Dungeon>) {
        while let Some(event) = net.next_event() {
            match event {
                ClientEvent::Welcome(you) => self.you = you,
                ClientEvent::Message(message) => self.on_message(message, net),
                ClientEvent::Left(_) => {}
            }
        }
    }

    pub fn on_message(&mut self, message: ToClient, net: &mut Client<Dungeon>) {
        match message {
            ToClient::Placed { cell, epoch } => {
                self.cell = cell;
                self.epoch = epoch;
                self.is_placed = true;
            }
            ToClient::Changed(actor) => {
                if let Some((_, known)) = self.players.get_mut(&actor.id) {
                    *known = actor;
                }
            }
            ToClient::Refused(why) => self.refused(why, net),
            ToClient::Room { id, map, players, maps } => {
                self.maps = maps;
                self.enter_room(id, map, players, net);
            }
            ToClient::Arrived(..) if self.players.len() >= MAX_ROOM_PLAYERS => net.fail("the server overfilled a room"),
            ToClient::Arrived(name, actor) => {
                if self.wanted.is_none() {
                    self.note(Topic::Other, format!("{name} arrived at {}", actor.cell), net);
                }
                self.players.insert(actor.id, (name, actor));
            }
            ToClient::Left(id, to) => {
                let whither = to.map(|map| format!(" for map {map}")).unwrap_or_default();
                self.note(Topic::Left(id, to), format!("{} left{whither}", self.name_of(id)), net);
                self.players.remove(&id);
            }
            ToClient::Arrow { id, cell, facing } => {
                self.arrows.insert(id, (cell, facing));
                if self.arrows.len() > MAX_ARROWS {
                    self.arrows.pop_first();
                }
            }
            ToClient::ArrowGone(id) => {
                self.arrows.remove(&id);
            }
            ToClient::Hit { by, victim, health } => self.hit(by, victim, health, net),
            ToClient::Won(id) => {
                for (_, actor) in self.players.values_mut() {
                    actor.knockouts = 0;
                }
                self.note(Topic::Won, format!("{} wins the round", self.name_of(id)), net);
            }
        }
    }
}
