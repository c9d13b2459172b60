//! The rules and the bot, over every position.

use std::collections::HashSet;

use socketlab::games::tictactoe::bot::best_moves;
use socketlab::games::tictactoe::rules::{Board, Cell, Mark, Outcome};

/// Judges a board another way: three cells of a magic square make 15 just when they are in line.
fn has_line(board: Board, mark: Mark) -> bool {
    let own = Cell::all().zip([2, 7, 6, 9, 5, 1, 4, 3, 8]).filter(|&(cell, _)| board.at(cell) == Some(mark));
    let own: Vec<i32> = own.map(|(_, value)| value).collect();
    own.iter().any(|a| own.iter().any(|b| a < b && 15 - a - b > *b && own.contains(&(15 - a - b))))
}

#[test]
fn every_reachable_position_is_judged_rightly() {
    let mut seen = HashSet::new();
    let mut open = vec![Board::default()];
    let mut ends = [0; 3];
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
        let mut seen = HashSet::new();
        let mut open = vec![Board::default()];
        while let Some(board) = open.pop() {
            assert!(!has_line(board, bot.other()), "{board}");
            if board.outcome().is_none() && seen.insert(board) {
                let moves = if board.to_move() == bot { best_moves(board) } else { board.free_cells() };
                open.extend(moves.into_iter().map(|cell| board.with(cell, board.to_move())));
            }
        }
    }
}
