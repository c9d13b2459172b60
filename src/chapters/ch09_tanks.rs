//! Chapter 9: tanks that feel instant on a bad link. The lesson is in `games/tanks/` and `netcode/`.

mod experiment;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::anyhow;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::value_parser;
use serde_json::json;

use crate::app::{self, Bot, Chapter, ChapterInfo, Companion, Kind, LocalPlayer, Options, Pace, Role, Screen, Summary};
use crate::games::swarm::meter::Meter;
use crate::games::swarm::protocol::Savings;
use crate::games::tanks::battle::Battle;
use crate::games::tanks::bot::Hunter;
use crate::games::tanks::client::TankClient;
use crate::games::tanks::controls::{Technique, Techniques};
use crate::games::tanks::field::{Field, MAX_WALLS, SIDES, USUAL_SIDE, USUAL_WALLS};
use crate::games::tanks::protocol::Tanks;
use crate::games::tanks::scene::{self, Scene};
use crate::games::tanks::screen::{TankScreen, Truth};
use crate::games::tanks::server::TankServer;
use crate::multiplayer::{Server, TransportKind};

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch09-tanks",
    lesson: "Prediction, reconciliation and lag compensation: tanks",
    port: 7709,
    transport: TransportKind::Udp,
    kind: Kind::Game(Pace::RealTime),
    solo_bots: 2,
    solo_has_wire: true,
    help: "Yours is the solid tank. The arrows or w a s d drive, space fires, and f keeps firing. If your terminal \
        cannot tell when a key is let go, the throttle stays where you put it: the opposite key stops you.\n\n\
        Add 100 ms of delay, and then switch off one technique at a time. Without 1, prediction, your keys answer a \
        round trip late. Without 2, reconciliation, each snapshot drags you back. Without 3, interpolation, the others \
        stutter as soon as there is loss. Without 4, lag compensation, shots that hit on your screen do not count.\n\n\
        In solo, c sends up small, fast clays and fires at them: press 4, and watch the count. v shows one moment \
        three times: on your screen, on the server, and on a rival's screen. Drive, and see how far apart your three \
        tanks are. Ram someone to get a correction.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    let experiment = |Command::Experiment, options: &Options| experiment::run(options);
    app::main_with_commands(&INFO, args, experiment, |run, args: &Args, summary| {
        let compares = run.role == Role::Solo && run.has_screen;
        let rival = (compares && run.bots > 0).then_some((run.transport, !run.seed));
        app::play(TanksChapter { args: args.clone(), truth: compares.then(Arc::default), rival }, run, summary)
    })
}

#[derive(clap::Subcommand)]
enum Command {
    /// Measure what each technique mends, in simulation
    Experiment,
}

#[derive(Clone, clap::Args)]
struct Args {
    /// The side of the server's square field
    #[arg(long, value_name = "UNITS", default_value_t = USUAL_SIDE,
          value_parser = value_parser!(u16).range(i64::from(*SIDES.start())..=i64::from(*SIDES.end())))]
    field: u16,
    /// How many walls are on it
    #[arg(long, value_name = "N", default_value_t = USUAL_WALLS,
          value_parser = value_parser!(u16).range(..=i64::from(MAX_WALLS)))]
    walls: u16,
    /// Techniques that you start without, with commas between them
    #[arg(long, value_name = "TECHNIQUES", value_delimiter = ',',
          value_parser = PossibleValuesParser::new(Technique::ALL.map(Technique::word)).try_map(|word| Technique::named(&word)))]
    without: Vec<Technique>,
}

struct TanksChapter {
    args: Args,
    /// Only on the screen of `solo`.
    truth: Option<Arc<Mutex<Truth>>>,
    /// The transport and the seed of the bot whose screen can be shown beside yours.
    rival: Option<(TransportKind, u64)>,
}

impl Chapter for TanksChapter {
    type Server = (TankServer, Meter);
    type Client = TankClient;
    type Bot = Hunter;

    fn server(&self, seed: u64) -> anyhow::Result<Self::Server> {
        let battle = Battle::on_new_field(self.args.field, self.args.walls, seed);
        let battle = battle.map_err(|cause| anyhow!("{cause}; try a larger --field or fewer --walls"))?;
        Ok((TankServer::new(battle), Meter::default()))
    }

    /// It is measured as chapter 10's server is, for the `--json` line.
    fn serve(&self, (game, meter): &mut Self::Server, server: &mut Server<Tanks>, now: Instant) -> Option<Instant> {
        let before = game.tick;
        let due = game.turn(server, now);
        server.flush();
        for _ in before.0..game.tick.0 {
            meter.tick_ended(server.players().len(), server.traffic().bytes_out, now);
        }
        let has_ticked = meter.turn_took(now.elapsed());
        if has_ticked && let Some(truth) = &self.truth {
            let mut truth = truth.lock().unwrap();
            truth.scene = Scene::of(&scene::still(game.tick, &game.battle.world().into()));
            if let Some(clays) = &mut truth.clays {
                clays.judge_on_server(&game.battle, game.tick);
            }
        }
        if due.is_none() {
            meter.rest();
        }
        due
    }

    fn client(&self, is_yours: bool) -> TankClient {
        TankClient::new(if is_yours { Techniques::without(&self.args.without) } else { Techniques::ALL })
    }

    fn screen(&self) -> Box<dyn Screen<TankClient>> {
        Box::new(TankScreen::new(self.truth.clone()))
    }

    fn companion(&self) -> Option<Companion<TankClient>> {
        let (transport, seed) = self.rival?;
        Some(Companion { name: "rival", transport, client: self.client(false), bot: Some(Box::new(Hunter::new(seed))) })
    }

    fn finish(
        &self,
        server: Option<(TankServer, Meter)>,
        players: &[LocalPlayer<TankClient>],
        summary: &mut Summary,
    ) -> anyhow::Result<()> {
        let server = server.as_ref().map(|(game, meter)| (meter, &game.battle.field, Savings::Full));
        summarise(server, players.first().map(|you| &you.client), summary);
        Ok(())
    }
}

pub(super) fn summarise(server: Option<(&Meter, &Field, Savings)>, you: Option<&TankClient>, summary: &mut Summary) {
    let mut add = |key: &str, value| summary.insert(key.to_owned(), value);
    if let Some((meter, field, savings)) = server {
        add("players", json!(meter.most_players));
        add("field", json!(field.side() as u16));
        add("snapshots", json!(savings.word()));
        add("tick_hz", json!(meter.tick_hz()));
        add("tick_p99_ms", json!(meter.tick_p99_ms()));
        add("bytes_per_player_tick", json!(meter.bytes_per_player_tick()));
        add("server_cpu_us_per_player_tick", json!(meter.cpu_us_per_player_tick()));
    }
    if let Some(client) = you {
        add("score", json!(client.score()));
        add("corrections", json!(client.corrections));
        add("hits_seen", json!(client.shots.seen));
        add("hits_counted", json!(client.shots.counted));
    }
}
