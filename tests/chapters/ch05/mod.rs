//! Chapter 5: reliability. The helpers here set up the bench in simulation.

mod nonsense;
mod program;
mod screen;
mod switches;

use std::time::Duration;

use socketlab::app::GameClient;
use socketlab::games::reliable::client::ReliableClient;
use socketlab::games::reliable::protocol::Reliable;
use socketlab::games::reliable::results::Figures;
use socketlab::games::reliable::server::ReliableServer;
use socketlab::transport::TransportKind::Udp;

use crate::common::Playtest;

const LOSSY: &str = "delay=50ms,loss=10%";

/// A player who has just turned on the named switches.
fn bench(link: &str, switches: &str) -> Playtest<Reliable> {
    let mut sim = Playtest::<Reliable>::new(ReliableServer::default(), link.parse().unwrap(), 1);
    sim.join("Ann", Udp, ReliableClient::new(true), None);
    assert!(sim.run_until(Duration::from_secs(10), |sim| sim.seats()[0].is_playing()));
    for name in switches.split_whitespace() {
        let seat = sim.seat_mut(0);
        seat.client.line(&format!("{name} on"), &mut seat.net).unwrap();
    }
    sim
}

fn figures(link: &str, switches: &str) -> Figures {
    let mut sim = bench(link, switches);
    sim.run_for(Duration::from_secs(25));
    sim.client(0).results.figures().pop().unwrap()
}
