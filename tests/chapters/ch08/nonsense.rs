//! Each end against messages that are well-formed and senseless.

use crossterm::event::KeyCode;
use proptest::prelude::*;
use socketlab::app::ui::Input;
use socketlab::app::{Bot, Screen};
use socketlab::games::frisbee::bot::FrisbeeBot;
use socketlab::games::frisbee::protocol::*;
use socketlab::games::frisbee::rules::{Block, Course, Frisbee, Keys, SKY, Xy};
use socketlab::games::frisbee::screen::FrisbeeScreen;
use socketlab::multiplayer::Message;
use socketlab::transport::TransportKind::{Tcp, Udp};

use super::{ms, sit, trial};
use crate::common;

fn nonsense() -> impl Strategy<Value = ToClient> {
    let number = || prop_oneof![0..60i16, Just(i16::MIN), Just(i16::MAX)];
    let real = || prop_oneof![8 => -900.0..900f32, 1 => prop::num::f32::ANY];
    let blocks = move || {
        (number(), number(), number(), number()).prop_map(|(left, right, bottom, top)| Block {
            left,
            right,
            bottom,
            top,
        })
    };
    let phases = prop::sample::select(vec![Phase::Ready, Phase::Flying, Phase::Crashed, Phase::Caught]);
    let points = prop::collection::vec((number(), number()), 3);
    let speeds = (real(), real()).prop_map(|(x, y)| Xy { x, y });
    let updates = (phases, real(), real(), speeds, any::<(i8, u32)>(), points).prop_map(
        |(phase, x, y, speed, (angle, keys_seen), sparks)| {
            let frisbee = Frisbee { x, y, speed, angle };
            let stars = sparks.clone();
            let elapsed = FlightTime(keys_seen);
            Update { phase, frisbee, keys: Keys::default(), keys_seen, elapsed, sparks, stars }
        },
    );
    let rows = |count| vec![("さくら".parse().unwrap(), FlightTime(u32::MAX)); count];
    prop_oneof![
        4 => updates.prop_map(ToClient::Update),
        2 => (prop::collection::vec(blocks(), 0..4), blocks())
            .prop_map(|(obstacles, dog)| ToClient::Course(Course { obstacles, dog })),
        1 => any::<Option<u8>>().prop_map(|place| ToClient::Finished(Finish { time: FlightTime(u32::MAX), place })),
        1 => (0..400usize).prop_map(move |count| ToClient::Scores(Table { rows: rows(count), disk_failed: true })),
    ]
}

proptest! {
    #![proptest_config(common::seeded(48))]

    #[test]
    fn no_messages_move_another_players_frisbee_or_put_ones_own_off_the_course(
        script in prop::collection::vec((prop::collection::vec(0..3u8, 1..3), 0..200u64), 60),
    ) {
        let (mut sim, _) = trial("perfect");
        let wild = sit(&mut sim, Tcp, None);
        let still = sit(&mut sim, Udp, None);
        for (junk, pause) in script {
            if let Ok(message) = &ToServer::decode(&junk) {
                sim.seat_mut(wild).net.send(message);
            }
            sim.run_for(ms(pause));
            let Update { phase, frisbee, .. } = sim.client(wild).update;
            assert!(frisbee.x > 0.0 && frisbee.y < SKY.into());
            assert_eq!(frisbee.has_crashed(&Course::standard()), phase == Phase::Crashed);
            assert_eq!(sim.client(still).update, Update::default());
        }
    }

    #[test]
    fn a_client_its_bot_and_its_screen_survive_a_senseless_server(
        messages in prop::collection::vec(nonsense(), 12),
        junk: Vec<u8>,
    ) {
        let (mut sim, _) = trial("perfect");
        let mut screen = FrisbeeScreen::default();
        sit(&mut sim, Udp, None);
        for message in messages.into_iter().chain(ToClient::decode(&junk)) {
            let seat = sim.seat_mut(0);
            seat.client.on_message(message, &mut seat.net);
            FrisbeeBot::new(1).play(&mut seat.client, &mut seat.net);
            screen.input(Input::Press(KeyCode::Char('t')), seat);
            common::draw(&mut screen, &sim, 50, 10);
            assert!(sim.client(0).table.rows.len() <= 30 && sim.client(0).update.frisbee.x.is_finite());
        }
    }
}
