//! Chapter 8: the frisbee, in simulation, through pipes and on a terminal.

mod scores;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::common::{self, Playtest, Program, Pty};
use crossterm::event::KeyCode;
use jiff::tz::TimeZone;
use proptest::prelude::*;
use socketlab::app::ui::Input;
use socketlab::app::{Bot, GameClient, Screen};
use socketlab::games::frisbee::bot::FrisbeeBot;
use socketlab::games::frisbee::client::FrisbeeClient;
use socketlab::games::frisbee::protocol::*;
use socketlab::games::frisbee::rules::{Block, Course, Frisbee, Key, Keys, SKY, Xy};
use socketlab::games::frisbee::score_file::{Score, best};
use socketlab::games::frisbee::screen::FrisbeeScreen;
use socketlab::games::frisbee::server::FrisbeeServer;
use socketlab::multiplayer::Message;
use socketlab::transport::TransportKind::{self, Tcp, Udp};

type Trial = Playtest<FrisbeeTrial>;

/// A disk in memory, which can be made to fail.
#[derive(Default)]
struct Disk {
    scores: Mutex<Vec<Score>>,
    is_full: AtomicBool,
}

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn trial(link: &str) -> (Trial, Arc<Disk>) {
    let disk = Arc::new(Disk::default());
    let shared = disk.clone();
    let store = move |new: &[Score]| {
        if shared.is_full.load(Ordering::Relaxed) && !new.is_empty() {
            return Err("no space left".to_owned());
        }
        let mut scores = shared.scores.lock().unwrap();
        *scores = best(scores.iter().chain(new));
        Ok(scores.clone())
    };
    (Playtest::new(FrisbeeServer::new(Arc::new(store), TimeZone::UTC, 1), link.parse().unwrap(), 1), disk)
}

fn sit(sim: &mut Trial, transport: TransportKind, bot: Option<u64>) -> usize {
    let bot = bot.map(|seed| Box::new(FrisbeeBot::new(seed)) as _);
    let seat = sim.join("Ann", transport, FrisbeeClient::default(), bot);
    assert!(sim.run_until(ms(9000), |sim| sim.seats()[seat].is_playing()));
    seat
}

fn say(sim: &mut Trial, seat: usize, lines: &[&str]) {
    let seat = sim.seat_mut(seat);
    lines.iter().for_each(|line| seat.client.line(line, &mut seat.net).unwrap());
}

fn reaches(sim: &mut Trial, seat: usize, phase: Phase) -> bool {
    sim.run_until(ms(5000), |sim| sim.client(seat).update.phase == phase)
}

/// Borrows a bot's skill for a seat whose hello said that it is a person's.
fn fly_to_the_dog(sim: &mut Trial, seat: usize) -> Finish {
    let mut pilot = FrisbeeBot::new(1);
    for _ in 0..3000 {
        let you = sim.seat_mut(seat);
        pilot.play(&mut you.client, &mut you.net);
        sim.run_for(ms(20));
        if let Some(finish) = sim.client(seat).finish {
            return finish;
        }
    }
    panic!("it never reached the dog");
}

#[test]
fn bots_reach_the_dog_over_both_transports_near_and_far_and_stay_out_of_the_table() {
    for link in ["perfect", "overseas"] {
        let (mut sim, disk) = trial(link);
        let seats = [sit(&mut sim, Tcp, Some(1)), sit(&mut sim, Udp, Some(2))];
        assert!(
            sim.run_until(ms(300_000), |sim| seats.iter().all(|&seat| sim.client(seat).finish.is_some())),
            "{link}"
        );
        assert_eq!((sim.client(0).finish.unwrap().place, disk.scores.lock().unwrap().len()), (None, 0));
    }
}

