//! The turn protocol: one JSON object in each message.
//!
//! ```text
//! client: {"type":"move","cell":5}                  {"type":"rematch"}
//! server: {"type":"waiting"}                        there is no opponent yet
//!         {"type":"start","you":"O","opponent":"Bo"}
//!         {"type":"turn","mark":"O","ms":10000}     to both: whose move it is, and for how long
//!         {"type":"placed","mark":"O","cell":5,"timed_out":false}
//!         {"type":"refused","reason":"occupied"}    to the one who asked
//!         {"type":"result","winner":"O","line":[1,5,9]}        both null for a draw
//!         {"type":"rematch_offered"}                {"type":"opponent_left"}
//! ```
//!
//! A turn's end is sent as a length of time and not as a time of day, because no two machines' clocks agree.

use serde::{Deserialize, Serialize};

use super::rules::{Cell, Mark};
use crate::multiplayer::{Format, Message, Name, Protocol};

pub struct TicTacToe;

impl Protocol for TicTacToe {
    const NAME: &str = "ch04";
    type ToServer = ToServer;
    type ToClient = ToClient;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToServer {
    /// Any number is a well-formed wish. The referee says whether it is a legal one.
    Move { cell: i64 },
    /// After a result, the same opponent again. After `OpponentLeft`, a new one.
    Rematch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToClient {
    Waiting,
    Start { you: Mark, opponent: Name },
    Turn { mark: Mark, ms: u32 },
    Placed { mark: Mark, cell: Cell, timed_out: bool },
    Refused { reason: Refusal },
    Result { winner: Option<Mark>, line: Option<[Cell; 3]> },
    RematchOffered,
    OpponentLeft,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    #[error("no game is being played")]
    NoGame,
    #[error("it is not your turn")]
    NotYourTurn,
    #[error("that cell is out of range: cells are 1 to 9")]
    OutOfRange,
    #[error("that cell is occupied")]
    Occupied,
    #[error("the game is not over")]
    NotOver,
}

impl Message for ToServer {
    const FORMAT: Format = Format::Json;
}

impl Message for ToClient {
    const FORMAT: Format = Format::Json;
}
