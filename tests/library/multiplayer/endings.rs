//! What still arrives when a connection ends, and what each end is told.

use socketlab::multiplayer::TransportKind::{Tcp, Udp};
use socketlab::multiplayer::{Client, Ending, Event};

use super::{Note, Notes, Room};

#[test]
fn replies_that_were_queued_before_a_dismissal_arrive_and_later_ones_do_not() {
    for transport in [Tcp, Udp] {
        let mut room = Room::new(transport, 1);
        let mut endings = Vec::new();
        for number in 1..=5 {
            room.clients[0].0.send(&Note(number, vec![]));
        }
        room.play(5, |server, event| match event {
            Event::Message(from, note) => {
                server.send(from, &note);
                if note.0 == 3 {
                    server.dismiss(from, "enough");
                    server.send(from, &Note(99, vec![]));
                }
            }
            Event::Left(_, ending) => endings.push(ending),
            Event::Hello(_) => {}
        });
        assert_eq!((&room.clients[0].1[..], &*room.ending(0)), (&[1, 2, 3][..], "enough"));
        assert_eq!(endings, [Ending::Goodbye("enough".to_owned())]);
    }
}

#[test]
fn closing_tells_the_game_of_each_leaver_and_queues_nothing_for_the_others() {
    let mut room = Room::new(Udp, 20);
    let mut left = 0;
    room.play(3, |_, _| {});
    room.server.close();
    room.play(3, |server, _| {
        left += 1;
        server.broadcast(&Note(1, vec![]));
    });
    assert_eq!((left, room.server.traffic().messages_out, room.server.has_connections()), (20, 0, false));
    assert!((0..20).all(|client| room.ending(client) == "the server is shutting down"));
}

#[test]
fn what_is_sent_before_the_welcome_and_then_left_behind_is_delivered() {
    for transport in [Tcp, Udp] {
        let mut room = Room::new(transport, 1);
        let mut story = Vec::new();
        // In postcard this one starts with `{`.
        room.clients[0].0.send(&Note(123, vec![]));
        room.clients[0].0.leave();
        room.play(5, |_, event| match event {
            Event::Message(_, note) => story.push(note.0.to_string()),
            Event::Left(_, ending) => story.push(ending.to_string()),
            Event::Hello(_) => {}
        });
        assert_eq!(story, ["123", "left"]);
        assert_eq!((room.clients[0].0.unconfirmed(), room.clients[0].0.is_gone()), (0, true));
    }
}

#[test]
fn errors_name_their_cause_however_they_are_printed() {
    let error = Client::<Notes>::connect("127.0.0.1:1", "Ann!").err().unwrap();
    assert!(format!("{error:?}").contains("1 to 16 letters"), "{error:?}");
    let refused = socketlab::transport::DisconnectReason::Refused;
    assert_eq!(Ending::NeverConnected(refused).to_string(), "cannot connect: nothing is listening there");
    assert_eq!(Ending::Lost(refused).to_string(), "the other end has gone");
}
