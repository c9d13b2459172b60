//! Who may use a room of the rendezvous, move it and close it.

use std::time::Duration;

use crate::common::rendezvous::{ACCEPTED, Bench, HOST_LEFT, ROOM_TAKEN, UNKNOWN_ROOM, guest, host, machine, relayed};

#[test]
fn it_forwards_only_between_the_proved_ends_of_one_room() {
    let mut bench = Bench::new();
    let [ann, bo, cy, eve] = [1, 2, 3, 4].map(machine);
    assert_eq!(bench.ask(bo, 1, &guest(2), false), UNKNOWN_ROOM);
    for (from, room, role) in [(ann, 1, host(1)), (bo, 1, guest(2)), (cy, 1, guest(3)), (eve, 9, host(4))] {
        assert_eq!(bench.ask(from, room, &role, false), ACCEPTED);
    }
    assert_eq!([ann, bo, cy, eve].map(|from| bench.goes_to(from, 2)), [Some(bo), Some(ann), None, None]);
    assert_eq!(bench.send(bo, &relayed(2, 1_201)), None);

    // Eve's own cookie is no good with a victim's address on the datagram.
    let request = |cookie: &[u8]| [&[32], cookie, &9u128.to_be_bytes(), &guest(5), &[0]].concat();
    let (_, challenge) = bench.send(eve, &request(&[0; 8])).unwrap();
    assert_eq!(bench.send(machine(5), &request(&challenge[2..])).unwrap().1[..2], [33, 0]);
    assert_eq!(bench.goes_to(eve, 5), None);
}

#[test]
fn only_its_maker_can_move_or_close_a_room() {
    let mut bench = Bench::new();
    let [ann, bo, moved] = [1, 2, 3].map(machine);
    bench.ask(ann, 1, &host(1), false);
    bench.ask(bo, 1, &guest(2), false);
    assert_eq!(bench.ask(bo, 1, &host(2), false), ROOM_TAKEN);
    bench.ask(bo, 1, &host(2), true);
    assert_eq!(bench.goes_to(bo, 2), Some(ann));
    assert_eq!(bench.ask(moved, 1, &host(1), false), ACCEPTED);
    assert_eq!(bench.goes_to(bo, 2), Some(moved));

    bench.now += Duration::from_secs(16);
    assert_eq!(bench.ask(bo, 1, &guest(2), false), HOST_LEFT);
    bench.now += Duration::from_secs(120);
    assert_eq!(bench.ask(bo, 1, &guest(2), false), UNKNOWN_ROOM);
}
