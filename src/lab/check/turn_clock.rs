//! Checks of chapter 4's turn timer. Each has games of its own, so that they can all wait at once.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::player::Player;
use super::table::{LESSON, Table, WIRE, wish};
use super::verdict::{Check, Target, Verdict};

const SECOND: Duration = Duration::from_secs(1);
/// Either side of a turn's 10 s.
const TOO_SOON: Duration = Duration::from_secs(9);
const TOO_LATE: Duration = Duration::from_secs(13);
/// The chance that a fair choice gives so many games the same cell is one in five million.
const RANDOM_GAMES: usize = 8;

pub fn checks() -> Vec<Check> {
    vec![
        Check::waiting(
            "timeout",
            "plays the last free cell after 10 s",
            (LESSON, "the server keeps the clock, and picks among the free cells"),
            |target| {
                let mut game = open(target)?;
                game.play(&[1, 2, 3, 5, 4, 6, 8, 7])?;
                let began = Instant::now();
                Ok(move || {
                    let cell = expect_timeout(&mut game, began, "eight moves")?;
                    if cell != 9 {
                        let came = format!("cell {cell}");
                        return Err(game.players[0].tcp.failure("cell 9, the only one that is free", came));
                    }
                    game.both_expect(json!({"type": "result", "winner": null}))
                })
            },
        )
        .needing(&["heartbeat-in", "quiet-peer", "draw", "several-games"]),
        Check::waiting(
            "fresh-clock",
            "gives each turn its own 10 s",
            (LESSON, "stop a turn's timer when its move comes, or it fires in the next turn"),
            |target| {
                let mut game = open(target)?;
                Ok(move || {
                    std::thread::sleep(3 * SECOND);
                    game.play(&[5])?;
                    expect_timeout(&mut game, Instant::now(), "a move after 3 s")?;
                    Ok(())
                })
            },
        )
        .needing(&["quiet-peer", "timeout"]),
        Check::waiting(
            "refused-clock",
            "lets a turn's clock run on through a refusal",
            (WIRE, "a refused message changes nothing, so it buys no time"),
            |target| {
                let mut game = open(target)?;
                let began = Instant::now();
                Ok(move || {
                    std::thread::sleep(6 * SECOND);
                    game.refuse(0, wish(0), "out_of_range")?;
                    expect_timeout(&mut game, began, "a refused move after 6 s")?;
                    Ok(())
                })
            },
        )
        .needing(&["quiet-peer", "timeout", "out-of-range"]),
        Check::waiting(
            "stopped-clock",
            "stops the clock when a game ends",
            (LESSON, "stop a turn's timer at the result, and when a player leaves"),
            |target| {
                let mut finished = open(target)?;
                finished.finish()?;
                let [mut left_alone, leaver] = open(target)?.players;
                drop(leaver);
                left_alone.expect(json!({"type": "opponent_left"}))?;
                Ok(move || {
                    let [winner, _loser] = &mut finished.players;
                    expect_no_more_moves(winner, target.within(12 * SECOND))?;
                    expect_no_more_moves(&mut left_alone, target.within(SECOND / 10))
                })
            },
        )
        .needing(&["quiet-peer", "timeout", "fresh-clock", "new-opponent"]),
        Check::waiting(
            "random-cell",
            "picks a random cell for a slow player",
            (WIRE, "any free cell may come"),
            |target| {
                let mut games = (0..RANDOM_GAMES).map(|_| open(target)).collect::<Verdict<Vec<_>>>()?;
                Ok(move || {
                    let cells = games.iter_mut().map(Table::expect_timeout).collect::<Verdict<Vec<_>>>()?;
                    games[0].describe(&format!("no move in any of {RANDOM_GAMES} games"));
                    if cells.iter().all(|cell| *cell == cells[0]) {
                        let came = format!("cell {} in each", cells[0]);
                        return Err(games[0].players[0].tcp.failure("different cells", came));
                    }
                    Ok(())
                })
            },
        )
        .needing(&["quiet-peer", "timeout"]),
    ]
}

fn open(target: Target) -> Verdict<Table> {
    let mut table = Table::open(target)?;
    for player in &mut table.players {
        player.keep_alive()?;
    }
    Ok(table)
}

fn expect_no_more_moves(player: &mut Player, until: Target) -> Verdict {
    player.tcp.target = until;
    player.tcp.sent = "only heartbeats, after the game had ended".to_owned();
    player.expect_no_message("no more moves")
}

/// The server must move 10 s after the turn `began`. Returns the cell.
fn expect_timeout(game: &mut Table, began: Instant, sent: &str) -> Verdict<Value> {
    game.describe(&format!("{sent}, and then only heartbeats"));
    for player in &mut game.players {
        player.tcp.target.deadline = began + TOO_LATE;
    }
    let cell = game.expect_timeout()?;
    if began.elapsed() < TOO_SOON {
        let came = format!("it came after {:.0?}", began.elapsed());
        return Err(game.players[0].tcp.failure("the server's move after 10 s", came));
    }
    Ok(cell)
}
