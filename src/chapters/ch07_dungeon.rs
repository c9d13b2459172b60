//! Chapter 7: a dungeon. The lesson is in `games/dungeon/`, above all `room.rs`.

mod maps;

use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;

use crate::app::{self, Chapter, ChapterInfo, Kind, LocalPlayer, Options, Pace, Role, Screen, Summary};
use crate::games::dungeon::bot::DungeonBot;
use crate::games::dungeon::client::DungeonClient;
use crate::games::dungeon::map::MapId;
use crate::games::dungeon::protocol::Dungeon;
use crate::games::dungeon::screen::DungeonScreen;
use crate::games::dungeon::server::DungeonServer;
use crate::multiplayer::{Server, TransportKind};

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch07-dungeon",
    lesson: "The server checks every move and decides every hit",
    port: 7707,
    transport: TransportKind::Tcp,
    kind: Kind::Game(Pace::RealTime),
    solo_bots: 3,
    solo_has_wire: true,
    help: "You are @. Arrow keys or w a s d walk, and with Shift those letters only turn. Space punches for 3 hit \
        points, and f shoots an arrow for 2. Ten knockouts win the round.\n\n\
        Your client moves you at once and then tells the server, which checks the step against its own map. Keys 1 to \
        4 cheat: a teleport, a walk through a wall, rapid fire and a burst of speed. Each is refused, with the reason \
        in the log, and nobody else ever sees it.\n\n\
        Add some delay and cheat again, to watch the correction arrive. The () that trails you is where the server \
        last said you are.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    let show = |Command::Map { file }, options: &Options| maps::show(&file, options.json);
    app::main_with_commands(&INFO, args, show, |run, args: &Args, summary| {
        anyhow::ensure!(
            args.map_dir.is_none() || !matches!(run.role, Role::Join { .. }),
            "the server sends its maps, so give --map-dir to `solo`, `host` or `server`, and not to `join`"
        );
        app::play(DungeonChapter(args.clone()), run, summary)
    })
}

#[derive(Clone, clap::Args)]
struct Args {
    /// The map to start on; 1 to 3 are built in [default: 1, or with `join` the server's choice]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=999))]
    map: Option<u16>,
    /// A folder of your own maps for the server, named Map_NNN.txt
    #[arg(long, value_name = "DIR")]
    map_dir: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check a map file, and draw it
    Map { file: PathBuf },
}

struct DungeonChapter(Args);

impl Chapter for DungeonChapter {
    type Server = DungeonServer;
    type Client = DungeonClient;
    type Bot = DungeonBot;

    fn server(&self, seed: u64) -> anyhow::Result<DungeonServer> {
        let first = MapId(self.0.map.unwrap_or(1));
        let maps = maps::load(self.0.map_dir.as_deref(), first)?;
        Ok(DungeonServer::new(maps, first, seed))
    }

    fn serve(&self, game: &mut DungeonServer, server: &mut Server<Dungeon>, now: Instant) -> Option<Instant> {
        game.turn(server, now)
    }

    fn client(&self, _: bool) -> DungeonClient {
        DungeonClient::new(self.0.map.map(MapId))
    }

    fn screen(&self) -> Box<dyn Screen<DungeonClient>> {
        Box::<DungeonScreen>::default()
    }

    fn finish(
        &self,
        server: Option<DungeonServer>,
        players: &[LocalPlayer<DungeonClient>],
        summary: &mut Summary,
    ) -> anyhow::Result<()> {
        if let Some(server) = server {
            summary.insert("refusals".to_owned(), json!(server.refusals));
        }
        if let Some(client) = players.first().map(|you| &you.client)
            && let Some((map, _)) = &client.room
            && let Some(actor) = client.actor()
        {
            let player = json!({"map": map, "x": actor.cell.x, "y": actor.cell.y, "health": actor.health,
                                "knockouts": actor.knockouts, "refusals": client.refusals});
            summary.insert("player".to_owned(), player);
        }
        Ok(())
    }
}
