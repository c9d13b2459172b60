//! What a `Network` is made with: a config, an observer and a waker.

use std::time::Duration;

use socketlab::multiplayer::TransportKind::Udp;
use socketlab::multiplayer::{Client, Jobs, Network, Server, Waker};
use socketlab::sim::Sim;

use super::{Note, Notes, Room};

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

#[test]
fn a_job_wakes_its_server_and_in_the_simulator_runs_at_once() {
    let mut server = Server::<Notes>::listen("127.0.0.1:0").unwrap();
    let mut jobs = Jobs::default();
    jobs.submit(server.waker(), || 1).unwrap();
    server.receive(None).unwrap();
    assert_eq!(jobs.take_finished(), Some(1));
    jobs.submit(Waker::default(), || 2).unwrap();
    assert_eq!([jobs.take_finished(), jobs.take_finished()], [Some(2), None]);
}
