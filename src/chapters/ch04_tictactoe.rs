//! Chapter 4: tic-tac-toe. The lesson is in `games/tictactoe/`.

use serde_json::json;

use crate::cli::options::{NoArgs, NoCommands};
use crate::games::tictactoe::TicTacToe;
use crate::games::tictactoe::bot::TicTacToeBot;
use crate::games::tictactoe::client::TicTacToeClient;
use crate::games::tictactoe::screen::TicTacToeScreen;
use crate::games::tictactoe::server::Referee;
use crate::run::roles::{self, Chapter, ChapterInfo, Run, Screen, Summary};
use crate::run::{Bot, Seat};
use crate::transport::TransportKind;

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch04-tictactoe",
    lesson: "A turn protocol, with timers and disconnects",
    port: 7704,
    transport: TransportKind::Tcp,
    solo_bots: 1,
    solo_has_wire: true,
    help: "The server is the referee. Your key only asks for a cell, and the mark appears when the server has agreed.\n\n\
        Try to cheat: play a cell that is taken, press 0, or press two keys quickly. Each is refused with its reason, \
        and none is played later. Then do nothing for ten seconds, and the server moves for you.\n\n\
        Add delay and play at the last moment. Your countdown started late, so the server's clock runs out first.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    roles::main::<TicTacToeChapter>(args)
}

struct TicTacToeChapter;

impl Chapter for TicTacToeChapter {
    const INFO: &ChapterInfo = &INFO;
    type Game = TicTacToe;
    type Args = NoArgs;
    type Command = NoCommands;

    fn new(_: &Run, _: &NoArgs) -> anyhow::Result<Self> {
        Ok(Self)
    }

    fn server(&self, seed: u64) -> anyhow::Result<Referee> {
        Ok(Referee::new(seed))
    }

    fn client(&self) -> TicTacToeClient {
        TicTacToeClient::default()
    }

    fn bot(&self, seed: u64) -> Box<dyn Bot<TicTacToe>> {
        Box::new(TicTacToeBot::new(seed))
    }

    fn screen(&self) -> Box<dyn Screen<TicTacToe>> {
        Box::<TicTacToeScreen>::default()
    }

    fn summarise(&self, server: Option<&Referee>, seats: &[Seat<TicTacToe>], summary: &mut Summary) {
        summary.extend(server.map(|referee| ("games".to_owned(), json!(referee.games_finished))));
        summary.extend(seats.first().map(|you| ("score".to_owned(), json!(you.client.score))));
    }
}
