//! A bot that never loses. It knows how every position ends, and picks at random among the best moves.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::client::{Phase, TicTacToeClient};
use super::protocol::TicTacToe;
use super::rules::{Board, Cell, Outcome};
use crate::app::Bot;
use crate::multiplayer::Client;

/// It waits this long before a move, and before asking for another game, so that a person can follow.
const THINKING: Duration = Duration::from_millis(400);
const RESTING: Duration = Duration::from_secs(1);

pub struct TicTacToeBot {
    random: ChaCha8Rng,
    seen: Phase,
    /// When to act on that phase, if it has not yet.
    acts_at: Option<Instant>,
}

impl Bot<TicTacToeClient> for TicTacToeBot {
    fn new(seed: u64) -> Self {
        Self { random: ChaCha8Rng::seed_from_u64(seed), seen: Phase::Ready, acts_at: None }
    }

    fn play(&mut self, client: &mut TicTacToeClient, net: &mut Client<TicTacToe>) -> Option<Instant> {
        if client.phase != self.seen {
            let pause = match client.phase {
                Phase::Turn { mark, .. } => client.is_yours(mark).then_some(THINKING),
                Phase::Result { .. } | Phase::Disconnected => Some(RESTING),
                Phase::Ready => None,
            };
            self.seen = client.phase;
            self.acts_at = pause.map(|pause| net.now() + pause);
        }
        if self.acts_at.is_some_and(|at| at <= net.now()) {
            self.acts_at = None;
            match client.phase {
                Phase::Turn { .. } => {
                    let cell = *best_moves(client.board).choose(&mut self.random)?;
                    client.play(cell.number().into(), net);
                }
                _ => client.ask_for_rematch(net),
            }
        }
        self.acts_at
    }
}

/// Every move that does as well as any against a perfect opponent.
pub fn best_moves(board: Board) -> Vec<Cell> {
    thread_local!(static KNOWN: std::cell::RefCell<HashMap<Board, i8>> = Default::default());
    let worth = |cell| KNOWN.with_borrow_mut(|known| -value(board.with(cell, board.to_move()), known));
    let best = board.free_cells().into_iter().map(worth).max();
    board.free_cells().into_iter().filter(|&cell| Some(worth(cell)) == best).collect()
}

/// How good a board is for the side to move. A quicker win is worth more.
fn value(board: Board, known: &mut HashMap<Board, i8>) -> i8 {
    if let Some(&value) = known.get(&board) {
        return value;
    }
    let free = board.free_cells();
    let value = match board.outcome() {
        Some(Outcome::Win(..)) => -1 - free.len() as i8,
        Some(Outcome::Draw) => 0,
        None => free.into_iter().map(|cell| -value(board.with(cell, board.to_move()), known)).max().unwrap_or(0),
    };
    known.insert(board, value);
    value
}
