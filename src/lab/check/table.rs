//! Two players in a game of tic-tac-toe, who expect every message that the rules call for and no other.

use serde_json::{Value, json};

use super::player::{Dialect, Player, brief};
use super::verdict::{TIMEOUT, Target, Verdict};

pub const LESSON: &str = "docs/chapters/04-tictactoe.md";
pub const WIRE: &str = "docs/wire/ch04.md";
pub const MARKS: [&str; 2] = ["O", "X"];
const CELLS: usize = 9;

pub const TICTACTOE: Dialect = Dialect {
    chapter: "ch04",
    background: &[],
    greeting: "waiting",
    greeting_lesson: (WIRE, "a lone player gets `waiting`; when the one who waits leaves, empty the waiting slot"),
    departure: |_| json!({"type": "opponent_left"}),
    exchange: |_| (wish(5), refused("no_game")),
    malformed: || {
        vec![json!({"type": "move"}), json!({"type": "move", "cell": "5"}), json!({"type": "move", "cell": 1.5})]
    },
};

pub fn wish(cell: i64) -> Value {
    json!({"type": "move", "cell": cell})
}

pub fn refused(reason: &str) -> Value {
    json!({"type": "refused", "reason": reason})
}

pub fn rematch() -> Value {
    json!({"type": "rematch"})
}

pub struct Table {
    /// O and X.
    pub players: [Player; 2],
    moves: usize,
}

impl Table {
    pub fn open(target: Target) -> Verdict<Self> {
        Self::named(target, ["Ann", "Bo"])
    }

    /// The game starts promptly, and then has until `target`'s deadline.
    pub fn named(target: Target, [o, x]: [&str; 2]) -> Verdict<Self> {
        let promptly = target.within(TIMEOUT);
        let players = [TICTACTOE.join_alone(promptly, o)?, TICTACTOE.join(promptly, x)?];
        let mut table = Self { players, moves: 0 };
        table.expect_start()?;
        for player in &mut table.players {
            player.tcp.target = target;
        }
        Ok(table)
    }

    /// A server may offer a rematch as often as it was asked for one.
    pub fn expect_start(&mut self) -> Verdict {
        self.moves = 0;
        for seat in [0, 1] {
            let start = json!({"type": "start", "you": MARKS[seat], "opponent": self.players[1 - seat].name});
            self.players[seat].skip_to(start, |message| message["type"] == "rematch_offered")?;
        }
        self.expect_turn()
    }

    pub fn both_expect(&mut self, wanted: Value) -> Verdict {
        for player in &mut self.players {
            player.expect(wanted.clone())?;
        }
        Ok(())
    }

    fn expect_turn(&mut self) -> Verdict {
        self.both_expect(json!({"type": "turn", "mark": MARKS[self.moves % 2], "ms": 10_000}))
    }

    pub fn describe(&mut self, sent: &str) {
        for player in &mut self.players {
            player.tcp.sent = sent.to_owned();
        }
    }

    fn place(&mut self, cell: i64) -> Verdict {
        let mover = self.moves % 2;
        self.players[mover].send(&wish(cell))?;
        self.describe(&format!("from {}, {}", MARKS[mover], brief(&wish(cell))));
        self.moves += 1;
        self.both_expect(json!({"type": "placed", "mark": MARKS[mover], "cell": cell, "timed_out": false}))
    }

    /// Legal moves that do not end the game.
    pub fn play(&mut self, cells: &[i64]) -> Verdict {
        for &cell in cells {
            self.place(cell)?;
            self.expect_turn()?;
        }
        Ok(())
    }

    /// The last of `cells` ends the game, with this line or in a draw.
    pub fn play_to(&mut self, cells: &[i64], line: Option<[i64; 3]>) -> Verdict {
        let (last, others) = cells.split_last().expect("a game has moves");
        self.play(others)?;
        let winner = line.map(|_| MARKS[self.moves % 2]);
        self.place(*last)?;
        self.describe(&format!("the moves {cells:?}"));
        self.both_expect(json!({"type": "result", "winner": winner, "line": line}))
    }

    pub fn finish(&mut self) -> Verdict {
        self.play_to(&[1, 4, 2, 5, 3], Some([1, 2, 3]))
    }

    pub fn refuse(&mut self, seat: usize, message: Value, reason: &str) -> Verdict {
        self.players[seat].send(&message)?;
        self.players[seat].expect(refused(reason))?;
        Ok(())
    }

    /// The server moves for the player whose turn it is. Returns the cell.
    pub fn expect_timeout(&mut self) -> Verdict<Value> {
        let placed =
            self.players[0].expect(json!({"type": "placed", "mark": MARKS[self.moves % 2], "timed_out": true}))?;
        self.players[1].expect(placed.clone())?;
        self.moves += 1;
        if self.moves < CELLS {
            self.expect_turn()?;
        }
        Ok(placed["cell"].clone())
    }
}
