//! The rendezvous forgets rooms as fast as they go.

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::common::rendezvous::{ACCEPTED, Bench, guest, host, machine};
use crate::heap;

#[test]
fn it_holds_1000_rooms_among_junk_and_churn_with_flat_memory() {
    let mut bench = Bench::new();
    let mut luck = ChaCha8Rng::seed_from_u64(1);
    let mut held = Vec::with_capacity(100);
    for round in 0..60 {
        bench.now += Duration::from_secs(10);
        // Beside the rooms that stay, a hundred come in each round. Half of those leave, and half just fall silent.
        for room in (0..1_000).chain(10_000 + 100 * round..10_100 + 100 * round) {
            let ann = machine(2 * room);
            let bo = machine(2 * room + 1);
            assert_eq!(
                [bench.ask(ann, room, &host(room), false), bench.ask(bo, room, &guest(room), false)],
                [ACCEPTED; 2]
            );
            let mut junk = Vec::from_iter((0..luck.random_range(1..60)).map(|_| luck.random::<u8>()));
            junk[0] = luck.random_range(31..36);
            let stranger = machine(luck.random_range(100_000..9_000_000));
            assert!(
                bench.send(stranger, &junk).is_none_or(|(to, answer)| to == stranger && answer.len() <= junk.len())
            );
            assert_eq!(bench.goes_to(bo, room), Some(ann));
            if room >= 10_000 && room % 2 == 0 {
                bench.ask(ann, room, &host(room), true);
            }
        }
        held.push(heap::held());
    }
    assert!((1_000..2_400).contains(&bench.rendezvous.load().rooms), "{:?}", bench.rendezvous.load());
    assert!(held[40..].iter().max() <= held[..40].iter().max() && held[59] < 4 << 20, "{held:?}");
}
