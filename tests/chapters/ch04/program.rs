//! The program, through pipes and on a terminal.

use crate::common::{self, Program, Pty};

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