#[test]
fn a_persons_time_is_counted_by_the_server_saved_and_shown_to_everyone() {
    let (mut sim, disk) = trial("lan");
    let (ann, onlooker, began) = (sit(&mut sim, Udp, None), sit(&mut sim, Tcp, None), sim.now());
    let finish = fly_to_the_dog(&mut sim, ann);
    assert!((sim.now() - began).abs_diff(ms(finish.time.0.into())) < ms(200));
    assert_eq!((finish.place, sim.client(ann).update.stars.len()), (Some(1), 24));
    common::draw_at_every_size(&mut FrisbeeScreen::default(), &sim);
    sim.run_for(ms(3000));
    assert_eq!(sim.client(onlooker).table.rows, [("Ann".parse().unwrap(), finish.time)]);
    assert!(disk.scores.lock().unwrap()[0].when.starts_with("1970-01-01 00:00:"));
    assert!(common::draw(&mut FrisbeeScreen::default(), &sim, 80, 16).contains(&format!(" 1 {} Ann", finish.time)));
    assert_eq!(FlightTime(754_329).to_string(), "12:34:32");
}

#[test]
fn a_time_that_a_full_disk_refused_is_shown_and_saved_once_there_is_room() {
    let (mut sim, disk) = trial("lan");
    disk.is_full.store(true, Ordering::Relaxed);
    let ann = sit(&mut sim, Udp, None);
    fly_to_the_dog(&mut sim, ann);
    sim.run_for(ms(100));
    assert_eq!((sim.client(ann).table.disk_failed, sim.client(ann).table.rows.len()), (true, 1));
    disk.is_full.store(false, Ordering::Relaxed);
    sit(&mut sim, Tcp, None);
    sim.run_for(ms(100));
    assert_eq!((sim.client(ann).table.disk_failed, disk.scores.lock().unwrap().len()), (false, 1));
}

#[test]
fn a_time_that_is_never_saved_gets_no_place_and_fails_the_stop() {
    let (mut sim, disk) = trial("lan");
    disk.is_full.store(true, Ordering::Relaxed);
    let ann = sit(&mut sim, Udp, None);
    let finish = fly_to_the_dog(&mut sim, ann);
    assert_eq!(finish.place, None);
    assert!(sim.client(ann).reports.last().unwrap().ends_with("which is not saved yet"));
    let now = sim.now();
    let error = sim.server_mut().save_what_is_left(now).unwrap_err();
    assert!(error.contains("no space left") && error.contains(&format!("\nAnn,{},1970", finish.time.0)), "{error}");
}

#[test]
fn a_crash_sparks_and_restarts_the_flight_and_start_is_ignored_meanwhile() {
    let (mut sim, _) = trial("lan");
    sit(&mut sim, Udp, None);
    say(&mut sim, 0, &["start", "tap up"]);
    sim.run_for(ms(1000));
    say(&mut sim, 0, &["start"]);
    assert!(reaches(&mut sim, 0, Phase::Crashed));
    assert!(sim.client(0).update.elapsed > FlightTime(2000) && !sim.client(0).update.sparks.is_empty());
    common::draw_at_every_size(&mut FrisbeeScreen::default(), &sim);
    assert!(reaches(&mut sim, 0, Phase::Held));
    assert_eq!((sim.client(0).update.frisbee, sim.client(0).update.elapsed), (Frisbee::default(), FlightTime(0)));
}

#[test]
fn a_tap_that_arrives_within_one_tick_counts_and_a_hundred_count_no_more() {
    for taps in [1, 100] {
        let (mut sim, _) = trial("perfect");
        sit(&mut sim, Tcp, None);
        say(&mut sim, 0, &["start"]);
        say(&mut sim, 0, &["press right", "release right"].repeat(taps));
        sim.run_for(ms(200));
        assert_eq!(sim.client(0).update.frisbee.angle, 3);
    }
}

