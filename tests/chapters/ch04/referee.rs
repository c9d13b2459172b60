//! The referee, in simulation.

use std::collections::HashSet;
use std::time::Duration;

use proptest::prelude::*;
use socketlab::app::Bot;
use socketlab::games::tictactoe::bot::TicTacToeBot;
use socketlab::games::tictactoe::client::{Phase, TicTacToeClient};
use socketlab::games::tictactoe::protocol::TicTacToe;
use socketlab::games::tictactoe::screen::TicTacToeScreen;
use socketlab::games::tictactoe::server::{Referee, TURN_TIME};
use socketlab::transport::TransportKind::{Tcp, Udp};

use crate::common::{self, Playtest};

const MOMENT: Duration = Duration::from_millis(100);
const O: usize = 0;
const X: usize = 1;

fn table(players: usize, seed: u64) -> Playtest<TicTacToe> {
    let mut sim = Playtest::new(Referee::new(seed), "delay=5ms".parse().unwrap(), seed);
    for (number, transport) in (0..players).zip([Tcp, Udp].into_iter().cycle()) {
        sim.join(&format!("p{number}"), transport, TicTacToeClient::default(), None);
        sim.run_for(MOMENT);
    }
    sim
}

/// Returns what the player was told.
fn play(sim: &mut Playtest<TicTacToe>, seat: usize, cell: i64) -> String {
    let player = sim.seat_mut(seat);
    player.client.play(cell, &mut player.net);
    sim.run_for(MOMENT);
    sim.client(seat).news.clone()
}

fn rematch(sim: &mut Playtest<TicTacToe>, seat: usize) {
    let player = sim.seat_mut(seat);
    player.client.ask_for_rematch(&mut player.net);
    sim.run_for(MOMENT);
}

#[test]
fn an_illegal_move_is_refused_with_its_reason_and_never_played_later() {
    assert_eq!(play(&mut table(1, 1), O, 5), "refused: no game is being played");
    let sim = &mut table(2, 1);
    assert_eq!(play(sim, X, 1), "refused: it is not your turn");
    for cell in [0, 10, -1, 261, i64::MAX] {
        assert!(play(sim, O, cell).contains("out of range"));
    }
    assert_eq!(play(sim, O, 5), "O played 5: .../.O./...");
    assert_eq!(play(sim, X, 5), "refused: that cell is occupied");
    assert_eq!(sim.client(O).board.to_string(), ".../.O./...");
}

#[test]
fn a_timeout_with_only_the_last_cell_free_ends_the_game() {
    let sim = &mut table(2, 1);
    for (turn, cell) in [1, 2, 3, 5, 4, 6, 8, 7].into_iter().enumerate() {
        play(sim, turn % 2, cell);
    }
    sim.run_for(TURN_TIME - 2 * MOMENT);
    assert!(matches!(sim.client(O).phase, Phase::Turn { .. }));
    sim.run_for(2 * MOMENT);
    assert_eq!(sim.client(X).board.to_string(), "OXO/OXX/XOO");
    assert_eq!(sim.client(X).phase, Phase::Result { winner: None, line: None });
}

#[test]
fn a_timeout_can_pick_any_cell() {
    let first_cell = |seed| {
        let mut sim = table(2, seed);
        sim.run_for(TURN_TIME);
        sim.client(O).board.to_string().find('O').unwrap()
    };
    assert_eq!((0..80).map(first_cell).collect::<HashSet<_>>().len(), 9);
}

#[test]
fn a_rematch_needs_both_and_a_leaver_is_reported_at_once() {
    let sim = &mut table(3, 1);
    for (turn, cell) in [1, 4, 2, 5, 3].into_iter().enumerate() {
        play(sim, turn % 2, cell);
    }
    assert_eq!(
        (&*sim.client(O).news, &*sim.client(X).news),
        ("you win, on the line 1-2-3", "you lose, on the line 1-2-3")
    );
    common::draw_at_every_size(&mut TicTacToeScreen::default(), sim);
    rematch(sim, X);
    rematch(sim, X);
    assert!(matches!(sim.client(O).phase, Phase::Result { .. }));
    rematch(sim, O);
    assert_eq!(play(sim, O, 9), "O played 9: .../.../..O");
    common::draw_at_every_size(&mut TicTacToeScreen::default(), sim);

    sim.seat_mut(X).net.leave();
    sim.run_for(MOMENT);
    assert_eq!(sim.client(O).phase, Phase::Disconnected);
    rematch(sim, O);
    assert_eq!(sim.client(O).news, "you are X, against p2");
}

#[test]
fn many_games_run_at_once_and_bots_always_draw() {
    let mut sim = Playtest::<TicTacToe>::new(Referee::new(1), "mobile".parse().unwrap(), 1);
    for number in 0..20 {
        sim.join("bot", Udp, TicTacToeClient::default(), Some(Box::new(TicTacToeBot::new(number))));
    }
    sim.run_for(Duration::from_secs(20));
    for score in sim.seats().iter().map(|seat| seat.client.score) {
        assert!(score.draws >= 2 && score.wins + score.losses == 0, "{score:?}");
    }
}

proptest! {
    #![proptest_config(common::seeded(48))]

    #[test]
    fn opponents_agree_on_a_legal_board_whatever_they_send(acts in proptest::collection::vec((0..2usize, -1..13i64), 0..60)) {
        let sim = &mut table(2, 1);
        for (seat, cell) in acts {
            match cell {
                11 => rematch(sim, seat),
                12 => sim.run_for(TURN_TIME + MOMENT / 2),
                _ => drop(play(sim, seat, cell)),
            }
            sim.run_for(MOMENT / 5);
            let board = sim.client(O).board.to_string();
            prop_assert!((0..=1).contains(&(board.matches('O').count() - board.matches('X').count())));
        }
        sim.run_for(9 * TURN_TIME + MOMENT);
        prop_assert!(sim.client(O).board == sim.client(X).board && sim.client(O).board.outcome().is_some());
    }
}
