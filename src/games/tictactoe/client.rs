//! The client: a state machine that only the server's messages move.
//!
//! ```text
//! Ready --start--> Turn --result--> Result --start--> Turn …
//!   ^               |                  |
//!   |               +--opponent_left---+--> Disconnected
//!   +------------------waiting-------------------+
//! ```
//!
//! A key changes nothing here. It sends a wish, and the mark appears when the server says `placed`.

use std::time::{Duration, Instant};

use super::protocol::{TicTacToe, ToClient, ToServer};
use super::rules::{Board, Cell, Mark};
use crate::multiplayer::{Client, ClientEvent, Name};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Phase {
    #[default]
    Ready,
    /// `ends` is only for the countdown. The server's clock is the one that counts.
    Turn {
        mark: Mark,
        ends: Instant,
    },
    Result {
        winner: Option<Mark>,
        line: Option<[Cell; 3]>,
    },
    Disconnected,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Score {
    pub wins: u32,
    pub losses: u32,
    pub draws: u32,
}

#[derive(Default)]
pub struct TicTacToeClient {
    pub phase: Phase,
    pub board: Board,
    /// Your mark and your opponent, once there has been a game.
    pub pairing: Option<(Mark, Name)>,
    pub score: Score,
    /// The latest thing worth telling.
    pub news: String,
    /// Goes up for each event that deserves the bell.
    pub chimes: u64,
    pub has_asked_for_rematch: bool,
    /// What has happened, in words. Whoever prints them takes them.
    pub reports: Vec<String>,
    pub(super) unanswered_moves: usize,
}

impl TicTacToeClient {
    pub fn is_yours(&self, mark: Mark) -> bool {
        self.pairing.as_ref().is_some_and(|(yours, _)| *yours == mark)
    }

    /// Sent even if it looks illegal from here, so that you can watch the referee at work.
    pub fn play(&mut self, cell: i64, net: &mut Client<TicTacToe>) {
        self.unanswered_moves += 1;
        net.send(&ToServer::Move { cell });
    }

    pub fn ask_for_rematch(&mut self, net: &mut Client<TicTacToe>) {
        self.has_asked_for_rematch = matches!(self.phase, Phase::Result { .. } | Phase::Disconnected);
        net.send(&ToServer::Rematch);
    }

    fn finish(&mut self, winner: Option<Mark>, line: Option<[Cell; 3]>) -> String {
        self.phase = Phase::Result { winner, line };
        let verdict = match winner {
            None => {
                self.score.draws = self.score.draws.saturating_add(1);
                "a draw"
            }
            Some(mark) if self.is_yours(mark) => {
                self.score.wins = self.score.wins.saturating_add(1);
                self.chimes += 1;
                "you win"
            }
            Some(_) => {
                self.score.losses = self.score.losses.saturating_add(1);
                "you lose"
            }
        };
        match line.map(|line| line.map(Cell::number)) {
            Some([a, b, c]) => format!("{verdict}, on the line {a}-{b}-{c}"),
            None => verdict.to_owned(),
        }
    }

    pub fn turn(&mut self, net: &mut Client<TicTacToe>) {
        while let Some(event) = net.next_event() {
            if let ClientEvent::Message(message) = event {
                self.on_message(message, net);
            }
        }
    }

    pub fn on_message(&mut self, message: ToClient, net: &mut Client<TicTacToe>) {
        self.news = match message {
            ToClient::Waiting => {
                self.phase = Phase::Ready;
                self.board = Board::default();
                self.pairing = None;
                "waiting for an opponent".to_owned()
            }
            ToClient::Start { you, opponent } => {
                let news = format!("you are {you}, against {opponent}");
                self.board = Board::default();
                self.pairing = Some((you, opponent));
                self.has_asked_for_rematch = false;
                news
            }
            ToClient::Turn { mark, ms } => {
                self.phase = Phase::Turn { mark, ends: net.now() + Duration::from_millis(ms.into()) };
                let whose = if self.is_yours(mark) { "your turn" } else { "their turn" };
                self.reports.push(whose.to_owned());
                // A turn follows every move at once, and must not push that move out of the news.
                return;
            }
            ToClient::Placed { mark, cell, timed_out } => {
                self.board = self.board.with(cell, mark);
                self.chimes += 1;
                if self.is_yours(mark) && !timed_out {
                    self.unanswered_moves = self.unanswered_moves.saturating_sub(1);
                }
                let how = if timed_out { "ran out of time, and was given" } else { "played" };
                format!("{mark} {how} {}: {}", cell.number(), self.board)
            }
            ToClient::Refused { reason } => {
                self.chimes += 1;
                self.unanswered_moves = self.unanswered_moves.saturating_sub(1);
                format!("refused: {reason}")
            }
            ToClient::Result { winner, line } => self.finish(winner, line),
            ToClient::RematchOffered => "your opponent asks for a rematch".to_owned(),
            ToClient::OpponentLeft => {
                self.phase = Phase::Disconnected;
                self.has_asked_for_rematch = false;
                "your opponent has left".to_owned()
            }
        };
        self.reports.push(self.news.clone());
    }
}
