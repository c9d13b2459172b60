//! Chapter 9: tanks, in simulation, through pipes and on a terminal.

use std::sync::Arc;
use std::time::Duration;

use crate::common::{self, Playtest, Program, Pty};
use crossterm::event::KeyCode;
use proptest::collection::vec;
use proptest::prelude::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use socketlab::app::{Bot, Screen, ui};
use socketlab::games::tanks::battle::Battle;
use socketlab::games::tanks::bot::Hunter;
use socketlab::games::tanks::client::TankClient;
use socketlab::games::tanks::controls::{Controls, Techniques};
use socketlab::games::tanks::field::Field;
use socketlab::games::tanks::keys::DrivingKeys;
use socketlab::games::tanks::protocol::{Header, Input, Tanks, ToClient, ToServer, Trigger};
use socketlab::games::tanks::rules::{Block, Lever, Levers, TANK_STEP, TICK, Tank};
use socketlab::games::tanks::screen::{TankScreen, Truth};
use socketlab::games::tanks::server::TankServer;
use socketlab::games::tanks::world::World;
use socketlab::multiplayer::{Ending, Message};
use socketlab::netcode::{InputNumber, Tick};
use socketlab::transport::TransportKind::{Tcp, Udp};

const SECOND: Duration = Duration::from_secs(1);
const SLOW: &str = "delay=75ms";
const OPEN_FIELD: (u16, u16) = (8192, 0);
const USUAL_FIELD: (u16, u16) = (1024, 3);

/// Seat 0 has `techniques`, and `rivals` bots follow it. Everyone is in when this returns.
fn battle(field: (u16, u16), link: &str, techniques: Techniques, you: Option<u64>, rivals: u64) -> Playtest<Tanks> {
    let server = TankServer::new(Battle::on_new_field(field.0, field.1, 3).unwrap());
    let mut sim = Playtest::new(server, link.parse().unwrap(), 3);
    let hunter = |seed| Box::new(Hunter::new(seed)) as Box<dyn Bot<TankClient>>;
    sim.join("you", Udp, TankClient::new(techniques), you.map(hunter));
    for seed in 1..=rivals {
        sim.join(&format!("bot {seed}"), Udp, TankClient::new(Techniques::ALL), Some(hunter(seed)));
    }
    assert!(sim.run_until(10 * SECOND, |sim| sim.seats().iter().all(|seat| seat.is_playing())));
    sim
}

fn controls(sim: &mut Playtest<Tanks>) -> &mut Controls {
    &mut sim.seat_mut(0).client.controls
}

fn on_server(sim: &Playtest<Tanks>) -> Tank {
    sim.server().battle.tank(sim.client(0).you).unwrap()
}

#[test]
fn each_technique_mends_one_thing_at_a_round_trip_of_150_ms() {
    let run = Program::start("ch09 experiment --json").finish().assert_ok();
    let figure = |row: usize, name: &str| run.json()["rows"][row][name].as_f64().unwrap();
    let share = |row, what| figure(row, &format!("{what}_counted")) / figure(row, &format!("{what}_seen"));
    let [all_on, prediction, reconciliation, interpolation, lag_compensation] = [0, 1, 2, 3, 4];
    assert!((0..5).all(|row| figure(row, "hits_seen") > 20.0 && figure(row, "clays_seen") > 20.0));
    assert_eq!([figure(all_on, "frames_to_move"), figure(all_on, "corrections")], [1.0, 0.0]);
    assert!(share(all_on, "hits") >= 0.95 && share(all_on, "clays") >= 0.95);
    assert!(figure(prediction, "frames_to_move") >= 10.0);
    assert!(figure(reconciliation, "corrections") > 100.0);
    assert!(figure(interpolation, "longest_jump") > 2.0 * figure(all_on, "longest_jump"));
    assert!(share(lag_compensation, "hits") < 0.9 && share(lag_compensation, "clays") < 0.1);
    // It repeats exactly, but another system may round a sine differently.
    if cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        let lesson = include_str!("../../../docs/chapters/09-tanks.md");
        assert!(run.stdout.lines().skip(2).take(7).all(|line| lesson.contains(line)), "{}", run.stdout);
    }
    Program::start("ch09 experiment --link loss=100%").finish().assert_failed("could not all join");
}

