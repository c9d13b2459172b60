//! Chapter 6: position sync, with TCP beside UDP. The lesson is in `games/sync/` and `netcode/interpolation.rs`.

use std::num::NonZeroU8;
use std::time::Instant;

use anyhow::{Context, bail, ensure};
use serde_json::json;

use crate::app::{self, Chapter, ChapterInfo, Companion, Kind, LocalPlayer, Pace, Role, Run, Screen, Summary, plain};
use crate::games::sync::accounts::{AccountServer, Login, Password, store};
use crate::games::sync::age::AgeMeter;
use crate::games::sync::bot::Stroller;
use crate::games::sync::lines::Visitor;
use crate::games::sync::protocol::{Ask, PositionSync, TickRate};
use crate::games::sync::screen::{SyncScreen, Truth};
use crate::games::sync::server::SyncServer;
use crate::multiplayer::{Server, TransportKind};

const DEFAULT_RATE: TickRate = TickRate(NonZeroU8::new(5).unwrap());
const PASSWORD_VARIABLE: &str = "SOCKETLAB_PASSWORD";

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch06-sync",
    lesson: "Position sync and interpolation, TCP beside UDP",
    port: 7706,
    transport: TransportKind::Udp,
    kind: Kind::Game(Pace::RealTime),
    solo_bots: 3,
    solo_has_wire: true,
    help: "Positions arrive only five times a second, yet the others glide, because they are drawn a little in the \
        past, between two snapshots. Press i to see what really arrives, and j to let each view choose how far behind it \
        runs, which its title shows.\n\n\
        In solo the same walkers are shown twice, over TCP and over UDP on equal links. Add delay and loss. On the TCP \
        side everything waits behind a lost snapshot, so it freezes and catches up. UDP goes on with the next one. \
        The gap is widest with --tick-rate 30.\n\n\
        Age is how long ago the server sent the newest snapshot held. Error is how far the others are drawn from \
        where the server has them.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    app::main(&INFO, args, |run, args: &Args, summary| {
        let rate = args.tick_rate.and_then(NonZeroU8::new).map(TickRate);
        let signs_up = args.signup;
        let mut play = |password: Option<String>| {
            let password = password.as_deref().map(Password::new).transpose().map_err(anyhow::Error::msg)?;
            app::play(SyncChapter { run: run.clone(), rate, signs_up, password, truth: Truth::default() }, run, summary)
        };
        let password = first_password(run, args)?;
        match play(password) {
            Err(error) if error.is::<NeedsPassword>() => {
                let password = prompt(format!("Password for {}: ", run.name))?;
                play(Some(password))
            }
            result => result,
        }
    })
}

#[derive(clap::Args)]
struct Args {
    /// Uploads and broadcasts a second, from 1 to 120 [default: 5]
    #[arg(long, value_name = "HZ", value_parser = clap::value_parser!(u8).range(1..=120))]
    tick_rate: Option<u8>,
    /// Claim your --name with a password, which is asked for or read from SOCKETLAB_PASSWORD
    #[arg(long)]
    signup: bool,
}

struct SyncChapter {
    run: Run,
    rate: Option<TickRate>,
    signs_up: bool,
    password: Option<Password>,
    truth: Truth,
}

/// The name is claimed, and there is a terminal to ask on.
#[derive(Debug, thiserror::Error)]
#[error("that name needs its password")]
struct NeedsPassword;

fn first_password(run: &Run, args: &Args) -> anyhow::Result<Option<String>> {
    let given = std::env::var(PASSWORD_VARIABLE).ok().filter(|text| !text.is_empty());
    if given.is_some() || !args.signup || !run.role.has_player() {
        return Ok(given);
    }
    let text = prompt(format!("Choose a password for {}: ", run.name))?;
    let again = prompt("The same again: ".to_owned())?;
    ensure!(text == again, "the two passwords differ; try again");
    Ok(Some(text))
}

fn prompt(words: String) -> anyhow::Result<String> {
    crate::app::ui::ask_secret(words)?.with_context(|| format!("cannot ask for a password; set {PASSWORD_VARIABLE}"))
}

impl Chapter for SyncChapter {
    type Server = AccountServer;
    type Client = Visitor;
    type Bot = Stroller;

    fn server(&self, seed: u64) -> anyhow::Result<AccountServer> {
        let file = self.run.options.data_folder()?.join(store::FILE_NAME);
        // The server's clock starts with the run, so that clients in the same process can read it too.
        let sync = SyncServer::new(self.rate.unwrap_or(DEFAULT_RATE), self.run.started, seed);
        let accounts = store::load(&file)?;
        Ok(AccountServer::new(sync, file, accounts))
    }

    fn serve(&self, game: &mut AccountServer, server: &mut Server<PositionSync>, now: Instant) -> Option<Instant> {
        let due = game.turn(server, now);
        // Only a screen reads it, and a screen holds the other handle.
        if std::sync::Arc::strong_count(&self.truth) > 1 {
            *self.truth.lock().unwrap() = game.sync.positions().map(|(player, at)| (player, at.into())).collect();
        }
        due
    }

    fn client(&self, is_yours: bool) -> Visitor {
        let mut visitor = Visitor::default();
        visitor.sync.upload_rate = self.rate;
        if is_yours {
            visitor.login = Login::new(self.password.clone());
            if self.signs_up
                && let Some(sign_up) = visitor.login.sign_up()
            {
                visitor.sync.first_request = sign_up;
            }
            let has_servers_clock = !matches!(self.run.role, Role::Join { .. });
            if has_servers_clock {
                visitor.age = Some(AgeMeter::new(self.run.started));
            }
        }
        visitor
    }

    fn screen(&self) -> Box<dyn Screen<Visitor>> {
        Box::new(SyncScreen::new(self.truth.clone()))
    }

    /// In `solo`, a watcher on the transport that you are not using.
    fn companion(&self) -> Option<Companion<Visitor>> {
        let transport = if self.run.transport == TransportKind::Udp { TransportKind::Tcp } else { TransportKind::Udp };
        let mut client = Visitor { age: Some(AgeMeter::new(self.run.started)), ..Visitor::default() };
        client.sync.first_request = Ask::Watch;
        (self.run.role == Role::Solo).then_some(Companion { name: "watcher", transport, client, bot: None })
    }

    fn finish(
        &self,
        _: Option<AccountServer>,
        players: &[LocalPlayer<Visitor>],
        summary: &mut Summary,
    ) -> anyhow::Result<()> {
        let mut views: Vec<_> =
            players.iter().filter_map(|it| Some((it.net.transport(), it.client.age.as_ref()?))).collect();
        views.sort_by_key(|&(transport, _)| transport);
        let views = views.into_iter().map(|(transport, meter)| {
            let ms = |share| meter.quantile(share).map(|age| age.as_micros() as f64 / 1e3);
            json!({"transport": transport.to_string(), "age_p50_ms": ms(0.5), "age_p99_ms": ms(0.99), "age_max_ms": ms(1.0)})
        });
        summary.insert("views".to_owned(), views.collect());
        let needs_password = players.iter().any(|it| it.client.login.needs_password);
        if needs_password && plain::has_terminal() {
            bail!(NeedsPassword);
        }
        Ok(())
    }
}
