//! The multiplayer layer as a learner's own game meets it, on virtual time and over both transports.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use socketlab::multiplayer::TransportKind::{Tcp, Udp};
use socketlab::multiplayer::{
    Client, ClientEvent, Ending, Event, Guest, Jobs, Message, Network, PlayerId, Protocol, Server, TransportKind, Waker,
};
use socketlab::sim::Sim;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Note(u8, Vec<u8>);

impl Message for Note {}

struct Notes;

impl Protocol for Notes {
    const NAME: &str = "notes";
    type ToServer = Note;
    type ToClient = Note;
}

struct Room {
    sim: Sim,
    server: Server<Notes>,
    /// Each with the numbers of the notes that it has had.
    clients: Vec<(Client<Notes>, Vec<u8>)>,
}

impl Room {
    fn new(transport: TransportKind, clients: usize) -> Self {
        let sim = Sim::new("delay=20ms,loss=5%".parse().unwrap(), 1);
        let server = Server::listen_on(Network::simulated(&sim), "127.0.0.1:7000").unwrap();
        let connect = |_| Client::connect_on(Network::simulated(&sim), "127.0.0.1:7000", "Ann", transport).unwrap();
        Self { clients: (0..clients).map(connect).map(|client| (client, Vec::new())).collect(), sim, server }
    }

    fn run(&mut self, seconds: u64, mut turn: impl FnMut(&mut Server<Notes>)) {
        for _ in 0..100 * seconds {
            self.server.receive(None).unwrap();
            turn(&mut self.server);
            self.server.flush();
            for (client, heard) in &mut self.clients {
                client.receive(None).unwrap();
                while let Some(event) = client.next_event() {
                    if let ClientEvent::Message(Note(number, _)) = event {
                        heard.push(number);
                    }
                }
                client.flush();
            }
            self.sim.advance(Duration::from_millis(10));
        }
    }

    /// Admits everyone, and hands the other events to `game`.
    fn play(&mut self, seconds: u64, mut game: impl FnMut(&mut Server<Notes>, Event<Notes>)) {
        self.run(seconds, |server| {
            while let Some(event) = server.next_event() {
                match event {
                    Event::Hello(guest) => drop(server.admit(guest)),
                    event => game(server, event),
                }
            }
        });
    }

    fn ending(&self, client: usize) -> String {
        self.clients[client].0.ending().map(Ending::to_string).unwrap_or_default()
    }
}

#[test]
fn replies_that_were_queued_before_a_dismissal_arrive_and_later_ones_do_not() {
    for transport in [Tcp, Udp] {
        let (mut room, mut endings) = (Room::new(transport, 1), Vec::new());
        (1..=5).for_each(|number| room.clients[0].0.send(&Note(number, vec![])));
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
fn a_flooder_still_gets_the_answers_to_what_it_sent_within_the_limit() {
    let (mut room, mut answered) = (Room::new(Tcp, 1), 0);
    (0..20_000).for_each(|_| room.clients[0].0.send(&Note(1, vec![])));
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
fn closing_tells_the_game_of_each_leaver_and_queues_nothing_for_the_others() {
    let (mut room, mut left) = (Room::new(Udp, 20), 0);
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
fn a_broadcast_reaches_only_those_admitted_and_a_guest_may_be_kept_waiting() {
    let (mut room, mut guests) = (Room::new(Tcp, 3), Vec::<Guest>::new());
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
fn what_is_sent_before_the_welcome_and_then_left_behind_is_delivered() {
    for transport in [Tcp, Udp] {
        let (mut room, mut story) = (Room::new(transport, 1), Vec::new());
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
fn a_message_that_is_too_long_ends_the_connection_and_says_so() {
    let (mut room, huge) = (Room::new(Udp, 2), Note(1, vec![0; 1 << 20]));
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
fn a_job_wakes_its_server_and_in_the_simulator_runs_at_once() {
    let (mut server, mut jobs) = (Server::<Notes>::listen("127.0.0.1:0").unwrap(), Jobs::default());
    jobs.submit(server.waker(), || 1).unwrap();
    server.receive(None).unwrap();
    assert_eq!(jobs.take_finished(), Some(1));
    jobs.submit(Waker::default(), || 2).unwrap();
    assert_eq!([jobs.take_finished(), jobs.take_finished()], [Some(2), None]);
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
fn errors_name_their_cause_however_they_are_printed() {
    let error = Client::<Notes>::connect("127.0.0.1:1", "Ann!").err().unwrap();
    assert!(format!("{error:?}").contains("1 to 16 letters"), "{error:?}");
    let refused = socketlab::transport::DisconnectReason::Refused;
    assert_eq!(Ending::NeverConnected(refused).to_string(), "cannot connect: nothing is listening there");
    assert_eq!(Ending::Lost(refused).to_string(), "the other end has gone");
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

#[test]
fn a_simulated_network_takes_a_config_with_or_without_a_code() {
    use socketlab::multiplayer::{Code, Config};

    for code in [None, Some(Code::random())] {
        let sim = Sim::new("loss=100%".parse().unwrap(), 1);
        let builder = Network::builder().simulated(&sim).config(Config::with_timeout(Duration::from_secs(1)));
        let builder = if let Some(code) = &code { builder.secure(code) } else { builder };
        let mut client = Client::<Notes>::connect_on(builder.build().unwrap(), "127.0.0.1:7000", "Ann", Udp).unwrap();
        while sim.elapsed() < Duration::from_secs(1) {
            client.receive(None).unwrap();
            client.flush();
            sim.advance(Duration::from_millis(10));
        }
        assert_eq!(format!("{:?}", client.next_event()), "Some(Left(NeverConnected(NoAnswer)))");
    }
}

#[test]
fn an_observer_sees_a_connections_whole_story_and_no_pings() {
    use socketlab::multiplayer::{Happening, Observer};

    struct Diary(std::sync::mpsc::Sender<&'static str>);

    impl Observer for Diary {
        fn see(&mut self, happening: Happening<'_>, _: std::time::Instant) {
            let word = match happening {
                Happening::Connected { .. } => "connected",
                Happening::Hello(..) => "hello",
                Happening::Admitted(..) => "admitted",
                Happening::Sent(..) => "sent",
                Happening::Received(_, message) if message.describe.is_some() => "note",
                Happening::Received(..) => "received",
                Happening::Closed(..) => "closed",
                _ => return,
            };
            self.0.send(word).unwrap();
        }
    }

    let mut room = Room::new(Udp, 1);
    let (diary, story) = std::sync::mpsc::channel();
    let network = Network::builder().simulated(&room.sim).observer(Diary(diary)).build().unwrap();
    room.server.close();
    room.server = Server::listen_on(network, "127.0.0.1:7000").unwrap();
    room.clients[0].0.send(&Note(1, vec![]));
    room.play(4, |_, event| assert_eq!(format!("{event:?}"), "Message(PlayerId(1), Note(1, []))"));
    room.clients[0].0.leave();
    room.play(2, |_, _| {});
    let expected = ["connected", "received", "hello", "admitted", "sent", "note", "closed"];
    assert_eq!(Vec::from_iter(story.try_iter()), expected);
}
