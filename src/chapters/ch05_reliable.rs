//! Chapter 5: reliability on top of UDP. The lesson is in `transport/udp/`, and `games/reliable/` makes it visible.

use crate::cli::options::{NoArgs, NoCommands};
use crate::games::reliable::Reliable;
use crate::games::reliable::bot::ReliableBot;
use crate::games::reliable::client::ReliableClient;
use crate::games::reliable::screen::ReliableScreen;
use crate::games::reliable::server::ReliableServer;
use crate::run::roles::{self, Chapter, ChapterInfo, Run, Screen, Summary};
use crate::run::{Bot, Seat};
use crate::transport::TransportKind;

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch05-reliable",
    lesson: "Acks, resends and repeats: reliability on top of UDP",
    port: 7705,
    transport: TransportKind::Udp,
    solo_bots: 0,
    solo_has_wire: true,
    help: "You send 60 numbered messages a second. Each row is one packet, replayed slowly: what it carries, how far it \
        got, and what the server did with it. The table below is live.\n\n\
        First give the link 50 ms of delay and 10% loss. With every switch off, a lost packet is a lost message.\n\n\
        Press 1 to resend: nothing is lost, but the news of a loss takes a round trip, so some messages come late and \
        out of order.\n\n\
        Press 2 to order: now everything behind a lost message waits in the server's window. This is TCP's bargain.\n\n\
        Press 3 to repeat: each packet also carries the last few messages, so the next one fills the gap before anyone \
        knows of it. Compare p99, the time within which 99 in 100 arrive, and what it costs in bytes.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    roles::main::<ReliableChapter>(args)
}

struct ReliableChapter;

impl Chapter for ReliableChapter {
    const INFO: &ChapterInfo = &INFO;
    type Game = Reliable;
    type Args = NoArgs;
    type Command = NoCommands;

    fn new(_: &Run, _: &NoArgs) -> anyhow::Result<Self> {
        Ok(Self)
    }

    fn server(&self, _: u64) -> anyhow::Result<ReliableServer> {
        Ok(ReliableServer::default())
    }

    fn client(&self) -> ReliableClient {
        ReliableClient::new(false)
    }

    fn your_client(&self) -> ReliableClient {
        ReliableClient::new(true)
    }

    fn bot(&self, _: u64) -> Box<dyn Bot<Reliable>> {
        Box::<ReliableBot>::default()
    }

    fn screen(&self) -> Box<dyn Screen<Reliable>> {
        Box::<ReliableScreen>::default()
    }

    fn summarise(&self, _: Option<&ReliableServer>, seats: &[Seat<Reliable>], summary: &mut Summary) {
        if let Some(you) = seats.first() {
            summary.insert("settings".to_owned(), serde_json::json!(you.client.results.figures()));
        }
    }
}
