//! Chapter 9: tanks. The helpers here set up a battle in simulation.

mod program;
mod rules;
mod screen;
mod techniques;

use std::time::Duration;

use socketlab::app::Bot;
use socketlab::games::tanks::battle::Battle;
use socketlab::games::tanks::bot::Hunter;
use socketlab::games::tanks::client::TankClient;
use socketlab::games::tanks::controls::{Controls, Techniques};
use socketlab::games::tanks::protocol::Tanks;
use socketlab::games::tanks::rules::Tank;
use socketlab::games::tanks::server::TankServer;
use socketlab::transport::TransportKind::Udp;

use crate::common::Playtest;

const SECOND: Duration = Duration::from_secs(1);
const SLOW: &str = "delay=75ms";
const OPEN_FIELD: (u16, u16) = (8192, 0);
const USUAL_FIELD: (u16, u16) = (1024, 3);

/// Seat 0 has `techniques`, and `rivals` bots follow it. Everyone is in when this returns.
fn battle(field: (u16, u16), link: &str, techniques: Techniques, you: Option<u64>, rivals: u64) -> Playtest<Tanks> {
    let server = TankServer::new(Battle::on_new_field(field.0, field.1, 3).unwrap());
    let mut sim = Playtest::new(server, link.parse().unwrap(), 3);
    let hunter = |seed| Box::new(Hunter::new(seed)) as Box<dyn Bot<TankClient>>;
    sim.join("you", Udp, TankClient::new(techniques), you.map(hunter));
    for seed in 1..=rivals {
        sim.join(&format!("bot {seed}"), Udp, TankClient::new(Techniques::ALL), Some(hunter(seed)));
    }
    assert!(sim.run_until(10 * SECOND, |sim| sim.seats().iter().all(|seat| seat.is_playing())));
    sim
}

fn controls(sim: &mut Playtest<Tanks>) -> &mut Controls {
    &mut sim.seat_mut(0).client.controls
}

fn on_server(sim: &Playtest<Tanks>) -> Tank {
    sim.server().battle.tank(sim.client(0).you).unwrap()
}
