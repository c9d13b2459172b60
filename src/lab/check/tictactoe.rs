//! Checks for chapter 4: a tic-tac-toe referee. Nobody else may be on the server meanwhile, or they would be paired.

use std::time::Duration;

use serde_json::json;

use super::player::frame;
use super::table::{LESSON, TICTACTOE, Table, WIRE, rematch, wish};
use super::verdict::{Check, Target, Verdict};

const LINES: [[i64; 3]; 8] = [[1, 2, 3], [4, 5, 6], [7, 8, 9], [1, 4, 7], [2, 5, 8], [3, 6, 9], [1, 5, 9], [3, 5, 7]];

pub fn checks() -> Vec<Check> {
    vec![
        Check::new(
            "pairing",
            "pairs two players, and passes their moves on",
            (WIRE, "the first to come is O; each gets `start`, and both get every `turn` and `placed`"),
            |target| Table::open(target)?.play(&[5, 1]),
        )
        .basic(),
        Check::new("win", "sees each of the eight lines", (WIRE, "a `line` is in rising order"), every_line)
            .within_seconds(6),
        Check::new("draw", "calls a full board a draw", (WIRE, "a draw has a null winner and a null line"), |target| {
            Table::open(target)?.play_to(&[1, 2, 3, 5, 4, 6, 8, 7, 9], None)
        }),
        Check::new(
            "last-move-win",
            "calls a win on the ninth move a win",
            (WIRE, "look for a line before you look for a full board"),
            |target| Table::open(target)?.play_to(&[1, 4, 2, 5, 6, 7, 8, 9, 3], Some([1, 2, 3])),
        )
        .needing(&["win"]),
        Check::new(
            "occupied",
            "refuses a cell that is taken, to the sender alone",
            (LESSON, "the server keeps the board, and a refused move changes nothing"),
            |target| {
                let mut game = Table::open(target)?;
                game.play(&[5])?;
                game.refuse(1, wish(5), "occupied")?;
                game.play(&[1])
            },
        ),
        Check::new(
            "out-of-range",
            "refuses a cell that does not exist",
            (LESSON, "check a number before you narrow it or index with it"),
            |target| {
                let mut game = Table::open(target)?;
                for cell in [0, 10, -1, 261, (1 << 32) + 5] {
                    game.refuse(0, wish(cell), "out_of_range")?;
                }
                game.play(&[9])
            },
        )
        .needing(&["occupied"]),
        Check::new(
            "out-of-turn",
            "refuses a move out of turn, and never plays it later",
            (LESSON, "judge a move when it arrives"),
            |target| {
                let mut game = Table::open(target)?;
                game.refuse(1, wish(1), "not_your_turn")?;
                game.play(&[5])?;
                game.refuse(0, wish(2), "not_your_turn")?;
                game.play(&[9, 3])
            },
        )
        .needing(&["occupied"]),
        Check::new("game-over", "refuses a move after the result", (WIRE, "that is `no_game`"), |target| {
            let mut game = Table::open(target)?;
            game.finish()?;
            game.refuse(1, wish(9), "no_game")?;
            game.refuse(0, wish(9), "no_game")
        })
        .needing(&["win", "occupied"]),
        Check::new(
            "first-reason",
            "gives the first reason that fits",
            (WIRE, "test the reasons in the order of their table"),
            |target| {
                let mut game = Table::open(target)?;
                game.play(&[1])?;
                game.refuse(0, wish(0), "not_your_turn")?;
                game.refuse(0, wish(1), "not_your_turn")?;
                game.play_to(&[4, 2, 5, 3], Some([1, 2, 3]))?;
                game.refuse(1, wish(0), "no_game")
            },
        )
        .needing(&["out-of-range", "out-of-turn", "game-over"]),
        Check::new("not-over", "refuses a rematch during a game", (WIRE, "and does not remember it"), |target| {
            let mut game = Table::open(target)?;
            game.refuse(1, rematch(), "not_over")?;
            game.finish()?;
            game.players[0].send(&rematch())?;
            game.players[1].expect(json!({"type": "rematch_offered"}))?;
            Ok(())
        })
        .needing(&["win", "occupied"]),
        Check::new(
            "rematch",
            "starts again each time that both have asked",
            (WIRE, "one player asking twice is not both; the marks stay, and the board and the requests are cleared"),
            rematches,
        )
        .needing(&["game-over"]),
        Check::new(
            "half-close",
            "tells a player at once that the opponent is gone",
            (LESSON, "read from the player who is waiting too, in a game and after it"),
            |target| {
                hears_that_opponent_left(Table::open(target)?, 1)?;
                hears_that_opponent_left(Table::open(target)?, 0)?;
                let mut finished = Table::open(target)?;
                finished.finish()?;
                hears_that_opponent_left(finished, 1)
            },
        )
        .needing(&["win"]),
        Check::new(
            "new-opponent",
            "pairs a player who was left again, when it asks and not before",
            (WIRE, "with no opponent, `rematch` waits for a new one, who cannot be the same player"),
            new_opponent,
        )
        .needing(&["half-close"]),
        Check::new("several-games", "runs two games at once", (LESSON, "each pair has a board of its own"), |target| {
            let mut games = [Table::open(target)?, Table::named(target, ["Cy", "Di"])?];
            for cell in [5, 1, 9] {
                for game in games.iter_mut().rev() {
                    game.play(&[cell])?;
                }
            }
            Ok(())
        }),
        Check::new(
            "same-name",
            "keeps two players of one name apart",
            (WIRE, "know a player by its connection"),
            |target| Table::named(target, ["Ann", "Ann"])?.play(&[5, 1]),
        ),
        Check::new(
            "slow-reader",
            "keeps serving while one player does not read",
            ("docs/chapters/03-chat.md", "give each player a queue, and never wait for a write"),
            slow_reader,
        )
        .needing(&["out-of-turn", "several-games"])
        .within_seconds(12),
    ]
}

