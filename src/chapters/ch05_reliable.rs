//! Chapter 5: reliability on top of UDP. The lesson is in `transport/udp/`, and `games/reliable/` makes it visible.

use std::time::Instant;

use crate::app::{self, Chapter, ChapterInfo, Kind, LocalPlayer, NoArgs, Pace, Screen, Summary};
use crate::games::reliable::bot::ReliableBot;
use crate::games::reliable::client::ReliableClient;
use crate::games::reliable::protocol::Reliable;
use crate::games::reliable::screen::ReliableScreen;
use crate::games::reliable::server::ReliableServer;
use crate::multiplayer::{Server, TransportKind};

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch05-reliable",
    lesson: "Acks, resends and parity: reliability on top of UDP",
    port: 7705,
    transport: TransportKind::Udp,
    kind: Kind::Game(Pace::RealTime),
    solo_bots: 0,
    solo_has_wire: true,
    help: "You send 60 numbered messages a second. Each row is one packet, replayed slowly: what it carries, how far it \
        got, and what the server did with it. The table below is live.\n\n\
        First give the link 50 ms of delay and 10% loss. With every switch off, a lost packet is a lost message.\n\n\
        Press 1 to resend: nothing is lost, but the news of a loss takes a round trip, so some messages come late and \
        out of order.\n\n\
        Press 2 to order: now everything behind a lost message waits in the server's window. This is TCP's bargain.\n\n\
        Press 3 to repeat: each packet also carries the last few messages, so the next one fills the gap before anyone \
        knows of it. Compare p99, the time within which 99 in 100 arrive, and what it costs in bytes.\n\n\
        Press 4 for parity: one sum of those messages goes in place of the copies. The server takes away the ones that it \
        has, and what is left is the one that it lacks. It is nearly as quick, for fewer bytes.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    app::main(&INFO, args, |run, _: &NoArgs, summary| app::play(ReliableChapter, run, summary))
}

struct ReliableChapter;

impl Chapter for ReliableChapter {
    type Server = ReliableServer;
    type Client = ReliableClient;
    type Bot = ReliableBot;

    fn server(&self, _: u64) -> anyhow::Result<ReliableServer> {
        Ok(ReliableServer::default())
    }

    fn serve(&self, game: &mut ReliableServer, server: &mut Server<Reliable>, now: Instant) -> Option<Instant> {
        game.turn(server, now)
    }

    fn client(&self, is_yours: bool) -> ReliableClient {
        ReliableClient::new(is_yours)
    }

    fn screen(&self) -> Box<dyn Screen<ReliableClient>> {
        Box::<ReliableScreen>::default()
    }

    fn finish(
        &self,
        _: Option<ReliableServer>,
        players: &[LocalPlayer<ReliableClient>],
        summary: &mut Summary,
    ) -> anyhow::Result<()> {
        if let Some(you) = players.first() {
            summary.insert("settings".to_owned(), serde_json::json!(you.client.results.figures()));
        }
        Ok(())
    }
}
