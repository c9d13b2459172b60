//! Carrying out orders, at the pace that the rules allow.

use std::time::{Duration, Instant};

use super::cheats::cheat;
use super::client::{DungeonClient, Topic};
use super::orders::Order;
use super::protocol::{Dungeon, ToServer};
use super::rules::{ARROW_RANGE, ARROW_STEP, COOLDOWN, ROOM_CHANGE_TIME, STEP_TIME};
use crate::multiplayer::Client;

/// The server times a wait between arrivals. If the first message is delayed more than the second, it looks shorter.
const JITTER_MARGIN: Duration = Duration::from_millis(60);
const UNMEASURED_ROUND_TRIP: Duration = Duration::from_millis(300);

/// Carries out the orders that are due, and returns when to be called again.
pub(super) fn follow_orders(client: &mut DungeonClient, net: &mut Client<Dungeon>, now: Instant) -> Option<Instant> {
    let round_trip = net.round_trip().unwrap_or(UNMEASURED_ROUND_TRIP);
    if client.orders.settles_at.is_some_and(|at| at <= now) {
        client.orders.settles_at = None;
    }
    while let Some(&order) = client.orders.waiting.front() {
        let wait = client.orders.wait_for(order, now);
        if !wait.is_zero() {
            return Some(now + wait);
        }
        client.orders.waiting.pop_front();
        if order != Order::Where {
            client.orders.settles_at = Some(now + ARROW_STEP * ARROW_RANGE + round_trip);
        }
        carry_out(client, order, net);
        if matches!(order, Order::Enter(_) | Order::Barge(_) | Order::Cheat(_)) {
            // The server is likely to place you, and would drop any step that left before you knew.
            client.orders.may_step_at = Some(now + STEP_TIME + round_trip);
        }
    }
    client.orders.settles_at
}

fn carry_out(client: &mut DungeonClient, order: Order, net: &mut Client<Dungeon>) {
    match order {
        Order::Enter(map) => {
            client.orders.may_enter_at = Some(net.now() + ROOM_CHANGE_TIME + JITTER_MARGIN);
            net.send(&ToServer::Enter(map));
        }
        Order::Where => client.note(Topic::Other, format!("at {} facing {}", client.cell, client.facing.word()), net),
        _ if !client.is_alive() => {}
        Order::Walk(facing) if !client.is_free(client.cell.next(facing)) => client.face(facing, net),
        Order::Walk(facing) | Order::Barge(facing) => {
            client.orders.may_step_at = Some(net.now() + STEP_TIME);
            client.claim(client.cell.next(facing), facing, net);
        }
        Order::Face(facing) => client.face(facing, net),
        Order::Attack(weapon) => {
            client.orders.may_attack_at = Some(net.now() + COOLDOWN + JITTER_MARGIN);
            net.send(&ToServer::Attack(weapon));
        }
        Order::Cheat(kind) => cheat(client, kind, net),
    }
}