/// X wins half of them. The winner fills its line from the high end.
fn every_line(target: Target) -> Verdict {
    for (index, line @ [low, middle, high]) in LINES.into_iter().enumerate() {
        let free = Vec::from_iter((1..=9).filter(|cell| !line.contains(cell)));
        // No line has the first, second and last of the cells that another line leaves.
        let moves = [free[5], high, free[0], middle, free[1], low];
        Table::open(target)?.play_to(&moves[index % 2..], Some(line))?;
    }
    Ok(())
}

fn rematches(target: Target) -> Verdict {
    let mut game = Table::open(target)?;
    for first in [1, 0] {
        game.finish()?;
        game.players[first].send(&rematch())?;
        game.players[1 - first].expect(json!({"type": "rematch_offered"}))?;
        game.players[first].send(&rematch())?;
        game.refuse(first, wish(9), "no_game").map_err(|failure| failure.after("two rematches from one player"))?;
        game.players[1 - first].send(&rematch())?;
        game.describe("a rematch from each");
        game.expect_start()?;
    }
    game.play(&[1])
}

fn hears_that_opponent_left(mut game: Table, leaver: usize) -> Verdict {
    game.players[leaver].tcp.half_close();
    game.describe("from the opponent, the end of its stream");
    game.players[1 - leaver].expect(json!({"type": "opponent_left"}))?;
    Ok(())
}

fn new_opponent(target: Target) -> Verdict {
    let [mut ann, bo] = Table::open(target)?.players;
    drop(bo);
    ann.expect(json!({"type": "opponent_left"}))?;
    ann.exchange(1).map_err(|failure| failure.after("the opponent left"))?;
    let mut cy =
        TICTACTOE.join_alone(target, "Cy").map_err(|failure| failure.after("Ann was left, and has not asked"))?;
    ann.send(&rematch())?;
    ann.expect(json!({"type": "start", "opponent": "Cy"}))?;
    cy.expect(json!({"type": "start", "opponent": "Ann"}))?;
    drop(cy);
    ann.skip_to(json!({"type": "opponent_left"}), |message| message["type"] == "turn")?;
    for _ in 0..2 {
        ann.send(&rematch())?;
        ann.expect(json!({"type": "waiting"}))?;
    }
    Ok(())
}

/// X sends moves out of turn, for 6 MB of refusals that it never reads. A server may stop reading them, or drop X.
fn slow_reader(target: Target) -> Verdict {
    const MOVES: usize = 140_000;
    let mut game = Table::open(target)?;
    game.players[1].tcp.target = target.within(Duration::from_secs(2));
    let _ = game.players[1].tcp.write(&frame(&wish(1)).repeat(MOVES));
    std::thread::sleep(Duration::from_millis(500));
    // A slow server may work through all those moves first.
    let newcomer = TICTACTOE.join_alone(target, "Cy").and_then(|mut cy| cy.exchange(1));
    newcomer.map_err(|failure| failure.after("many moves from a player who read none of the refusals"))
}
