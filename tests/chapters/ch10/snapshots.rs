//! Whatever is lost, what a client decodes is what the server had.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use socketlab::games::swarm::encoder::{Baselines, SIGHT, SnapshotEncoder};
use socketlab::games::swarm::protocol::{Form, Savings};
use socketlab::games::swarm::snapshot::Snapshot;
use socketlab::games::tanks::battle::Battle;
use socketlab::games::tanks::field::Field;
use socketlab::netcode::{InputNumber, Tick};

use super::{SECOND, crowd, inputs};
use crate::common;

#[test]
fn on_an_awful_link_every_client_holds_exactly_the_servers_world() {
    let mut sim = crowd(6, 6, Savings::Deltas, "delay=60ms,jitter=30ms,loss=25%,burst=4,reorder=10%,duplicate=5%");
    let mut worlds = BTreeMap::new();
    let mut compared = 0;
    sim.run_until(20 * SECOND, |sim| {
        let world = &sim.server().rooms[0].world;
        if worlds.insert(world.tick, world.clone()).is_none() {
            for (tick, held) in sim.seats().iter().filter_map(|seat| seat.client.snapshots.newest()) {
                compared += worlds.get(&tick).inspect(|&world| assert_eq!(held, world)).iter().count();
            }
        }
        false
    });
    assert!(compared > 3000 && sim.seats().iter().all(|seat| seat.net.ending().is_none()));
}

/// In how many ticks a packet arrives, if it does.
fn fate() -> impl Strategy<Value = Option<u32>> {
    proptest::option::weighted(0.6, prop_oneof![4 => 0..6u32, 1 => 0..50u32])
}

proptest! {
    #![proptest_config(common::seeded(40))]

    #[test]
    fn every_decoded_delta_equals_the_servers_state_under_any_loss_and_reordering(
        seed: u64, ticks in vec((inputs(), fate(), fate(), 0..60usize), 120),
    ) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut battle = Battle::new(Field::new(1800, 5, &mut random), random);
        let mut ids = Vec::from_iter((0..12).filter_map(|_| battle.add()));
        let mut feeds = [Baselines::default(), Baselines::default()];
        let mut savings = Savings::Near;
        let mut downward = Vec::new();
        let mut upward = Vec::new();
        let mut held = BTreeMap::new();
        for (now, (input, down, up, event)) in (1..).zip(ticks) {
            match event {
                0..4 => savings = Savings::ALL[event],
                4 if ids.len() > 2 => battle.remove(ids.remove(2)),
                5 => ids.extend(battle.add()),
                _ => {}
            }
            for &id in &ids {
                battle.apply(id, InputNumber(now), input, Tick(now));
            }
            battle.finish_tick(Tick(now));
            let mut encoder = SnapshotEncoder::new(&battle, Tick(now), savings);
            for (player, feed) in feeds.iter_mut().enumerate() {
                let at = battle.tank(ids[player]).unwrap().pose.at;
                let (form, body) = encoder.next_for(feed, at);
                let sent = feed.sent(Tick(now)).unwrap().clone();
                for state in battle.tanks() {
                    let is_owed = savings != Savings::Near || state.tank.pose.at.distance(at) < SIGHT;
                    prop_assert!(sent.world().tank(state.id) == encoder.world.world().tank(state.id) || !is_owed);
                }
                // The second player has the first's luck the other way round.
                let (down, up) = if player == 0 { (down, up) } else { (up, down) };
                downward.extend(down.map(|delay| (now + delay, player, form, body, sent, up)));
            }
            for (_, player, form, body, sent, up) in downward.extract_if(.., |packet| packet.0 == now) {
                let decoded = match form {
                    Form::Full => Snapshot::decode_full(sent.tick, &body),
                    Form::Quantised => Snapshot::decode(sent.tick, &body, None, &battle.field),
                    Form::Delta(age) => {
                        let baseline = &held[&(player, sent.tick.0 - u32::from(age))];
                        Snapshot::decode(sent.tick, &body, Some(baseline), &battle.field)
                    }
                };
                prop_assert_eq!(decoded.as_ref(), Some(&sent));
                held.insert((player, sent.tick.0), decoded.unwrap());
                upward.extend(up.map(|delay| (now + delay, player, sent.tick)));
            }
            for (_, player, tick) in upward.extract_if(.., |ack| ack.0 == now) {
                feeds[player].acknowledge(tick);
            }
        }
    }
}
