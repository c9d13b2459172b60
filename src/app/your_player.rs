//! You: a client's loop with a console on it.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use serde_json::json;

use super::advice::{self, Evidence};
use super::bots::{self, Pool};
use super::chapter::{Chapter, Companion, Screen, View};
use super::console::Console;
use super::local_player::{Bot, GameClient, LocalPlayer};
use super::logging::{End, followed};
use super::route::Route;
use super::run::{Exit, Run, SUMMARY_EVERY, Summary};
use super::ui::frame;
use super::window::Action;
use super::worker::Worker;
use crate::multiplayer::text::printable;
use crate::multiplayer::{Ending, earliest};

/// How long a client that is still busy may stay after the end of stdin.
const LAST_WORD: Duration = Duration::from_secs(5);
/// Lines of stdin that found no room are looked at again after this.
const STDIN_PAUSE: Duration = Duration::from_millis(5);
const ACTIONS_PER_TURN: usize = 100;

pub struct YourPlayer<'a, C: Chapter> {
    chapter: &'a C,
    run: &'a Run,
    route: &'a Route,
    /// You, and then your companion.
    pub pool: Pool<C::Client>,
    /// Started once you are in, so that you are the first player.
    bots: Option<Worker<Vec<String>>>,
    /// When to leave at the latest, once stdin has ended.
    leave_by: Option<Instant>,
    /// When the last summary was logged, and how many messages had come by then. The first comes with admission.
    last_summary: Option<(Instant, u64)>,
}

impl<'a, C: Chapter> YourPlayer<'a, C> {
    pub fn new(chapter: &'a C, run: &'a Run, route: &'a Route) -> io::Result<Self> {
        let mut pool = Pool::new(run.network(End::Client)?);
        let mut net = pool.connect(&chapter.targets(route, false)?, run.name.clone(), run.transport);
        if run.info.is_real_time() {
            followed::ask_for(&mut net);
        }
        let bot = run.options.bot.then(|| Box::new(C::Bot::new(run.seed)) as _);
        pool.add(LocalPlayer::new(chapter.client(true), net, bot), run.started);
        Ok(Self { chapter, run, route, pool, bots: None, leave_by: None, last_summary: None })
    }

    fn you(&self) -> &LocalPlayer<C::Client> {
        &self.pool.members()[0]
    }

    fn server(&self) -> SocketAddr {
        self.route.server(self.run, self.you().net.server_address())
    }

    /// Plays until the user or the server ends it, and then takes every player of this process out of the game.
    pub fn play(&mut self, summary: &mut Summary) -> anyhow::Result<Exit> {
        let (exit, run) = (self.play_on_console()?, self.run);
        // The bots leave at the same time, on their own thread.
        let bots = self.bots.take().inspect(Worker::ask_to_stop);
        let was_stopped_by_hand = run.is_stopped_by_hand();
        bots::leave(&mut self.pool, run.leaving_timeout())?;
        advice::report_failed_bots(run, &bots.map(Worker::stop).transpose()?.unwrap_or_default(), summary);

        let &LocalPlayer { ref net, was_admitted, .. } = self.you();
        let client = json!({"name": run.name, "admitted": was_admitted, "messages_in": net.messages_received(),
                            "round_trip_ms": net.round_trip().map(|time| time.as_secs_f64() * 1e3)});
        summary.insert("client".to_owned(), client);
        let ending = net.ending().unwrap_or(&Ending::Left);
        // Stopping by hand is a failure only if it leaves something undelivered that a person said.
        if !(was_stopped_by_hand && (run.options.bot || !was_admitted) && *ending == Ending::Left) {
            let obstacle = net.obstacle().filter(|_| *ending == Ending::Left).map(Ending::NeverConnected);
            let evidence = Evidence { run, route: self.route, server: self.server() };
            evidence.judge(obstacle.as_ref().unwrap_or(ending), was_admitted, net.unconfirmed())?;
        }
        Ok(exit)
    }

