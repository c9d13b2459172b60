//! Chapter 4: the rules, the referee, and whole games on terminals.

use std::collections::HashSet;
use std::time::Duration;

use crate::common::{self, Playtest, Program, Pty};
use proptest::prelude::*;
use socketlab::app::Bot;
use socketlab::games::tictactoe::bot::{TicTacToeBot, best_moves};
use socketlab::games::tictactoe::client::{Phase, TicTacToeClient};
use socketlab::games::tictactoe::protocol::TicTacToe;
use socketlab::games::tictactoe::rules::{Board, Cell, Mark, Outcome};
use socketlab::games::tictactoe::screen::TicTacToeScreen;
use socketlab::games::tictactoe::server::{Referee, TURN_TIME};
use socketlab::transport::TransportKind::{Tcp, Udp};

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

/// Judges a board another way: three cells of a magic square make 15 just when they are in line.
fn has_line(board: Board, mark: Mark) -> bool {
    let own = Cell::all().zip([2, 7, 6, 9, 5, 1, 4, 3, 8]).filter(|&(cell, _)| board.at(cell) == Some(mark));
    let own: Vec<i32> = own.map(|(_, value)| value).collect();
    own.iter().any(|a| own.iter().any(|b| a < b && 15 - a - b > *b && own.contains(&(15 - a - b))))
}

#[test]
fn every_reachable_position_is_judged_rightly() {
    let (mut seen, mut open, mut ends) = (HashSet::new(), vec![Board::default()], [0; 3]);
    while let Some(board) = open.pop() {
        if !seen.insert(board) {
            continue;
        }
        let winner = [Mark::O, Mark::X].into_iter().find(|&mark| has_line(board, mark));
        match board.outcome() {
            Some(Outcome::Win(mark, line)) => {
                assert_eq!(winner, Some(mark), "{board}");
                assert!(has_line(line.iter().fold(Board::default(), |only, &cell| only.with(cell, mark)), mark));
                assert!(line.iter().all(|&cell| board.at(cell) == Some(mark)));
                ends[mark as usize] += 1;
            }
            Some(Outcome::Draw) => {
                assert!(winner.is_none() && board.free_cells().is_empty(), "{board}");
                ends[2] += 1;
            }
            None => {
                assert!(winner.is_none() && !board.free_cells().is_empty(), "{board}");
                open.extend(board.free_cells().into_iter().map(|cell| board.with(cell, board.to_move())));
            }
        }
    }
    assert_eq!((seen.len(), ends), (5478, [626, 316, 16]));
}

#[test]
fn no_line_of_play_beats_the_bot() {
    for bot in [Mark::O, Mark::X] {
        let (mut seen, mut open) = (HashSet::new(), vec![Board::default()]);
        while let Some(board) = open.pop() {
            assert!(!has_line(board, bot.other()), "{board}");
            if board.outcome().is_none() && seen.insert(board) {
                let moves = if board.to_move() == bot { best_moves(board) } else { board.free_cells() };
                open.extend(moves.into_iter().map(|cell| board.with(cell, board.to_move())));
            }
        }
    }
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

#[test]
fn a_plain_line_is_a_move() {
    let mut host = Program::start("ch04 host --port 0 --bots 1");
    host.wait_for("your turn");
    host.type_line("five");
    host.wait_for("refused: type a cell");
    host.type_line("5");
    assert!(host.finish().assert_ok().stdout.contains("O played 5"));
}

#[test]
fn two_processes_play_a_whole_game_one_of_them_by_mouse() {
    if common::skip_without_screens() {
        return;
    }
    let mut ann = Pty::start("ch04 host --port 0 --name Ann");
    let screen = ann.wait_for("Waiting for an opponent");
    let address = screen.lines().next().unwrap().trim_end().rsplit(' ').next().unwrap();
    let mut bo = Pty::start(&format!("ch04 join {address} --name Bo"));
    let board = bo.wait_until(|screen| screen.contains("Their turn") && screen.contains("O Ann"));
    let place_of = |digit| {
        let mut rows = board.lines().enumerate().take(17).skip(1);
        rows.find_map(|(row, line)| Some((line.chars().take(35).position(|c| c == digit)? as u16, row as u16))).unwrap()
    };
    bo.press("m");
    bo.wait_for("m unmute");
    for (keys, news, click) in [("1", "O played 1", '4'), ("\x1b[A\r", "O played 2", '5')] {
        ann.press(keys);
        bo.wait_for(news);
        let (column, row) = place_of(click);
        bo.click(column, row);
        ann.wait_for(&format!("X played {click}"));
    }
    ann.press("3");
    ann.wait_until(|screen| screen.contains("You win!") && screen.matches('╔').count() == 3);
    bo.wait_for("You lose");
    bo.press("q");
    assert_eq!(bo.finish(), 0);
    ann.wait_for("Your opponent is gone");
    assert!(ann.raw.contains(&7) && !bo.raw.contains(&7), "the bell rings unless it is muted");
}
