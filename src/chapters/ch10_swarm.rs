//! Chapter 10: thousands of tanks. The lesson is in `games/swarm/` and `netcode/`.

use std::time::Instant;

use clap::value_parser;

use super::ch09_tanks::summarise;
use crate::app::{self, Chapter, ChapterInfo, Kind, LocalPlayer, Pace, Role, Screen, Summary};
use crate::games::swarm::bot::Wanderer;
use crate::games::swarm::client::SwarmClient;
use crate::games::swarm::gathering::Gathering;
use crate::games::swarm::protocol::{Savings, Swarm};
use crate::games::swarm::screen::{Dial, SwarmScreen, Truth};
use crate::games::swarm::server::SwarmServer;
use crate::games::tanks::protocol::MAX_TANKS;
use crate::multiplayer::{Server, TransportKind};

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch10-swarm",
    lesson: "Quantising, deltas and interest: thousands of tanks",
    port: 7710,
    transport: TransportKind::Udp,
    kind: Kind::Game(Pace::RealTime),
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
    app::main(&INFO, args, |run, args: &Args, summary| {
        let savings = match (args.snapshots, args.interest) {
            (Snapshots::Full, _) => Savings::Full,
            (Snapshots::Quantised, _) => Savings::Quantised,
            (Snapshots::Deltas, Switch::Off) => Savings::Deltas,
            (Snapshots::Deltas, Switch::On) => Savings::Near,
        };
        let chapter = SwarmChapter {
            room_size: args.room_size,
            dial: Dial::new(savings.into()),
            has_server: !matches!(run.role, Role::Join { .. }),
            truth: (run.role == Role::Solo && run.has_screen).then(Truth::default),
        };
        app::play(chapter, run, summary)
    })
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
    type Server = (SwarmServer, Gathering);
    type Client = SwarmClient;
    type Bot = Wanderer;

    fn server(&self, seed: u64) -> anyhow::Result<Self::Server> {
        Ok((SwarmServer::new(self.room_size, *self.dial.lock().unwrap(), seed), Gathering::default()))
    }

    fn serve(&self, (game, gathering): &mut Self::Server, server: &mut Server<Swarm>, now: Instant) -> Option<Instant> {
        game.savings = *self.dial.lock().unwrap();
        let due = game.turn(server, now);
        server.flush();
        let has_ticked = game.meter.turn_took(now.elapsed());
        // In `solo` the first room is yours.
        if has_ticked
            && let Some(truth) = &self.truth
            && let Some(room) = game.rooms.first()
        {
            truth.lock().unwrap().tanks = room.battle.tanks().collect();
        }
        gathering.sleep(game.can_leave_inputs_until(now), server.next_deadline(), now);
        due
    }

    fn client(&self, is_yours: bool) -> SwarmClient {
        SwarmClient::new(is_yours)
    }

    fn screen(&self) -> Box<dyn Screen<SwarmClient>> {
        Box::new(SwarmScreen::new(self.has_server.then(|| self.dial.clone()), self.truth.clone()))
    }

    fn finish(
        &self,
        server: Option<(SwarmServer, Gathering)>,
        players: &[LocalPlayer<SwarmClient>],
        summary: &mut Summary,
    ) -> anyhow::Result<()> {
        let server = server.as_ref().map(|(game, _)| (&game.meter, &game.field, game.savings));
        summarise(server, players.first().map(|you| &you.client.tank), summary);
        Ok(())
    }
}
