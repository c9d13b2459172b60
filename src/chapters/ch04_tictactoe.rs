//! Chapter 4: tic-tac-toe. The lesson is in `games/tictactoe/`.

use std::time::Instant;

use serde_json::json;

use crate::app::{self, Chapter, ChapterInfo, Kind, LocalPlayer, NoArgs, Pace, Screen, Summary};
use crate::games::tictactoe::bot::TicTacToeBot;
use crate::games::tictactoe::client::TicTacToeClient;
use crate::games::tictactoe::protocol::TicTacToe;
use crate::games::tictactoe::screen::TicTacToeScreen;
use crate::games::tictactoe::server::Referee;
use crate::multiplayer::{Server, TransportKind};

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch04-tictactoe",
    lesson: "A turn protocol, with timers and disconnects",
    port: 7704,
    transport: TransportKind::Tcp,
    kind: Kind::Game(Pace::Turns),
    solo_bots: 1,
    solo_has_wire: true,
    help: "The server is the referee. Your key only asks for a cell, and the mark appears when the server has agreed.\n\n\
        Try to cheat: play a cell that is taken, press 0, or press two keys quickly. Each is refused with its reason, \
        and none is played later. Then do nothing for ten seconds, and the server moves for you.\n\n\
        Add delay and play at the last moment. Your countdown started late, so the server's clock runs out first.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    app::main(&INFO, args, |run, _: &NoArgs, summary| app::play(TicTacToeChapter, run, summary))
}

struct TicTacToeChapter;

impl Chapter for TicTacToeChapter {
    type Server = Referee;
    type Client = TicTacToeClient;
    type Bot = TicTacToeBot;

    fn server(&self, seed: u64) -> anyhow::Result<Referee> {
        Ok(Referee::new(seed))
    }

    fn serve(&self, game: &mut Referee, server: &mut Server<TicTacToe>, now: Instant) -> Option<Instant> {
        game.turn(server, now)
    }

    fn client(&self, _: bool) -> TicTacToeClient {
        TicTacToeClient::default()
    }

    fn screen(&self) -> Box<dyn Screen<TicTacToeClient>> {
        Box::<TicTacToeScreen>::default()
    }

    fn finish(
        &self,
        server: Option<Referee>,
        players: &[LocalPlayer<TicTacToeClient>],
        summary: &mut Summary,
    ) -> anyhow::Result<()> {
        if let Some(referee) = server {
            summary.insert("games".to_owned(), json!(referee.games_finished));
        }
        if let Some(you) = players.first() {
            summary.insert("score".to_owned(), json!(you.client.score));
        }
        Ok(())
    }
}
