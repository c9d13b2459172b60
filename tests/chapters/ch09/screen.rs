//! The keys and the screen, in memory.

use std::sync::Arc;

use crossterm::event::KeyCode;
use socketlab::app::{Screen, ui};
use socketlab::games::tanks::controls::{Controls, Techniques};
use socketlab::games::tanks::keys::DrivingKeys;
use socketlab::games::tanks::rules::Lever;
use socketlab::games::tanks::screen::{TankScreen, Truth};

use super::{SECOND, SLOW, USUAL_FIELD, battle};
use crate::common;

#[test]
fn the_throttle_latches_only_where_keys_are_never_released() {
    let [up, down] = [KeyCode::Up, KeyCode::Down].map(ui::Input::Press);
    let after = |has_releases, inputs: &[ui::Input]| {
        let mut controls = Controls::default();
        let mut keys = DrivingKeys::default();
        keys.has_releases = has_releases;
        for &input in inputs {
            keys.input(input, &mut controls);
        }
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
