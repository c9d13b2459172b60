//! Chapter 10: thousands of tanks. The lesson is in `games/tanks/snapshot.rs`, `games/tanks/feed.rs` and `netcode/`.

use std::time::{Duration, Instant};

use clap::value_parser;

use super::ch09_tanks::{summarise, watch_server};
use crate::cli::options::{NoCommands, Role};
use crate::games::swarm::bot::Wanderer;
use crate::games::swarm::screen::{Dial, SwarmScreen};
use crate::games::swarm::{self, Swarm};
use crate::games::tanks::client::{TankClient, Viewer};
use crate::games::tanks::controls::{Technique, Techniques};
use crate::games::tanks::feed::Savings;
use crate::games::tanks::protocol::MAX_TANKS;
use crate::games::tanks::screen::Truth;
use crate::games::tanks::server::TankServer;
use crate::run::roles::{self, Chapter, ChapterInfo, Run, Screen, Summary};
use crate::run::{Bot, Seat};
use crate::transport::TransportKind;

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch10-swarm",
    lesson: "Quantising, deltas and interest: thousands of tanks",
    port: 7710,
    transport: TransportKind::Udp,
    solo_bots: 99,
    solo_has_wire: false,
    help: "Yours is the solid tank, and it drives as in chapter 9. Every other is a real client on a socket of its \
        own. The graphs show what one player costs the server in one tick, and how long the whole tick takes.\n\n\
        If the server is yours, press 1 and then step down to 4. 1 sends every number in full. 2 rounds them and packs \
        the bits. 3 sends only what differs from a snapshot that you are known to have. 4 leaves out what is far away: \
        on the map those tanks turn grey.\n\n\
        Bytes fall at every step. CPU falls only until a snapshot fits in one datagram, because most of it is the \
        kernel's price for each. Try --bots 2499 --room-size 16, in a release build.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    roles::main::<SwarmChapter>(args)
}

#[derive(clap::Args)]
struct Args {
    /// How many tanks share a field; the server opens as many rooms as it needs
    #[arg(long, value_name = "M", default_value_t = 100,
          value_parser = value_parser!(u16).range(1..=i64::from(MAX_TANKS)))]
    room_size: u16,
    /// What the server sends; the first two always send everything
    #[arg(long, value_enum, default_value = "deltas")]
    snapshots: Snapshots,
    /// Whether deltas leave out what is far away
    #[arg(long, value_enum, default_value = "on")]
    interest: Switch,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Snapshots {
    Full,
    Quantised,
    Deltas,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Switch {
    On,
    Off,
}

struct SwarmChapter {
    room_size: u16,
    dial: Dial,
    has_server: bool,
    truth: Option<Truth>,
}

impl Chapter for SwarmChapter {
    const INFO: &ChapterInfo = &INFO;
    type Game = Swarm;
    type Args = Args;
    type Command = NoCommands;

    fn new(run: &Run, args: &Args) -> anyhow::Result<Self> {
        let savings = match (args.snapshots, args.interest) {
            (Snapshots::Full, _) => Savings::Full,
            (Snapshots::Quantised, _) => Savings::Quantised,
            (Snapshots::Deltas, Switch::Off) => Savings::Deltas,
            (Snapshots::Deltas, Switch::On) => Savings::Near,
        };
        Ok(Self {
            room_size: args.room_size,
            dial: Dial::new(savings.into()),
            has_server: !matches!(run.role, Role::Join { .. }),
            truth: (run.role == Role::Solo && run.has_screen).then(Truth::default),
        })
    }

    fn server(&self, seed: u64) -> anyhow::Result<TankServer> {
        TankServer::new(swarm::settings(self.room_size, *self.dial.lock().unwrap()), seed).map_err(anyhow::Error::msg)
    }

    /// It asks for lag compensation all the same, so the server works as hard for it as for you.
    fn client(&self) -> TankClient {
        TankClient::new(Techniques::without(&[Technique::Prediction, Technique::Interpolation]), Viewer::Nobody)
    }

    fn your_client(&self) -> TankClient {
        TankClient::new(Techniques::ALL, Viewer::You)
    }

    fn bot(&self, seed: u64) -> Box<dyn Bot<Swarm>> {
        Box::new(Wanderer::new(seed))
    }

    fn screen(&self) -> Box<dyn Screen<Swarm>> {
        Box::new(SwarmScreen::new(self.has_server.then(|| self.dial.clone()), self.truth.clone()))
    }

    fn after_server_turn(&self, server: &mut TankServer, took: Duration) {
        watch_server(server, took, self.truth.as_ref());
        server.settings.savings = *self.dial.lock().unwrap();
    }

    fn gathers_until(&self, server: &TankServer, now: Instant) -> Option<Instant> {
        server.can_leave_inputs_until(now)
    }

    fn summarise(&self, server: Option<&TankServer>, seats: &[Seat<Swarm>], summary: &mut Summary) {
        summarise(server, seats, summary);
    }
}
