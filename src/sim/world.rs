//! The pretend network: a clock, port numbers, and a link between each pair of ports that talk.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::pipe::Pipe;
use crate::link::{Direction, Link, LinkQueue, LinkSpec, Router, Schedule, TurnedAway};
use crate::transport::earliest;

/// A path that has carried nothing for this long is forgotten. Any connection on it has a heartbeat sooner.
const PATH_IDLE: Duration = Duration::from_secs(15);
/// What a bind to port 0 gets.
const FREE_PORTS: RangeInclusive<u16> = 10_001..=u16::MAX;
/// Each path and pipe takes the next seed, so the runs of two seeds start this many bits apart.
const SEED_SPACING_BITS: u32 = 20;

/// One pretend machine and its clock. Only the port of an address matters on it, unless you [add homes](Self::add_home).
/// A clone is the same machine.
#[derive(Clone)]
pub struct Sim {
    world: Arc<Mutex<World>>,
    pub(super) place: Option<Place>,
}

/// An open UDP port.
pub(super) struct Inbox {
    pub place: Option<Place>,
    /// Each with where it came from.
    pub datagrams: VecDeque<(SocketAddr, Vec<u8>)>,
}

/// Names one of a [`Sim`]'s homes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Home(pub(super) usize);

/// Where a simulated machine is, unless it is the plain one that a new [`Sim`] has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Place {
    pub home: Home,
    pub ip: IpAddr,
}

/// A datagram that has crossed between two homes, or has been turned away at the second.
#[derive(Clone, Debug)]
pub struct Passage {
    /// Since the simulation began.
    pub at: Duration,
    /// Both as the internet sees them.
    pub from: SocketAddr,
    pub to: SocketAddr,
    pub datagram: Vec<u8>,
    pub fate: Result<(), TurnedAway>,
}

/// One direction between two UDP ports.
pub(super) struct Path {
    pub direction: Direction,
    pub queue: LinkQueue<Vec<u8>>,
    pub last_used: Instant,
}

pub(super) struct World {
    pub start: Instant,
    pub now: Instant,
    pub schedule: Schedule,
    next_seed: u64,
    last_port: u16,
    /// Datagrams on their way, by source and destination.
    pub paths: BTreeMap<(SocketAddr, SocketAddr), Path>,
    /// By port. No two machines have the same.
    pub inboxes: BTreeMap<u16, Inbox>,
    pub routers: Vec<Router>,
    pub machines: u32,
    pub passages: Option<Vec<Passage>>,
    /// Something was sent within a home since the clock last moved.
    pub has_local_arrival: bool,
    /// Each TCP connection, by its client's port.
    pub pipes: BTreeMap<u16, Pipe>,
    /// For each listening TCP port, the connections that it has not accepted yet.
    pub backlogs: BTreeMap<u16, VecDeque<u16>>,
}

impl Sim {
    /// Each client gets a `link` of its own to its server, which applies in both directions.
    pub fn new(link: LinkSpec, seed: u64) -> Self {
        let next_seed = link.seed.unwrap_or(seed) << SEED_SPACING_BITS;
        let now = Instant::now();
        let schedule = Schedule::new(&link.into(), now);
        let world = World {
            start: now,
            now,
            schedule,
            next_seed,
            last_port: *FREE_PORTS.end(),
            paths: BTreeMap::new(),
            inboxes: BTreeMap::new(),
            routers: Vec::new(),
            machines: 0,
            passages: None,
            has_local_arrival: false,
            pipes: BTreeMap::new(),
            backlogs: BTreeMap::new(),
        };
        Self { world: Arc::new(Mutex::new(world)), place: None }
    }

    /// The virtual time.
    pub fn now(&self) -> Instant {
        self.world().now
    }

    /// How far the clock has been moved.
    pub fn elapsed(&self) -> Duration {
        let world = self.world();
        world.now - world.start
    }

    /// Changes every link, also for those who are connected. `"loss=100%"` pulls the cable.
    pub fn set_link(&self, link: LinkSpec) {
        self.follow(&link.into());
    }

    /// The same for a link whose directions differ, or that has a script or traces. Those start now.
    pub fn follow(&self, link: &Link) {
        let mut world = self.world();
        world.schedule = Schedule::new(link, world.now);
        world.apply_conditions();
    }

    /// When something next arrives anywhere, for a loop that jumps from one event to the next.
    pub fn next_deadline(&self) -> Option<Instant> {
        let world = self.world();
        let streams = world.pipes.values().map(|pipe| pipe.next_deadline(world.now));
        let datagrams = world.paths.values().map(|path| path.queue.next_deadline());
        let local_arrival = world.has_local_arrival.then_some(world.now);
        earliest([earliest(datagrams), earliest(streams), world.schedule.next_change(), local_arrival])
    }

    /// Moves the clock, and delivers what has arrived by then.
    pub fn advance(&self, time: Duration) {
        let world = &mut *self.world();
        world.now += time;
        let now = world.now;
        world.has_local_arrival = false;
        let mut arrivals = Vec::new();
        for (&ends, path) in &mut world.paths {
            while let Some(datagram) = path.queue.pop(now) {
                arrivals.push((ends, datagram));
            }
        }
        for ((from, to), datagram) in arrivals {
            world.arrive(from, to, datagram);
        }
        world.paths.retain(|_, path| now < path.last_used + PATH_IDLE || path.queue.next_deadline().is_some());
        for pipe in world.pipes.values_mut() {
            pipe.advance_to(now);
        }
        if world.schedule.advance(now) {
            world.apply_conditions();
        }
    }

    pub(super) fn world(&self) -> MutexGuard<'_, World> {
        // Sockets come here as they are dropped, and a second panic would hide the first.
        self.world.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn at(&self, place: Place) -> Self {
        Self { world: self.world.clone(), place: Some(place) }
    }
}

impl World {
    fn apply_conditions(&mut self) {
        let ways = &self.schedule.ways;
        for path in self.paths.values_mut() {
            path.queue.set_conditions(&ways[path.direction as usize]);
        }
        for pipe in self.pipes.values_mut() {
            pipe.set_conditions(ways);
        }
    }

    pub fn fresh_seed(&mut self) -> u64 {
        self.next_seed = self.next_seed.wrapping_add(1);
        self.next_seed
    }

    /// The next that is free, going round.
    pub fn fresh_port(&mut self) -> io::Result<u16> {
        let later = (self.last_port..=*FREE_PORTS.end()).skip(1);
        let is_free = |port: &u16| {
            !self.pipes.contains_key(port) && !self.inboxes.contains_key(port) && !self.backlogs.contains_key(port)
        };
        self.last_port = later.chain(FREE_PORTS).find(is_free).ok_or(io::ErrorKind::AddrNotAvailable)?;
        Ok(self.last_port)
    }

    /// When both ends have let go, nobody can read what is left in it.
    pub fn let_go_of_pipe(&mut self, client_port: u16) {
        let Some(pipe) = self.pipes.get_mut(&client_port) else { return };
        pipe.holders -= 1;
        if pipe.holders == 0 {
            self.pipes.remove(&client_port);
        }
    }

    /// The port for a bind to `wanted`, where 0 means any.
    pub fn port_for(&mut self, wanted: u16, is_taken: bool) -> io::Result<u16> {
        match wanted {
            0 => self.fresh_port(),
            _ if is_taken => Err(io::ErrorKind::AddrInUse.into()),
            port => Ok(port),
        }
    }
}

pub(super) fn address_of(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}
