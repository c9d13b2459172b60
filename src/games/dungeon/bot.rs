//! A dungeon bot: it hunts the nearest player, and is slow enough to be beaten.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::client::{DungeonClient, Topic};
use super::map::{Cell, Facing, Ground, MapId};
use super::orders::Order;
use super::protocol::{Dungeon, Weapon};
use super::rules::ARROW_RANGE;
use crate::app::Bot;
use crate::multiplayer::Client;

const THINKING_MS: Range<u64> = 220..380;
/// How often it holds its fire when it has a shot, and how often it takes a step for no reason.
const HESITATION: f64 = 0.4;
const WHIM: f64 = 0.15;
/// The most cells that it looks at to find a way, whatever the size of the map.
const SEARCH_CELLS: usize = 600;

pub struct DungeonBot {
    random: ChaCha8Rng,
    acts_at: Option<Instant>,
}

impl DungeonBot {
    fn decide(&mut self, client: &DungeonClient, now: Instant) -> Option<Order> {
        if let Some(follow) = trail(client).map(Order::Enter) {
            return client.orders.wait_for(follow, now).is_zero().then_some(follow);
        }
        let anywhere = Order::Walk(Facing::ALL[self.random.random_range(0..4)]);
        let prey = client.rivals().map(|rival| rival.cell).min_by_key(|&cell| client.cell.steps_to(cell));
        let Some(prey) = prey else { return Some(anywhere) };
        if self.random.random_bool(WHIM) {
            return Some(anywhere);
        }
        let attack = Order::Attack(if client.cell.steps_to(prey) == 1 { Weapon::Punch } else { Weapon::Arrow });
        match line_of_fire(client, prey) {
            Some(way) if way != client.facing => Some(Order::Face(way)),
            Some(way) if !client.orders.wait_for(attack, now).is_zero() => Some(Order::Walk(way)),
            Some(_) => {
                let hesitates = self.random.random_bool(HESITATION);
                if hesitates { None } else { Some(attack) }
            }
            None => Some(first_step(client, prey).map_or(anywhere, Order::Walk)),
        }
    }
}

impl Bot<DungeonClient> for DungeonBot {
    fn new(seed: u64) -> Self {
        Self { random: ChaCha8Rng::seed_from_u64(seed), acts_at: None }
    }

    fn play(&mut self, client: &mut DungeonClient, net: &mut Client<Dungeon>) -> Option<Instant> {
        if self.acts_at.is_none_or(|at| net.now() >= at) {
            let thinking = Duration::from_millis(self.random.random_range(THINKING_MS));
            self.acts_at = Some(net.now() + thinking);
            if let Some(order) = self.decide(client, net.now()) {
                client.orders.press(order);
            }
        }
        self.acts_at
    }
}

/// Where the room's earliest player went. In `solo` that is you, so you have company on every map.
fn trail(client: &DungeonClient) -> Option<MapId> {
    client.news.iter().find_map(|news| match news.topic {
        Topic::Left(id, to) if client.players.keys().all(|&other| id < other) => to,
        _ => None,
    })
}

fn line_of_fire(client: &DungeonClient, prey: Cell) -> Option<Facing> {
    Facing::ALL.into_iter().find(|&way| {
        let flight = client.cell.ray(way).take(ARROW_RANGE as usize);
        flight.take_while(|&cell| client.ground(cell) == Ground::Floor).any(|cell| cell == prey)
    })
}

/// A way that the search may follow further. The fields are in the order in which ways are compared.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    /// The length of the whole way, at best.
    length: u32,
    steps_left: u32,
    end: Cell,
    walked: u32,
    /// An index into [`Facing::ALL`].
    first_step: Option<usize>,
}

/// An A* search for `goal`. If that is too far, the way to the nearest cell that it found.
fn first_step(client: &DungeonClient, goal: Cell) -> Option<Facing> {
    let start = Way { length: 0, steps_left: u32::MAX, end: client.cell, walked: 0, first_step: None };
    let mut nearest = (start.steps_left, start.first_step);
    let mut seen = HashSet::from([start.end]);
    let mut open = BinaryHeap::from([Reverse(start)]);
    while let Some(Reverse(way)) = open.pop() {
        nearest = nearest.min((way.steps_left, way.first_step));
        if way.steps_left == 0 || seen.len() > SEARCH_CELLS {
            break;
        }
        for (index, facing) in Facing::ALL.into_iter().enumerate() {
            let end = way.end.next(facing);
            if client.ground(end) == Ground::Floor && seen.insert(end) {
                let steps_left = end.steps_to(goal);
                let walked = way.walked + 1;
                let first_step = way.first_step.or(Some(index));
                open.push(Reverse(Way {
                    length: steps_left.saturating_add(walked),
                    steps_left,
                    end,
                    walked,
                    first_step,
                }));
            }
        }
    }
    let (_, first_step) = nearest;
    first_step.map(|index| Facing::ALL[index])
}