    fn play_on_console(&mut self) -> anyhow::Result<Exit> {
        let mut screen = self.chapter.screen();
        let mut console = Console::open(self.run, self.route, screen.style(), self.you().net.waker())?;
        screen.set_key_releases(console.reports_key_releases());
        let heard = |pool: &Pool<C::Client>| pool.members().iter().map(|it| it.net.messages_received()).sum::<u64>();
        let mut stdin_due = None;
        loop {
            let heard_before = heard(&self.pool);
            let now = self.pool.receive(earliest([console.next_deadline(), self.leave_by, stdin_due]))?;
            stdin_due = self.take_actions(&mut console, &mut *screen, now).then_some(now + STDIN_PAUSE);
            let mut reports = Vec::new();
            self.pool.turn(|player, now| {
                let due = player.turn(now);
                reports.push(std::mem::take(player.client.reports()));
                due
            });
            if self.you().was_admitted && self.last_summary.is_none() {
                self.on_admitted(&mut console, now)?;
                // Lines of stdin may have been waiting for this.
                stdin_due = Some(now);
            }
            reports.iter().take(1).flatten().for_each(|report| console.report(printable(report)));
            if heard(&self.pool) != heard_before {
                console.redraw();
            }
            self.log_summary(now);
            self.show(&mut console, &mut *screen, now);
            if let Some(exit) = console.exit(now).or(self.you().net.is_gone().then_some(Exit::Quit)) {
                console.note_unread_input();
                return Ok(exit);
            }
            if self.leave_by.is_some_and(|by| now >= by || !self.you().client.is_busy()) {
                self.leave_by = None;
                self.pool.members_mut().iter_mut().for_each(|player| player.net.leave());
            }
        }
    }

    /// Returns whether lines of stdin have been left waiting.
    fn take_actions(&mut self, console: &mut Console, screen: &mut dyn Screen<C::Client>, now: Instant) -> bool {
        let (you, companions) = self.pool.members_mut().split_first_mut().expect("you are the first member");
        let is_playing = you.is_playing();
        if is_playing && self.run.has_screen {
            screen.update(you);
            companions.iter_mut().for_each(|companion| screen.update_companion(companion));
        }
        for _ in 0..ACTIONS_PER_TURN {
            // Only stdin can be made to wait.
            let has_lines = is_playing && console.reads_stdin();
            let wants_lines = has_lines && you.net.has_room();
            match console.next_action(wants_lines) {
                None => return has_lines && !wants_lines,
                Some(Action::Line(line)) if !is_playing => console.refuse(line, "not connected yet".to_owned()),
                Some(Action::Line(line)) => {
                    you.client.line(&line, &mut you.net).unwrap_or_else(|reason| console.refuse(line, reason));
                }
                Some(Action::Input(input)) if is_playing => {
                    screen.set_key_releases(console.reports_key_releases());
                    screen.input(input, you);
                }
                Some(Action::Input(_)) => {}
                Some(Action::EndOfInput) => self.leave_by = Some(now + LAST_WORD),
            }
        }
        true
    }

    fn on_admitted(&mut self, console: &mut Console, now: Instant) -> anyhow::Result<()> {
        let Self { run, route, .. } = *self;
        self.last_summary = Some((now, 0));
        console.set_server(self.server());
        console.report(format_args!(
            "connected to {} as {} over {}",
            run.name_place(self.server()),
            run.name,
            run.transport
        ));
        if let Some(Companion { name, transport, client, bot }) = self.chapter.companion() {
            let mut net = self.pool.connect(&self.chapter.targets(route, true)?, name.parse()?, transport);
            // On the other transport it is there to be compared with you, in the log too.
            if transport != run.transport {
                followed::ask_for(&mut net);
            }
            self.pool.add(LocalPlayer::new(client, net, bot), now);
        }
        self.bots = (run.bots > 0).then(|| bots::start(self.chapter, run, &route.targets)).transpose()?;
        Ok(())
    }

    fn show(&self, console: &mut Console, screen: &mut dyn Screen<C::Client>, now: Instant) {
        let (you, view) = (self.you(), View { players: self.pool.members(), now });
        let keys = screen.keys();
        let draw = |frame: &mut ratatui::Frame, area| match you.was_admitted {
            true => screen.draw(frame, area, &view),
            false => frame::draw_notice(frame, area, &format!("Joining {} …", self.server())),
        };
        console.draw(&keys, || you.net.stats(), draw);
        console.set_frame_every(screen.style().frame_every);
    }

    fn log_summary(&mut self, now: Instant) {
        let Some((at, before)) = self.last_summary else { return };
        let LocalPlayer { client, net, .. } = self.you();
        if self.run.info.is_real_time() && net.is_connected() && now >= at + SUMMARY_EVERY {
            let rtt_ms = net.round_trip().map_or(0, |time| time.as_millis() as u64);
            log::info!(target: "client", messages_in = net.messages_received() - before, rtt_ms; "summary");
            client.log_summary();
            self.last_summary = Some((now, net.messages_received()));
        }
    }
}
