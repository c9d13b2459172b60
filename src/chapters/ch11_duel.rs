//! Chapter 11: a duel, with lockstep and rollback. The lesson is in `games/duel/` and `netcode/rollback.rs`.

mod replay;

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;

use crate::app::output_file::OutputFile;
use crate::app::{
    self, Bot, Chapter, ChapterInfo, Companion, Kind, LocalPlayer, Pace, Role, Route, Run, Screen, Summary,
    exit::Misuse,
};
use crate::games::duel::bot::Sparrer;
use crate::games::duel::client::DuelClient;
use crate::games::duel::protocol::{Duelling, Mode};
use crate::games::duel::screen::DuelScreen;
use crate::games::duel::server::Matchmaker;
use crate::multiplayer::{Server, TransportKind};

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch11-duel",
    lesson: "Lockstep, input delay and rollback: no one is in charge",
    port: 7711,
    transport: TransportKind::Udp,
    kind: Kind::Game(Pace::RealTime),
    solo_bots: 0,
    solo_has_wire: true,
    help: "Left and right (or a and d) walk, up (w) jumps, and down (s) stops and blocks. j or Space jabs, and k kicks. \
        A kick is slow and shows a !, so block it or jump it. A jab stops a jump, and a strike from the air goes \
        through a block. Two rounds win the match.\n\n\
        Only keys cross the network, and both ends run the whole game. Add delay, and try the three modes. 1 waits for \
        every input. 2 sends each input 100 ms before it is used, so see if you can still block a kick. 3 guesses the \
        other's input, and plays the frames again if the guess was wrong.\n\n\
        c makes your clock 2% fast, and t stops the two ends from keeping in step. b plants a bug at your end alone: \
        walk left and stop, and the checksums find it.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    let replay = |Command::Replay { file }, options: &_| replay::show(&file, options);
    app::main_with_commands(&INFO, args, replay, |run, args: &Args, summary| {
        let misuse = Misuse("a server runs no game, so only a player can --record".into());
        anyhow::ensure!(args.record.is_none() || run.role.has_player(), misuse);
        let record = args.record.as_deref().map(replay::plan).transpose()?;
        app::play(DuelChapter { run: run.clone(), mode: args.mode, record }, run, summary)
    })
}

#[derive(clap::Subcommand)]
enum Command {
    /// Play a recorded match again
    Replay { file: PathBuf },
}

#[derive(clap::Args)]
struct Args {
    /// lockstep, delay or rollback, for both players
    #[arg(long, default_value_t)]
    mode: Mode,
    /// Save the match's inputs when you leave
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

struct DuelChapter {
    run: Run,
    mode: Mode,
    record: Option<OutputFile>,
}

impl Chapter for DuelChapter {
    type Server = Matchmaker;
    type Client = DuelClient;
    type Bot = Sparrer;

    fn server(&self, _: u64) -> anyhow::Result<Matchmaker> {
        Ok(Matchmaker::default())
    }

    fn serve(&self, game: &mut Matchmaker, server: &mut Server<Duelling>, _: Instant) -> Option<Instant> {
        game.turn(server);
        None
    }

    fn client(&self, _: bool) -> DuelClient {
        let longest_stall = self.run.options.transport_config().idle_timeout * 3;
        DuelClient { mode: self.mode, longest_stall, ..DuelClient::default() }
    }

    fn screen(&self) -> Box<dyn Screen<DuelClient>> {
        Box::<DuelScreen>::default()
    }

    /// The player at the server's end goes round the link, so that it lies between the two once.
    fn targets(&self, route: &Route, is_companion: bool) -> io::Result<Vec<SocketAddr>> {
        let is_at_server = is_companion || self.run.role == Role::Host;
        Ok(if is_at_server { route.direct.clone() } else { route.targets.clone() })
    }

    fn companion(&self) -> Option<Companion<DuelClient>> {
        let client = self.client(false);
        let bot = Box::new(Sparrer::new(!self.run.seed));
        let rival = Companion { name: "rival", transport: self.run.transport, client, bot: Some(bot) };
        (self.run.role == Role::Solo).then_some(rival)
    }

    fn finish(
        &self,
        _: Option<Matchmaker>,
        players: &[LocalPlayer<DuelClient>],
        summary: &mut Summary,
    ) -> anyhow::Result<()> {
        let Some(LocalPlayer { client, .. }) = players.first() else { return Ok(()) };
        let costs = client.meter.total;
        let figures = [
            ("mode", json!(client.mode.to_string())),
            ("frozen_frames", json!(costs.frozen)),
            ("mean_rollback", json!(costs.mean_rollback())),
            ("input_delay_ms", json!(costs.felt_delay().as_millis() as u64)),
            ("desyncs", json!(client.desyncs)),
        ];
        summary.extend(figures.map(|(name, value)| (name.to_owned(), value)));
        let mut recording = client.recording.clone();
        let saved = match &self.record {
            Some(file) => replay::save(&mut recording, file),
            None => Ok(()),
        };
        summary.extend(replay::summary(&recording));
        saved
    }
}
