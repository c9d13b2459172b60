//! Chapter 8: a frisbee time trial. The lesson is in `games/frisbee/`, and in `scores.rs` beside this file.

pub mod scores;

use std::sync::Arc;
use std::time::Instant;

use jiff::tz::TimeZone;
use serde_json::json;

use self::scores::ScoreFolder;
use crate::app::{self, Chapter, ChapterInfo, Kind, LocalPlayer, NoArgs, Options, Pace, Screen, Summary};
use crate::games::frisbee::bot::FrisbeeBot;
use crate::games::frisbee::client::FrisbeeClient;
use crate::games::frisbee::protocol::FrisbeeTrial;
use crate::games::frisbee::screen::FrisbeeScreen;
use crate::games::frisbee::server::FrisbeeServer;
use crate::multiplayer::{Server, TransportKind};

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch08-frisbee",
    lesson: "The server runs the game, and clients send only keys",
    port: 7708,
    transport: TransportKind::Udp,
    kind: Kind::Game(Pace::RealTime),
    solo_bots: 0,
    solo_has_wire: true,
    help: "Fly the frisbee to the dog. Enter starts a run, and the clock starts with your first thrust. Up (or w, or \
        Space) thrusts along the tilt; left and right (or a and d) tilt. Two taps to the right and a steady beat of \
        thrust is a good start. More tilt is faster.\n\n\
        Your client sends only keys. The server flies the frisbee, counts the time and even moves the sparks, so \
        there is nothing that a client could lie about.\n\n\
        The price is on the top line: your keys, the keys that the server last acted on, and the time between the \
        two. Add 100 ms of delay and try to match your best time. Chapter 9 cures this.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    let show = |Command::Scores, options: &Options| ScoreFolder::new(options.data_folder()?).show(options.json);
    app::main_with_commands(&INFO, args, show, |run, _: &NoArgs, summary| {
        app::play(FrisbeeChapter(run.options.clone()), run, summary)
    })
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the best times in the data folder
    Scores,
}

struct FrisbeeChapter(Options);

impl Chapter for FrisbeeChapter {
    type Server = FrisbeeServer;
    type Client = FrisbeeClient;
    type Bot = FrisbeeBot;

    fn server(&self, seed: u64) -> anyhow::Result<FrisbeeServer> {
        let folder = ScoreFolder::new(self.0.data_folder()?);
        let store = move |new: &[_]| folder.add(new).map_err(|error| format!("{error:#}"));
        Ok(FrisbeeServer::new(Arc::new(store), TimeZone::system(), seed))
    }

    fn serve(&self, game: &mut FrisbeeServer, server: &mut Server<FrisbeeTrial>, now: Instant) -> Option<Instant> {
        game.turn(server, now)
    }

    fn client(&self, _: bool) -> FrisbeeClient {
        FrisbeeClient::default()
    }

    fn screen(&self) -> Box<dyn Screen<FrisbeeClient>> {
        Box::<FrisbeeScreen>::default()
    }

    fn finish(
        &self,
        server: Option<FrisbeeServer>,
        players: &[LocalPlayer<FrisbeeClient>],
        summary: &mut Summary,
    ) -> anyhow::Result<()> {
        if let Some(LocalPlayer { client, .. }) = players.first() {
            let late_ms = client.lateness.map(|late| late.as_millis() as u64);
            let flight = json!({"best_ms": client.best, "crashes": client.crashes, "controls_late_ms": late_ms});
            summary.insert("flight".to_owned(), flight);
        }
        if let Some(mut server) = server {
            server.save_what_is_left(Instant::now()).map_err(anyhow::Error::msg)?;
        }
        Ok(())
    }
}