#[test]
fn the_screen_shows_that_controls_are_a_round_trip_late() {
    let (mut sim, _) = trial("delay=120ms");
    sit(&mut sim, Udp, None);
    say(&mut sim, 0, &["start", "press up"]);
    assert!(!sim.run_until(ms(239), |sim| sim.client(0).update.frisbee != Frisbee::default()));
    sim.run_for(ms(100));
    let late = sim.client(0).lateness.unwrap().as_millis();
    assert!((240..=262).contains(&late), "{late}");
    assert!(common::draw(&mut FrisbeeScreen::default(), &sim, 80, 16).contains(&format!("controls {late} ms late")));
}

#[test]
fn a_key_is_let_go_by_its_release_or_where_there_is_none_by_the_clock() {
    for has_releases in [true, false] {
        let ((mut sim, _), mut screen) = (trial("lan"), FrisbeeScreen::default());
        sit(&mut sim, Udp, None);
        screen.set_key_releases(has_releases);
        for (input, is_down) in [(Input::Press(KeyCode::Up), has_releases), (Input::Release(KeyCode::Up), false)] {
            screen.input(input, sim.seat_mut(0));
            sim.run_for(ms(500));
            assert_eq!(sim.client(0).update.keys.has(Key::Up), is_down);
        }
    }
}

#[test]
fn there_is_one_update_a_tick_and_no_tick_while_nobody_is_connected() {
    let (mut sim, _) = trial("perfect");
    sit(&mut sim, Tcp, None);
    let before = sim.seats()[0].net.messages_received();
    sim.run_for(ms(2010));
    assert_eq!(sim.seats()[0].net.messages_received() - before, 100);
    sim.seat_mut(0).net.leave();
    sim.run_for(ms(30_000));
    let mut turns = 0;
    sim.run_until(ms(60_000), |_| {
        turns += 1;
        false
    });
    assert_eq!(turns, 1);
}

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
            let (frisbee, stars, elapsed) = (Frisbee { x, y, speed, angle }, sparks.clone(), FlightTime(keys_seen));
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
        let (wild, still) = (sit(&mut sim, Tcp, None), sit(&mut sim, Udp, None));
        for (junk, pause) in script {
            ToServer::decode(&junk).iter().for_each(|message| sim.seat_mut(wild).net.send(message));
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
        let ((mut sim, _), mut screen) = (trial("perfect"), FrisbeeScreen::default());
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

#[test]
fn no_speed_carries_a_frisbee_through_an_obstacle_in_one_tick() {
    let course = Course::standard();
    let (mut frisbee, mut keys) = (Frisbee::default(), Keys::default());
    [Key::Right, Key::Up].into_iter().for_each(|key| keys.set(key, true));
    for _ in 0..5000 {
        frisbee.x = 100.0;
        frisbee.fly(keys, &course);
        assert!(frisbee.x < 103.0);
    }
    assert!(course.obstacles.iter().all(|block| block.right - block.left >= 3 && block.top - block.bottom >= 3));
}

#[test]
fn plain_lines_fly_and_a_crash_is_in_the_log() {
    let mut ann = Program::start("ch08 solo --json");
    ["tap down", "start", "tap up"].into_iter().for_each(|line| ann.type_line(line));
    ann.wait_for("crashed at x=19");
    let ann = ann.finish().assert_ok();
    assert!(ann.stdout.contains("refused: the actions are") && ann.log().contains("server crash player=1"));
    assert_eq!(ann.json()["flight"]["crashes"], 1);
}

#[test]
fn keys_fly_it_on_a_terminal_that_reports_no_releases() {
    if common::skip_without_screens() {
        return;
    }
    let mut ann = Pty::start("ch08 host --port 0");
    ann.wait_for("Keep tapping ↑");
    ann.press("t");
    ann.wait_for("Nobody has reached the dog yet.");
    ann.press("\r\x1b[A");
    ann.wait_until(|screen| screen.contains("00:01:") && screen.contains("server ◁△▷") && screen.contains("ms late"));
    ann.press("q");
    assert_eq!(ann.finish(), 0);
}
