//! What a key, a line or a bot tells the client to do. Orders wait their turn, so an honest client keeps the pace.

use std::collections::VecDeque;
use std::mem::discriminant;
use std::time::{Duration, Instant};

use super::Dungeon;
use super::cheats::Cheat;
use super::client::{DungeonClient, Topic};
use super::map::{Facing, MapId};
use super::protocol::{ToServer, Weapon};
use super::rules::{ARROW_RANGE, ARROW_STEP, COOLDOWN, ROOM_CHANGE_TIME, STEP_TIME};
use crate::run::ClientOutbox;

const MAX_ORDERS: usize = 4_096;
/// The server times a wait between arrivals. If the first message is delayed more than the second, it looks shorter.
const JITTER_MARGIN: Duration = Duration::from_millis(60);
const UNMEASURED_ROUND_TRIP: Duration = Duration::from_millis(300);
const LINES: &str = "up, down, left or right, with an optional count; face DIRECTION; punch; shoot; map N; where; \
    cheat teleport, wall, rapid or speed";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// A step if the way is free, and otherwise a turn.
    Walk(Facing),
    /// A step without looking.
    Barge(Facing),
    Face(Facing),
    Attack(Weapon),
    Enter(MapId),
    Where,
    Cheat(Cheat),
}

#[derive(Default)]
pub struct Orders {
    pub(super) waiting: VecDeque<Order>,
    may_step_at: Option<Instant>,
    may_attack_at: Option<Instant>,
    may_enter_at: Option<Instant>,
    /// Until then, something may still come of the last order.
    settles_at: Option<Instant>,
}

impl Orders {
    pub fn extend(&mut self, orders: Vec<Order>) -> Result<(), String> {
        if self.waiting.len() + orders.len() > MAX_ORDERS {
            return Err(format!("no more than {MAX_ORDERS} actions can wait"));
        }
        self.waiting.extend(orders);
        Ok(())
    }

    /// For keys and bots: of each kind of order, only the newest counts.
    pub fn press(&mut self, order: Order) {
        self.waiting.retain(|waiting| discriminant(waiting) != discriminant(&order));
        self.waiting.push_back(order);
    }

    pub fn is_busy(&self) -> bool {
        !self.waiting.is_empty() || self.settles_at.is_some()
    }

    /// How long `order` would have to wait.
    pub fn wait_for(&self, order: Order, now: Instant) -> Duration {
        let ready_at = match order {
            Order::Walk(_) | Order::Barge(_) | Order::Cheat(_) => self.may_step_at,
            Order::Attack(_) => self.may_attack_at,
            Order::Enter(_) => self.may_enter_at,
            Order::Where => self.settles_at,
            Order::Face(_) => None,
        };
        ready_at.map_or(Duration::ZERO, |at| at.saturating_duration_since(now))
    }
}

impl DungeonClient {
    /// Carries out the orders that are due, and returns when to be called again.
    pub(super) fn follow_orders(&mut self, out: &mut ClientOutbox<Dungeon>) -> Option<Instant> {
        let (now, round_trip) = (out.now(), out.round_trip().unwrap_or(UNMEASURED_ROUND_TRIP));
        self.orders.settles_at.take_if(|at| *at <= now);
        while let Some(&order) = self.orders.waiting.front() {
            let wait = self.orders.wait_for(order, now);
            if !wait.is_zero() {
                return Some(now + wait);
            }
            self.orders.waiting.pop_front();
            if order != Order::Where {
                self.orders.settles_at = Some(now + ARROW_STEP * ARROW_RANGE + round_trip);
            }
            self.carry_out(order, out);
            if matches!(order, Order::Enter(_) | Order::Barge(_) | Order::Cheat(_)) {
                // The server is likely to place you, and would drop any step that left before you knew.
                self.orders.may_step_at = Some(now + STEP_TIME + round_trip);
            }
        }
        self.orders.settles_at
    }

    fn carry_out(&mut self, order: Order, out: &mut ClientOutbox<Dungeon>) {
        match order {
            Order::Enter(map) => {
                self.orders.may_enter_at = Some(out.now() + ROOM_CHANGE_TIME + JITTER_MARGIN);
                out.send(&ToServer::Enter(map));
            }
            Order::Where => self.note(Topic::Other, format!("at {} facing {}", self.cell, self.facing.word()), out),
            _ if !self.is_alive() => {}
            Order::Walk(facing) if !self.is_free(self.cell.next(facing)) => self.turn(facing, out),
            Order::Walk(facing) | Order::Barge(facing) => {
                self.orders.may_step_at = Some(out.now() + STEP_TIME);
                self.claim(self.cell.next(facing), facing, out);
            }
            Order::Face(facing) => self.turn(facing, out),
            Order::Attack(weapon) => {
                self.orders.may_attack_at = Some(out.now() + COOLDOWN + JITTER_MARGIN);
                out.send(&ToServer::Attack(weapon));
            }
            Order::Cheat(cheat) => self.cheat(cheat, out),
        }
    }
}

/// A line of plain mode.
pub fn parse(line: &str) -> Result<Vec<Order>, String> {
    let facing = |word: &str| Facing::ALL.into_iter().find(|facing| facing.word() == word);
    let count = |word: &str| word.parse().ok().filter(|&count| count <= MAX_ORDERS);
    let line = line.to_lowercase();
    let orders = match line.split_whitespace().collect::<Vec<_>>()[..] {
        [] => Some(Vec::new()),
        ["punch"] => Some(vec![Order::Attack(Weapon::Punch)]),
        ["shoot"] => Some(vec![Order::Attack(Weapon::Arrow)]),
        ["where"] => Some(vec![Order::Where]),
        ["face", way] => facing(way).map(|facing| vec![Order::Face(facing)]),
        ["map", number] => number.parse().ok().map(|number| vec![Order::Enter(MapId(number))]),
        ["cheat", name] => Cheat::ALL.into_iter().find(|it| it.word() == name).map(|it| vec![Order::Cheat(it)]),
        [way] => facing(way).map(|facing| vec![Order::Walk(facing)]),
        [way, steps] => facing(way).zip(count(steps)).map(|(facing, steps)| vec![Order::Walk(facing); steps]),
        _ => None,
    };
    orders.ok_or_else(|| format!("the actions are: {LINES}"))
}