#[test]
fn the_interpolation_delay_grows_with_the_jitter_and_stays_within_the_rewind_limit() {
    // The share of frames with no snapshot left to go to, and the longest delay in ms.
    let watch = |link| {
        let (mut sim, mut dry, mut longest) = (battle(OPEN_FIELD, link, Techniques::ALL, None, 0), 0, 0);
        for _ in 0..3000 {
            sim.run_for(SECOND / 60);
            let past = &sim.client(0).past;
            dry += u32::from(past.sample(sim.now()).unwrap().server_time == past.newest().unwrap().0);
            longest = longest.max(past.delay().as_millis());
        }
        (f64::from(dry) / 3000.0, longest)
    };
    assert!(matches!(watch("lan"), (..0.01, 100)));
    let (dry, longest) = watch("delay=60ms,jitter=50ms,loss=10%,burst=3");
    assert!(dry < 0.05 && (150..400).contains(&longest), "{dry} {longest}");
    // A round trip of 400 ms and three ticks leave none of the 500.
    assert_eq!(watch("delay=200ms,loss=10%,burst=3").1, 100);
}

#[test]
fn loss_drops_no_input_and_so_causes_no_correction() {
    let link = "delay=75ms,jitter=20ms,loss=30%,reorder=5%,duplicate=5%";
    let run = Program::start(&format!("ch09 experiment --json --link {link}")).finish().assert_ok();
    assert_eq!(run.json()["rows"][0]["corrections"], 0);
}

#[test]
fn after_an_outage_the_server_catches_up_and_agrees() {
    let mut sim = battle(OPEN_FIELD, SLOW, Techniques::ALL, None, 0);
    controls(&mut sim).levers = Levers { throttle: Lever::Plus, turn: Lever::Plus };
    for (link, seconds) in [("delay=75ms,loss=100%", 5), (SLOW, 5)] {
        sim.set_link(link.parse().unwrap());
        sim.run_for(seconds * SECOND);
    }
    assert!(sim.client(0).predictor.unacknowledged().1.len() <= 10);
    controls(&mut sim).levers = Levers::default();
    sim.run_for(SECOND);
    assert_eq!((sim.client(0).corrections, sim.client(0).predictor.state), (0, on_server(&sim)));
}

#[test]
fn within_two_seconds_of_a_stall_of_the_server_the_controls_are_prompt_again() {
    let mut sim = battle(OPEN_FIELD, "lan", Techniques::ALL, None, 0);
    controls(&mut sim).levers = Levers { throttle: Lever::Plus, turn: Lever::Plus };
    sim.run_for(SECOND);
    sim.stall_server(5 * SECOND);
    sim.run_for(3 * SECOND / 2);
    assert!(sim.client(0).predictor.unacknowledged().1.len() <= 5);
    assert_eq!(sim.client(0).corrections, 0);
}

#[test]
fn a_rewound_shot_misses_a_newcomer_who_has_the_id_of_the_tank_that_it_was_aimed_at() {
    let hits = |is_replaced: bool| {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut battle = Battle::new(Field::new(700, 0, &mut random), random);
        let (shooter, target) = (battle.add().unwrap(), battle.add().unwrap());
        let (mut fired_at, mut hits) = (None, Vec::new());
        for tick in 1..200 {
            let (from, to) = (battle.tank(shooter).unwrap().pose, battle.tank(target).unwrap().pose.at);
            let is_aimed = from.turn_to((to.y - from.at.y).atan2(to.x - from.at.x)).abs() < 0.06;
            let mut input = Input::default();
            match fired_at {
                None if !is_aimed => input.levers.turn = Lever::Plus,
                None if tick > 20 => (input.trigger, fired_at) = (Trigger::FireAsSeen(0), Some(tick)),
                // The bullet is about to reach where the target was.
                Some(fired) if is_replaced && tick == fired + (from.at.distance(to) as u32 - 130) / 10 => {
                    battle.remove(target);
                    assert_eq!(battle.add(), Some(target));
                    fired_at = Some(1_000);
                }
                _ => {}
            }
            battle.apply(shooter, InputNumber(tick), input, Tick(tick));
            hits.extend(battle.finish_tick(Tick(tick)));
        }
        hits.len()
    };
    assert_eq!([hits(false), hits(true)], [1, 0]);
}

