//! Chapter 10: the swarm. The helpers here set up a crowd in simulation.

mod costs;
mod nonsense;
mod program;
mod snapshots;

use std::time::Duration;

use proptest::prelude::*;
use socketlab::app::Bot;
use socketlab::games::swarm::bot::Wanderer;
use socketlab::games::swarm::client::SwarmClient;
use socketlab::games::swarm::protocol::{Savings, Swarm};
use socketlab::games::swarm::server::SwarmServer;
use socketlab::games::tanks::protocol::{Input, Trigger};
use socketlab::games::tanks::rules::{Lever, Levers};
use socketlab::transport::TransportKind::Udp;

use crate::common::Playtest;

const SECOND: Duration = Duration::from_secs(1);

/// Seat 0 looks at what it is sent, as yours does, and the rest are the crowd.
fn crowd(players: u64, room_size: u16, savings: Savings, link: &str) -> Playtest<Swarm> {
    let server = SwarmServer::new(room_size, savings, 1);
    let mut sim = Playtest::new(server, link.parse().unwrap(), 1);
    for seed in 0..players {
        let client = SwarmClient::new(seed == 0);
        sim.join(&format!("bot {seed}"), Udp, client, Some(Box::new(Wanderer::new(seed))));
    }
    assert!(sim.run_until(30 * SECOND, |sim| sim.seats().iter().all(|seat| seat.is_playing())));
    sim
}

fn inputs() -> impl Strategy<Value = Input> {
    let lever = || prop_oneof![Just(Lever::Plus), Just(Lever::Minus), Just(Lever::Off)];
    let trigger = prop_oneof![Just(Trigger::Idle), Just(Trigger::Fire), any::<u64>().prop_map(Trigger::FireAsSeen)];
    (lever(), lever(), trigger)
        .prop_map(|(throttle, turn, trigger)| Input { levers: Levers { throttle, turn }, trigger })
}
