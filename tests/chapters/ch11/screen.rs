//! The keys and the screen, in memory.

use socketlab::app::{Screen, ui};
use socketlab::games::duel::fighter::Input;
use socketlab::games::duel::protocol::Mode;
use socketlab::games::duel::screen::DuelScreen;
use socketlab::transport::TransportKind::Udp;

use super::{duel, seconds};
use crate::common;

#[test]
fn the_screen_has_both_views_the_strip_and_the_modes_at_any_size() {
    let mut sim = duel("delay=40ms", Udp, Mode::Rollback, [true; 2], 1);
    sim.run_for(seconds(4));
    sim.run_until(seconds(9), |sim| sim.client(0).meter.replayed.get(9) == Some(&true));
    let text = common::draw(&mut DuelScreen::default(), &sim, 80, 16);
    for part in ["your screen", "Bo's screen", "RR", "?  ", "3● rollback    33 ms    0.0%", "break a block."] {
        assert!(text.contains(part), "{part}\n{text}");
    }
    common::draw_at_every_size(&mut DuelScreen::default(), &sim);
}

#[test]
fn a_held_key_takes_over_again_when_another_is_let_go() {
    use crossterm::event::KeyCode::{Char, Down, Left, Right};

    let mut sim = duel("perfect", Udp, Mode::Rollback, [false; 2], 1);
    for tapped in [Down, Left, Char('d')] {
        let mut screen = DuelScreen::default();
        screen.set_key_releases(true);
        for input in [ui::Input::Press(Right), ui::Input::Press(tapped), ui::Input::Release(tapped)] {
            screen.input(input, sim.seat_mut(0));
        }
        assert_eq!(sim.client(0).controls.input(), Input::Right, "{tapped}");
        screen.input(ui::Input::Release(Right), sim.seat_mut(0));
        assert_eq!(sim.client(0).controls.input(), Input::Idle, "{tapped}");
    }
}
