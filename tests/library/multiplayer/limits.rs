//! Too many messages, too long a one, and too many left waiting.

use socketlab::multiplayer::Event;
use socketlab::multiplayer::TransportKind::{Tcp, Udp};

use super::{Note, Room};

#[test]
fn a_flooder_still_gets_the_answers_to_what_it_sent_within_the_limit() {
    let mut room = Room::new(Tcp, 1);
    let mut answered = 0;
    for _ in 0..20_000 {
        room.clients[0].0.send(&Note(1, vec![]));
    }
    room.play(20, |server, event| {
        if let Event::Message(from, note) = event {
            answered += 1;
            server.send(from, &note);
        }
    });
    assert!(room.ending(0).contains("too many messages") && answered >= 5_000);
    assert_eq!(room.clients[0].1.len(), answered);
}

#[test]
fn a_message_that_is_too_long_ends_the_connection_and_says_so() {
    let mut room = Room::new(Udp, 2);
    let huge = Note(1, vec![0; 1 << 20]);
    room.play(2, |_, _| {});
    room.clients[0].0.send(&huge);
    room.play(2, |_, _| {});
    room.server.broadcast(&huge);
    room.play(2, |_, _| {});
    assert!((0..2).all(|client| room.ending(client).contains("over the limit")));
}

#[test]
fn events_that_are_never_pulled_have_a_cap() {
    let mut room = Room::new(Udp, 1);
    room.play(2, |_, _| {});
    for _ in 0..80 {
        room.clients[0].0.send(&Note(1, vec![0; 200_000]));
        room.sim.set_link(Default::default());
        room.run(1, |_| {});
    }
    let mut pulled = 0;
    room.play(2, |_, _| pulled += 1);
    assert!(pulled < 70 && room.ending(0).contains("waiting"), "{pulled}, {}", room.ending(0));
}
