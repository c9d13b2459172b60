//! You: a client's loop with a console on it.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use serde_json::json;

use super::advice::Evidence;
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
    /// The first comes with admission.
    last_summary: Option<LastSummary>,
}

/// When a summary was logged, and how many messages had come by then.
#[derive(Clone, Copy)]
struct LastSummary {
    at: Instant,
    messages: u64,
}

impl<'a, C: Chapter> YourPlayer<'a, C> {
    pub fn new(chapter: &'a C, run: &'a Run, route: &'a Route) -> io::Result<Self> {
        let mut pool = Pool::new(run.network(End::Client)?);
        let targets = chapter.targets(route, false)?;
        let mut net = pool.connect(&targets, run.name.clone(), run.transport);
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
        let exit = self.play_on_console()?;
        // The bots leave at the same time, on their own thread.
        let bots = self.bots.take();
        if let Some(bots) = &bots {
            bots.ask_to_stop();
        }
        let was_stopped_by_hand = self.run.is_stopped_by_hand();
        bots::leave(&mut self.pool, self.run.leaving_timeout())?;
        bots::stop(self.run, bots, summary)?;
        summary.insert("client".to_owned(), self.figures());
        self.judge_ending(was_stopped_by_hand)?;
        Ok(exit)
    }

    fn figures(&self) -> serde_json::Value {
        let you = self.you();
        json!({
            "name": self.run.name,
            "admitted": you.was_admitted,
            "messages_in": you.net.messages_received(),
            "round_trip_ms": you.net.round_trip().map(|time| time.as_secs_f64() * 1e3),
        })
    }

    fn judge_ending(&self, was_stopped_by_hand: bool) -> anyhow::Result<()> {
        let you = self.you();
        let mut ending = you.net.ending().cloned().unwrap_or(Ending::Left);
        if ending == Ending::Left {
            // Stopping by hand is a failure only if it leaves something undelivered that a person said.
            if was_stopped_by_hand && (self.run.options.bot || !you.was_admitted) {
                return Ok(());
            }
            if let Some(obstacle) = you.net.obstacle() {
                ending = Ending::NeverConnected(obstacle);
            }
        }
        let evidence = Evidence { run: self.run, route: self.route, server: self.server() };
        evidence.judge(&ending, you.was_admitted, you.net.unconfirmed())
    }

    fn play_on_console(&mut self) -> anyhow::Result<Exit> {
        let mut screen = self.chapter.screen();
        let mut console = Console::open(self.run, self.route, screen.style(), self.you().net.waker())?;
        screen.set_key_releases(console.reports_key_releases());
        let mut stdin_due = None;
        loop {
            let heard_before = self.messages_heard();
            let now = self.pool.receive(earliest([console.next_deadline(), self.leave_by, stdin_due]))?;
            let are_lines_waiting = self.take_actions(&mut console, &mut *screen, now);
            stdin_due = are_lines_waiting.then_some(now + STDIN_PAUSE);
            let reports = self.take_turns();
            if self.you().was_admitted && self.last_summary.is_none() {
                self.on_admitted(&mut console, now)?;
                // Lines of stdin may have been waiting for this.
                stdin_due = Some(now);
            }
            for report in &reports {
                console.report(printable(report));
            }
            if self.messages_heard() != heard_before {
                console.redraw();
            }
            self.log_summary(now);
            self.show(&mut console, &mut *screen, now);
            let exit = console.exit(now);
            if exit.is_some() || self.you().net.is_gone() {
                console.note_unread_input();
                return Ok(exit.unwrap_or(Exit::Quit));
            }
            if self.leave_by.is_some_and(|by| now >= by || !self.you().client.is_busy()) {
                self.leave_by = None;
                for player in self.pool.members_mut() {
                    player.net.leave();
                }
            }
        }
    }

    fn messages_heard(&self) -> u64 {
        self.pool.members().iter().map(|player| player.net.messages_received()).sum()
    }

    /// Returns the reports of the first to have a turn. The other's are thrown away.
    fn take_turns(&mut self) -> Vec<String> {
        let mut first_reports = None;
        self.pool.turn(|player, now| {
            let due = player.turn(now);
            let reports = std::mem::take(player.client.reports());
            first_reports.get_or_insert(reports);
            due
        });
        first_reports.unwrap_or_default()
    }

    /// Returns whether lines of stdin have been left waiting.
    fn take_actions(&mut self, console: &mut Console, screen: &mut dyn Screen<C::Client>, now: Instant) -> bool {
        let (you, companions) = self.pool.members_mut().split_first_mut().expect("you are the first member");
        let is_playing = you.is_playing();
        if is_playing && self.run.has_screen {
            screen.update(you);
            for companion in companions {
                screen.update_companion(companion);
            }
        }
        for _ in 0..ACTIONS_PER_TURN {
            // Only stdin can be made to wait.
            let has_lines = is_playing && console.reads_stdin();
            let wants_lines = has_lines && you.net.has_room();
            match console.next_action(wants_lines) {
                None => return has_lines && !wants_lines,
                Some(Action::Line(line)) if !is_playing => console.refuse(line, "not connected yet".to_owned()),
                Some(Action::Line(line)) => {
                    if let Err(reason) = you.client.line(&line, &mut you.net) {
                        console.refuse(line, reason);
                    }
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
        self.last_summary = Some(LastSummary { at: now, messages: 0 });
        console.set_server(self.server());
        let place = run.name_place(self.server());
        console.report(format_args!("connected to {place} as {} over {}", run.name, run.transport));
        if let Some(Companion { name, transport, client, bot }) = self.chapter.companion() {
            let targets = self.chapter.targets(route, true)?;
            let mut net = self.pool.connect(&targets, name.parse()?, transport);
            // On the other transport it is there to be compared with you, in the log too.
            if transport != run.transport {
                followed::ask_for(&mut net);
            }
            self.pool.add(LocalPlayer::new(client, net, bot), now);
        }
        if run.bots > 0 {
            self.bots = Some(bots::start(self.chapter, run, &route.targets)?);
        }
        Ok(())
    }

    fn show(&self, console: &mut Console, screen: &mut dyn Screen<C::Client>, now: Instant) {
        let you = self.you();
        let view = View { players: self.pool.members(), now };
        let keys = screen.keys();
        let draw = |frame: &mut ratatui::Frame, area| {
            if you.was_admitted {
                screen.draw(frame, area, &view);
            } else {
                frame::draw_notice(frame, area, &format!("Joining {} …", self.server()));
            }
        };
        console.draw(&keys, || you.net.stats(), draw);
        console.set_frame_every(screen.style().frame_every);
    }

    fn log_summary(&mut self, now: Instant) {
        let Some(last) = self.last_summary else { return };
        let LocalPlayer { client, net, .. } = self.you();
        if self.run.info.is_real_time() && net.is_connected() && now >= last.at + SUMMARY_EVERY {
            let rtt_ms = net.round_trip().map_or(0, |time| time.as_millis() as u64);
            let messages = net.messages_received();
            log::info!(target: "client", messages_in = messages - last.messages, rtt_ms; "summary");
            client.log_summary();
            self.last_summary = Some(LastSummary { at: now, messages });
        }
    }
}
