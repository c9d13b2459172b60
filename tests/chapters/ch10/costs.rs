//! What each player costs, and how rooms share a tick.

use std::time::Duration;

use socketlab::app::Screen;
use socketlab::games::swarm::client::SwarmClient;
use socketlab::games::swarm::protocol::{Savings, Swarm};
use socketlab::games::swarm::screen::SwarmScreen;
use socketlab::games::swarm::server::SwarmServer;
use socketlab::transport::TransportKind::Udp;

use super::{SECOND, crowd};
use crate::common::{self, Playtest};

fn bytes_each(sim: &mut Playtest<Swarm>, time: Duration) -> u64 {
    let before = sim.server().meter.totals;
    sim.run_for(time);
    let after = sim.server().meter.totals;
    (after.bytes - before.bytes) / (after.player_ticks - before.player_ticks)
}

#[test]
fn a_hundred_tanks_cost_300_bytes_each_or_400_on_a_slow_link() {
    for (link, most) in [("perfect", 300), ("delay=50ms", 400)] {
        let mut sim = crowd(100, 100, Savings::Deltas, link);
        sim.run_for(2 * SECOND);
        let bytes = bytes_each(&mut sim, SECOND);
        assert!(bytes <= most, "{bytes} on {link}");
        assert_eq!(sim.client(0).tank.scene(sim.now()).tanks.len(), 100);
    }
}

#[test]
fn bytes_fall_at_each_step_and_the_screen_fits_any_window() {
    let mut sim = crowd(40, 100, Savings::Full, "perfect");
    sim.run_for(2 * SECOND);
    let bytes = Savings::ALL.map(|savings| {
        sim.server_mut().savings = savings;
        bytes_each(&mut sim, SECOND / 2)
    });
    assert!(bytes.is_sorted_by(|before, after| 4 * after < 3 * before), "{bytes:?}");
    assert!(sim.seats().iter().all(|seat| seat.net.ending().is_none()));
    let mut screen = SwarmScreen::new(None, None);
    screen.update(sim.seat_mut(0));
    common::draw_at_every_size(&mut screen, &sim);
    assert!(common::draw(&mut screen, &sim, 80, 16).contains("40 players"));
}

#[test]
fn rooms_fill_in_turn_and_a_long_tick_reaches_them_all() {
    let mut sim = crowd(150, 16, Savings::Near, "perfect");
    let sizes = |sim: &Playtest<Swarm>| Vec::from_iter(sim.server().rooms.iter().map(|room| room.headcount()));
    assert_eq!(sizes(&sim), [16, 16, 16, 16, 16, 16, 16, 16, 16, 6]);
    sim.seat_mut(3).net.leave();
    sim.run_for(SECOND / 4);
    sim.join("late", Udp, SwarmClient::new(true), None);
    sim.run_for(SECOND / 4);
    assert_eq!(sizes(&sim)[9], 6);
    assert!(sim.server().rooms.iter().all(|room| room.world.tick == sim.server().rooms[0].world.tick));
    assert_eq!(
        [16, 100, 400].map(|size| SwarmServer::new(size, Savings::Near, 1).field.side() as u16),
        [1024, 2048, 4096]
    );
}
