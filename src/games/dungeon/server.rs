//! The room manager. It makes a room when someone first wants its map, and hands each message to the sender's room.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::Dungeon;
use super::map::{Map, MapId};
use super::protocol::{Epoch, Refusal, ToClient, ToServer};
use super::room::Room;
use super::rules::ROOM_CHANGE_TIME;
use crate::cli::name::Name;
use crate::run::{Player, PlayerId, Server, ServerOutbox};

pub type Maps = BTreeMap<MapId, Arc<Map>>;

pub struct DungeonServer {
    maps: Maps,
    /// Where newcomers start.
    first: MapId,
    rooms: BTreeMap<MapId, Room>,
    visits: BTreeMap<PlayerId, Visit>,
    seed: u64,
    refusals: u64,
}

struct Visit {
    room: MapId,
    may_change_at: Instant,
}

impl DungeonServer {
    pub fn new(maps: Maps, first: MapId, seed: u64) -> Self {
        Self { maps, first, rooms: BTreeMap::new(), visits: BTreeMap::new(), seed, refusals: 0 }
    }

    pub fn rooms(&self) -> &BTreeMap<MapId, Room> {
        &self.rooms
    }

    pub fn refusals(&self) -> u64 {
        self.refusals
    }

    /// Makes the room if need be. `update` closes it again once it is empty.
    fn open_room(&mut self, id: MapId) -> Result<(), Refusal> {
        let map = self.maps.get(&id).ok_or(Refusal::NoSuchMap)?;
        let room = self.rooms.entry(id).or_insert_with(|| {
            log::info!(target: "server", room = id.0, width = map.width(), height = map.height(); "opened");
            self.seed = self.seed.wrapping_add(1);
            Room::new(map.clone(), self.seed)
        });
        if room.is_full() { Err(Refusal::RoomFull) } else { Ok(()) }
    }

    fn enter(&mut self, player: PlayerId, name: Name, epoch: Epoch, id: MapId, out: &mut ServerOutbox<Dungeon>) {
        let room = self.rooms.get_mut(&id).expect("the room was just opened");
        let players = room.players().map(|(name, actor)| (name.clone(), actor)).collect();
        let (map, maps) = (self.maps[&id].clone(), self.maps.keys().copied().collect());
        out.send(player, &ToClient::Room { id, map, players, maps });
        room.add(player, name, epoch, out);
        log::info!(target: "server", player = player.0, room = id.0; "entered");
    }

    fn change_room(&mut self, player: PlayerId, to: MapId, out: &mut ServerOutbox<Dungeon>) -> Result<(), Refusal> {
        // Entering puts a player on a random cell, in full health. Within one room that would be a teleport.
        if to == self.visits[&player].room {
            return Err(Refusal::AlreadyThere);
        }
        if out.now() < self.visits[&player].may_change_at {
            return Err(Refusal::RoomChangeTooSoon);
        }
        self.open_room(to)?;
        let (name, epoch) = self.room_of(player).remove(player, Some(to), out);
        self.visits.insert(player, Visit { room: to, may_change_at: out.now() + ROOM_CHANGE_TIME });
        self.enter(player, name, epoch, to, out);
        Ok(())
    }

    fn room_of(&mut self, player: PlayerId) -> &mut Room {
        self.rooms.get_mut(&self.visits[&player].room).expect("a room stays open while anyone is in it")
    }
}

impl Server<Dungeon> for DungeonServer {
    fn join(&mut self, player: &Player, out: &mut ServerOutbox<Dungeon>) -> Result<(), String> {
        let first = self.first;
        self.open_room(first).map_err(|why| format!("cannot enter map {first}: {why}"))?;
        self.visits.insert(player.id, Visit { room: first, may_change_at: out.now() });
        self.enter(player.id, player.name.clone(), Epoch::default(), first, out);
        Ok(())
    }

    fn message(&mut self, from: PlayerId, message: ToServer, out: &mut ServerOutbox<Dungeon>) {
        let verdict = match message {
            ToServer::Move { to, facing, epoch } => self.room_of(from).step(from, to, facing, epoch, out),
            ToServer::Turn(facing) => return self.room_of(from).turn(from, facing, out),
            ToServer::Attack(weapon) => self.room_of(from).attack(from, weapon, out),
            ToServer::Enter(map) => self.change_room(from, map, out),
        };
        if let Err(why) = verdict {
            self.refusals += 1;
            log::info!(target: "server", why:%, player = from.0, asked:? = message; "refused");
            out.send(from, &ToClient::Refused(why));
        }
    }

    fn leave(&mut self, player: PlayerId, out: &mut ServerOutbox<Dungeon>) {
        self.room_of(player).remove(player, None, out);
        self.visits.remove(&player);
    }

    /// There is no tick. The server wakes for an arrow, a pose or a respawn, and otherwise only for a message.
    fn update(&mut self, out: &mut ServerOutbox<Dungeon>) -> Option<Instant> {
        for (id, _) in self.rooms.extract_if(.., |_, room| room.players().len() == 0) {
            log::info!(target: "server", room = id.0; "closed");
        }
        self.rooms.values_mut().filter_map(|room| room.update(out)).min()
    }
}
