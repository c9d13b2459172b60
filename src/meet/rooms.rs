//! Who is at a rendezvous: each room's host and guests, and how many places one household may hold.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::budget::Household;
use super::wire::{GuestId, Owner, Refusal, Role, RoomId};
use crate::transport::udp::Path;

const MAX_ROOMS: usize = 4_096;
const MAX_GUESTS: usize = 16_384;
/// Those two grow with one household's share, so that it always takes this many to fill the rendezvous.
const HOUSEHOLDS: usize = 64;
const MAX_GUESTS_IN_A_ROOM: usize = 64;
/// A host or a guest that has not asked for this long is gone.
const IDLE: Duration = Duration::from_secs(15);
/// For this long after that, a room's guests are told that its host has left.
const REMEMBERED: Duration = Duration::from_secs(120);

struct Room {
    owner: Owner,
    /// `None` once it has left.
    host: Option<Path>,
    last_heard: Instant,
    guests: usize,
}

struct Guest {
    room: RoomId,
    path: Path,
    last_heard: Instant,
    /// Whose places it counts against, wherever it has moved since.
    household: Household,
}

#[derive(Default)]
struct Places {
    rooms: Vec<RoomId>,
    guests: usize,
}

pub struct Rooms {
    rooms: HashMap<RoomId, Room>,
    guests: HashMap<GuestId, Guest>,
    places: HashMap<Household, Places>,
    /// The most that one household may have.
    rooms_each: usize,
    guests_each: usize,
}

impl Rooms {
    pub fn new(rooms_each: usize) -> Self {
        Self {
            rooms: HashMap::new(),
            guests: HashMap::new(),
            places: HashMap::new(),
            rooms_each,
            guests_each: 2 * rooms_each,
        }
    }

    pub fn room_count(&self) -> usize {
        self.rooms.len()
    }

    pub fn guest_count(&self) -> usize {
        self.guests.len()
    }

    pub fn open(&mut self, id: RoomId, owner: Owner, from: Path, now: Instant) -> Result<(), Refusal> {
        let guests = match self.rooms.get(&id) {
            Some(room) if room.host.is_some() && room.owner != owner => return Err(Refusal::RoomTaken),
            // The owner may be at a new address, if its router has forgotten it.
            Some(room) => room.guests,
            None => {
                self.take_place_for(id, Household::of(from.remote))?;
                0
            }
        };
        self.rooms.insert(id, Room { owner, host: Some(from), last_heard: now, guests });
        Ok(())
    }

    fn take_place_for(&mut self, id: RoomId, household: Household) -> Result<(), Refusal> {
        let own = &mut self.places.entry(household).or_default().rooms;
        let most_rooms = MAX_ROOMS.max(HOUSEHOLDS * self.rooms_each);
        if own.len() >= self.rooms_each || self.rooms.len() >= most_rooms {
            // A class that starts its servers again and again is not kept out by the rooms that it has left.
            let is_deserted = |id: &RoomId| self.rooms[id].host.is_none() && self.rooms[id].guests == 0;
            let place = own.iter().position(is_deserted).ok_or(Refusal::Full)?;
            let deserted = own.remove(place);
            self.rooms.remove(&deserted);
        }
        own.push(id);
        Ok(())
    }

    pub fn join(&mut self, id: RoomId, guest: GuestId, path: Path, now: Instant) -> Result<(), Refusal> {
        let room = self.rooms.get_mut(&id).ok_or(Refusal::UnknownRoom)?;
        if room.host.is_none() {
            return Err(Refusal::HostLeft);
        }
        let household = match self.guests.get(&guest) {
            Some(known) if known.room != id => return Err(Refusal::UnknownRoom),
            Some(known) => known.household,
            None => {
                let household = Household::of(path.remote);
                let places = self.places.entry(household).or_default();
                let is_full = self.guests.len() >= MAX_GUESTS.max(HOUSEHOLDS * self.guests_each);
                if is_full || room.guests >= MAX_GUESTS_IN_A_ROOM || places.guests >= self.guests_each {
                    return Err(Refusal::Full);
                }
                room.guests += 1;
                places.guests += 1;
                household
            }
        };
        self.guests.insert(guest, Guest { room: id, path, last_heard: now, household });
        Ok(())
    }

    pub fn leave(&mut self, id: RoomId, role: Role, now: Instant) {
        match (role, self.rooms.get_mut(&id)) {
            (Role::Host(owner), Some(room)) if owner == room.owner => {
                room.host = None;
                room.last_heard = now;
            }
            (Role::Guest(guest), _) if self.guests.get(&guest).is_some_and(|guest| guest.room == id) => {
                self.remove_guest(guest);
            }
            _ => {}
        }
    }

    /// The host if `from` is that guest, and the guest if it is the host.
    pub fn other_end(&self, from: SocketAddr, guest: GuestId) -> Option<Path> {
        let guest = self.guests.get(&guest)?;
        match self.rooms.get(&guest.room)?.host? {
            host if from == guest.path.remote => Some(host),
            host if from == host.remote => Some(guest.path),
            _ => None,
        }
    }

    /// Where every host and guest is.
    pub fn addresses(&self) -> impl Iterator<Item = SocketAddr> {
        let hosts = self.rooms.values().filter_map(|room| room.host);
        let guests = self.guests.values().map(|guest| guest.path);
        hosts.chain(guests).map(|path| path.remote)
    }

    /// Forgets those who have fallen silent.
    pub fn sweep(&mut self, now: Instant) {
        let silent = self.guests.iter().filter(|(_, guest)| now >= guest.last_heard + IDLE);
        let silent: Vec<GuestId> = silent.map(|(&id, _)| id).collect();
        for guest in silent {
            self.remove_guest(guest);
        }
        self.rooms.retain(|_, room| {
            if now >= room.last_heard + IDLE {
                room.host = None;
            }
            now < room.last_heard + REMEMBERED
        });
        self.places.retain(|_, places| {
            places.rooms.retain(|id| self.rooms.contains_key(id));
            !places.rooms.is_empty() || places.guests > 0
        });
    }

    fn remove_guest(&mut self, id: GuestId) {
        let Some(guest) = self.guests.remove(&id) else { return };
        if let Some(room) = self.rooms.get_mut(&guest.room) {
            room.guests -= 1;
        }
        if let Some(places) = self.places.get_mut(&guest.household) {
            places.guests -= 1;
        }
    }
}
