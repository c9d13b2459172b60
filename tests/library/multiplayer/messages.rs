//! Whom a message reaches, and that any message can be sent.

use serde::{Deserialize, Serialize};
use socketlab::multiplayer::TransportKind::{Tcp, Udp};
use socketlab::multiplayer::{Event, Guest, Message, PlayerId};

use super::{Note, Room};

#[test]
fn a_broadcast_reaches_only_those_admitted_and_a_guest_may_be_kept_waiting() {
    let mut room = Room::new(Tcp, 3);
    let mut guests = Vec::<Guest>::new();
    room.run(2, |server| {
        while let Some(Event::Hello(guest)) = server.next_event() {
            guests.push(guest);
        }
    });
    assert_eq!(room.server.admit(guests.remove(0)), PlayerId(1));
    room.server.refuse(guests.remove(0), "full");
    room.server.broadcast(&Note(7, vec![]));
    room.play(12, |_, _| {});
    assert_eq!(room.clients.iter().flat_map(|(_, heard)| heard).collect::<Vec<_>>(), [&7]);
    assert_eq!((0..3).filter(|&client| room.ending(client) == "full").count(), 1);

    // By now the third has given up, and the game hears of that like any other leaver.
    let late = room.server.admit(guests.remove(0));
    assert!(matches!(room.server.next_event(), Some(Event::Left(id, _)) if id == late));
}

#[test]
fn a_broadcast_can_leave_one_player_out() {
    let mut room = Room::new(Udp, 2);
    room.play(3, |_, _| {});
    room.clients[0].0.send(&Note(9, Vec::new()));
    room.play(3, |server, event| {
        if let Event::Message(from, note) = event {
            server.broadcast_except(from, &note);
        }
    });
    assert_eq!([&room.clients[0].1[..], &room.clients[1].1[..]], [&[][..], &[9]]);
}

#[test]
fn a_message_with_nothing_in_it_is_one_byte() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Poke;
    impl Message for Poke {}

    let mut bytes = Vec::new();
    Poke.encode(&mut bytes);
    assert_eq!((bytes.len(), Poke::decode(&bytes)), (1, Ok(Poke)));
}

#[test]
fn a_message_that_reads_as_a_ping_or_a_goodbye_reaches_the_game_at_both_ends() {
    // In postcard the number is the first byte, and the length of 32 is a space.
    let notes = [r#""type":"ping","number":1}"#, r#""type":"goodbye","reason":"x"}"#];
    for transport in [Tcp, Udp] {
        let mut room = Room::new(transport, 1);
        for text in notes {
            room.clients[0].0.send(&Note(b'{', format!("{text:32}").into()));
        }
        room.play(5, |server, event| {
            if let Event::Message(_, note) = event {
                server.broadcast(&note);
            }
        });
        assert_eq!(room.clients[0].1, b"{{");
        assert_eq!(room.ending(0), "");
    }
}
