//! The room manager. It makes a room when someone first wants its map, and hands each message to the sender's room.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::map::{Map, MapId};
use super::protocol::{Dungeon, Epoch, Refusal, ToClient, ToServer};
use super::room::Room;
use super::rules::ROOM_CHANGE_TIME;
use crate::multiplayer::{Event, Guest, Name, PlayerId, Server, earliest};

pub type Maps = BTreeMap<MapId, Arc<Map>>;

pub struct DungeonServer {
    maps: Maps,
    /// Where newcomers start.
    first: MapId,
    pub rooms: BTreeMap<MapId, Room>,
    visits: BTreeMap<PlayerId, Visit>,
    seed: u64,
    pub refusals: u64,
}

struct Visit {
    room: MapId,
    may_change_at: Instant,
}

impl DungeonServer {
    pub fn new(maps: Maps, first: MapId, seed: u64) -> Self {
        Self { maps, first, rooms: BTreeMap::new(), visits: BTreeMap::new(), seed, refusals: 0 }
    }

    /// There is no tick. The server wakes for an arrow, a pose or a respawn, and otherwise only for a message.
    pub fn turn(&mut self, server: &mut Server<Dungeon>, now: Instant) -> Option<Instant> {
        while let Some(event) = server.next_event() {
            match event {
                Event::Hello(guest) => self.join(guest, server, now),
                Event::Message(from, message) => self.on_message(from, message, server),
                Event::Left(player, _) => {
                    self.room_of(player).remove(player, None, server);
                    self.visits.remove(&player);
                }
            }
        }
        self.close_empty_rooms();
        for room in self.rooms.values_mut() {
            room.fly_arrows(server);
        }
        let mut due = None;
        for room in self.rooms.values_mut() {
            let room_due = room.update(server);
            due = earliest([due, room_due]);
        }
        due
    }

    fn join(&mut self, guest: Guest, server: &mut Server<Dungeon>, now: Instant) {
        if let Err(why) = self.open_room(self.first) {
            server.refuse(guest, format!("cannot enter map {}: {why}", self.first));
            return;
        }
        let name = guest.name.clone();
        let player = server.admit(guest);
        self.visits.insert(player, Visit { room: self.first, may_change_at: now });
        self.enter(player, name, Epoch::default(), self.first, server);
    }

    fn close_empty_rooms(&mut self) {
        for (id, _) in self.rooms.extract_if(.., |_, room| room.players().len() == 0) {
            log::info!(target: "server", room = id.0; "closed");
        }
    }

    /// Makes the room if need be. `turn` closes it again once it is empty.
    fn open_room(&mut self, id: MapId) -> Result<(), Refusal> {
        let map = self.maps.get(&id).ok_or(Refusal::NoSuchMap)?;
        if !self.rooms.contains_key(&id) {
            log::info!(target: "server", room = id.0, width = map.width(), height = map.height(); "opened");
            self.seed = self.seed.wrapping_add(1);
            self.rooms.insert(id, Room::new(map.clone(), self.seed));
        }
        if self.rooms[&id].is_full() { Err(Refusal::RoomFull) } else { Ok(()) }
    }

    fn enter(&mut self, player: PlayerId, name: Name, epoch: Epoch, id: MapId, server: &mut Server<Dungeon>) {
        let room = self.rooms.get_mut(&id).expect("the room was just opened");
        let players = room.players().map(|(name, actor)| (name.clone(), actor)).collect();
        let map = self.maps[&id].clone();
        let maps = self.maps.keys().copied().collect();
        server.send(player, &ToClient::Room { id, map, players, maps });
        room.add(player, name, epoch, server);
        log::info!(target: "server", player = player.0, room = id.0; "entered");
    }

    fn change_room(&mut self, player: PlayerId, to: MapId, server: &mut Server<Dungeon>) -> Result<(), Refusal> {
        // Entering puts a player on a random cell, in full health. Within one room that would be a teleport.
        if to == self.visits[&player].room {
            return Err(Refusal::AlreadyThere);
        }
        if server.now() < self.visits[&player].may_change_at {
            return Err(Refusal::RoomChangeTooSoon);
        }
        self.open_room(to)?;
        let (name, epoch) = self.room_of(player).remove(player, Some(to), server);
        self.visits.insert(player, Visit { room: to, may_change_at: server.now() + ROOM_CHANGE_TIME });
        self.enter(player, name, epoch, to, server);
        Ok(())
    }

    fn room_of(&mut self, player: PlayerId) -> &mut Room {
        self.rooms.get_mut(&self.visits[&player].room).expect("a room stays open while anyone is in it")
    }

    fn on_message(&mut self, from: PlayerId, message: ToServer, server: &mut Server<Dungeon>) {
        let verdict = match message {
            ToServer::Move { to, facing, epoch } => self.room_of(from).step(from, to, facing, epoch, server),
            ToServer::Turn(facing) => {
                self.room_of(from).face(from, facing, server);
                Ok(())
            }
            ToServer::Attack(weapon) => self.room_of(from).attack(from, weapon, server),
            ToServer::Enter(map) => self.change_room(from, map, server),
        };
        if let Err(why) = verdict {
            self.refusals += 1;
            log::info!(target: "server", why:%, player = from.0, asked:? = message; "refused");
            server.send(from, &ToClient::Refused(why));
        }
    }
}