#[test]
fn sending_inputs_faster_gains_neither_speed_nor_shots() {
    let mut sim = battle(OPEN_FIELD, "perfect", Techniques::ALL, None, 0);
    let start = on_server(&sim).pose.at;
    let cheat = Input { levers: Levers { throttle: Lever::Plus, turn: Lever::Off }, trigger: Trigger::Fire };
    for burst in 0..300 {
        let message = ToServer::Inputs { first: InputNumber(burst / 10), inputs: vec![cheat; 60] };
        sim.seat_mut(0).net.send(&message);
        sim.run_for(TICK / 10);
    }
    let steps = on_server(&sim).pose.at.distance(start) / TANK_STEP;
    assert!((28.0..32.0).contains(&steps), "{steps} steps in 30 ticks");
    assert!((5..=6).contains(&sim.server().battle.bullets().count()));
}

#[test]
fn bots_score_wreck_each_other_and_come_back_and_an_empty_server_rests() {
    let mut sim = battle(USUAL_FIELD, "mobile", Techniques::ALL, None, 2);
    sim.join("by tcp", Tcp, TankClient::new(Techniques::ALL), Some(Box::new(Hunter::new(9))));
    assert!(sim.run_until(300 * SECOND, |sim| on_server(sim).lives == 0));
    assert!(sim.run_until(3 * SECOND, |sim| on_server(sim).lives == 10));
    sim.run_for(30 * SECOND);
    assert!(sim.client(0).scoreboard()[..3].iter().all(|state| state.score > 0));

    (0..4).for_each(|seat| sim.seat_mut(seat).net.leave());
    assert!(sim.run_until(10 * SECOND, |sim| sim.host().players().len() == 0));
    let ticks = sim.server().tick;
    sim.run_for(10 * SECOND);
    assert_eq!(sim.server().tick, ticks);
}

#[test]
fn a_field_with_no_room_says_so() {
    let mut sim = battle((256, 0), "perfect", Techniques::ALL, None, 0);
    for _ in 0..9 {
        sim.join("late", Udp, TankClient::new(Techniques::ALL), None);
    }
    sim.run_for(SECOND);
    let refusal = Ending::Goodbye("there is no room on the field for another tank".to_owned());
    assert_eq!(sim.seats()[9].net.ending(), Some(&refusal));
    Program::start("ch09 server --port 0 --field 256 --walls 200").finish().assert_failed("no room for a tank");
}

fn lever() -> impl Strategy<Value = Lever> {
    prop_oneof![Just(Lever::Plus), Just(Lever::Plus), Just(Lever::Minus), Just(Lever::Off)]
}

proptest! {
    #![proptest_config(common::seeded(48))]

    #[test]
    fn no_tank_enters_a_wall_or_another_tank_or_leaves_the_field(
        seed: u64, side in 400..1100u16, walls in 0..8u16, moves in vec((0..6usize, lever(), lever(), 1..60u32), 60),
    ) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut battle = Battle::new(Field::new(side, walls, &mut random), random);
        let ids: Vec<_> = (0..6).filter_map(|_| battle.add()).collect();
        for (driver, throttle, turn, ticks) in moves {
            let Some(&id) = ids.get(driver) else { continue };
            for tick in 0..ticks {
                let levers = Levers { throttle, turn: if tick < 12 { turn } else { Lever::Off } };
                battle.apply(id, InputNumber(0), Input { levers, trigger: Trigger::Idle }, Tick(1));
                let hull = Block::tank(battle.tank(id).unwrap().pose.at);
                prop_assert!(battle.field.is_clear(&hull));
                let in_hull = battle.tanks().filter(|other| Block::tank(other.tank.pose.at).overlaps(&hull));
                prop_assert_eq!(in_hull.count(), 1);
            }
        }
    }
}

#[test]
fn a_tank_slides_along_the_edge_into_a_corner() {
    let mut sim = battle((400, 0), "perfect", Techniques::ALL, None, 0);
    controls(&mut sim).levers.throttle = Lever::Plus;
    sim.run_for(30 * SECOND);
    let at = on_server(&sim).pose.at;
    assert!([at.x, at.y].iter().all(|along| [40.0, 360.0].contains(along)), "{at:?}");
}

#[test]
fn the_throttle_latches_only_where_keys_are_never_released() {
    let [up, down] = [KeyCode::Up, KeyCode::Down].map(ui::Input::Press);
    let after = |has_releases, inputs: &[ui::Input]| {
        let mut controls = Controls::default();
        let mut keys = DrivingKeys::default();
        keys.has_releases = has_releases;
        inputs.iter().for_each(|&input| keys.input(input, &mut controls));
        controls.levers.throttle
    };
    assert_eq!(after(false, &[up, ui::Input::Press(KeyCode::Left), ui::Input::Press(KeyCode::Char(' '))]), Lever::Plus);
    assert_eq!([after(false, &[up, down]), after(false, &[up, down, down])], [Lever::Off, Lever::Minus]);
    assert_eq!(after(true, &[up, ui::Input::Release(KeyCode::Up)]), Lever::Off);
    assert_eq!(after(true, &[up, down, ui::Input::Release(KeyCode::Up)]), Lever::Minus);
    assert_eq!(after(true, &[up, down, ui::Input::Release(KeyCode::Down)]), Lever::Plus);
}

#[test]
fn both_layouts_fit_any_window() {
    let mut sim = battle(USUAL_FIELD, SLOW, Techniques::ALL, Some(0), 12);
    sim.run_for(3 * SECOND);
    let mut screen =
        TankScreen::new(Some(Arc::new(Truth { scene: sim.client(1).scene(sim.now()), clays: None }.into())));
    for expected in ["server tick", "the server's truth"] {
        common::draw_at_every_size(&mut screen, &sim);
        assert!(common::draw(&mut screen, &sim, 80, 16).contains(expected));
        screen.input(ui::Input::Press(KeyCode::Char('v')), sim.seat_mut(0));
    }
}

#[test]
fn a_switch_starts_the_figures_from_zero() {
    let mut sim = battle(USUAL_FIELD, SLOW, Techniques::ALL, Some(0), 3);
    assert!(sim.run_until(60 * SECOND, |sim| sim.client(0).shots.seen > 2));
    let mut screen = TankScreen::new(None);
    assert!(common::draw(&mut screen, &sim, 80, 16).contains("of 3 seen"));
    screen.input(ui::Input::Press(KeyCode::Char('4')), sim.seat_mut(0));
    sim.run_until(SECOND, |sim| sim.client(0).shots.seen > 3);
    assert!(common::draw(&mut screen, &sim, 80, 16).contains("hits counted 0 of"));
}

#[test]
fn plain_lines_drive_a_tank_over_real_sockets() {
    let (_server, address) = Program::server("ch09");
    let mut ann = Program::start(&format!("ch09 join {address} --name Ann --json"));
    ann.wait_for("connected");
    ann.type_line("where");
    let before = ann.wait_for("you are at");
    ann.type_line("dance");
    ann.wait_for("refused: the lines are forward");
    ann.type_line("left");
    let has_turned = |_| {
        ann.type_line("where");
        std::thread::sleep(TICK);
        ann.wait_for("you are at") != before
    };
    assert!((0..1000).any(has_turned));
    let _bo = Program::start(&format!("ch09 join {address} --name Bo --transport tcp"));
    ann.wait_for("Bo joined");
    assert_eq!(ann.finish().assert_ok().json()["corrections"], 0);
}

#[test]
fn keys_switch_techniques_and_views_on_a_terminal() {
    if common::skip_without_screens() {
        return;
    }
    let mut terminal = Pty::start("ch09 solo --port 0 --wire model");
    terminal.wait_for("rival");
    terminal.press("w4");
    terminal.wait_until(|screen| screen.contains("forward") && screen.contains("lag-compensation  off"));
    terminal.press("c");
    terminal.wait_for("clays counted");
    terminal.press("v");
    terminal.wait_for("rival's screen");
    terminal.press("q");
    assert_eq!(terminal.finish(), 0);
}

#[test]
fn a_snapshot_with_a_number_that_is_no_place_is_refused() {
    let mut sim = battle(USUAL_FIELD, "perfect", Techniques::ALL, None, 1);
    controls(&mut sim).keeps_firing = true;
    assert!(sim.run_until(SECOND, |sim| sim.server().battle.bullets().count() > 0));
    let header = Header { tick: Tick(1), next_input: InputNumber(0), slow_down: false, you: on_server(&sim) };
    let is_read = |spoil: fn(&mut World)| {
        let (mut world, mut bytes) = (sim.server().battle.world(), Vec::new());
        spoil(&mut world);
        ToClient::Snapshot(header, world).encode(&mut bytes);
        ToClient::decode(&bytes).is_ok()
    };
    assert!(is_read(|_| {}));
    assert!(!is_read(|world| world.tanks[1].tank.pose.at.x = f32::NAN));
    assert!(!is_read(|world| world.bullets[0].birth.angle = f32::INFINITY));
    assert!(!is_read(|world| world.tanks.reverse()));
    assert!(!is_read(|world| world.bullets = world.bullets.repeat(100)));
}
