//! One run of chapter 1 or 2: the server, the console, your client and the bots' script.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::bail;
use crossterm::event::KeyCode;
use mio::{Poll, Registry};

use super::call_log::CallLog;
use super::caller::{Caller, Client};
use super::screen::CallScreen;
use super::user::Shared;
use crate::app::advice::{Evidence, report_failed_bots};
use crate::app::console::Console;
use crate::app::route::Route;
use crate::app::run::{Exit, LEAVING_TIMEOUT, Run, Summary};
use crate::app::ui::Input;
use crate::app::window::{Action, ScreenStyle};
use crate::app::worker::Worker;
use crate::app::{plain, signals};
use crate::sys::Reactor;
use crate::transport::{DisconnectReason, TransportKind, earliest};

/// A bot greets, waits this long, sends a burst and closes.
const PAUSE: Duration = Duration::from_millis(300);
/// How often to ask a relay whether it has reached the server. No event says so.
const RELAY_POLL: Duration = Duration::from_millis(2);

type Listen<S> = fn(SocketAddr, &Registry, &CallLog) -> io::Result<(S, SocketAddr)>;
type Serve<S> = fn(S, &mut Poll, &dyn Fn() -> bool, CallLog) -> io::Result<()>;

/// A chapter's functions. `S` is its server's socket.
pub struct Echo<S> {
    /// Also returns the address that it got.
    pub listen: Listen<S>,
    pub serve: Serve<S>,
    pub client: Client,
    /// Says why a line cannot be sent.
    pub check: fn(&str) -> Result<(), String>,
}

pub fn play<S: Send + 'static>(echo: Echo<S>, run: &Run, summary: &mut Summary) -> anyhow::Result<Exit> {
    let (server_log, client_log) = (CallLog::new("server"), CallLog::new("client"));
    // Both come first: once the server runs, its clients may take every descriptor there is.
    let (reactor, Reactor { mut poll, waker, .. }, mut socket) = (Reactor::new()?, Reactor::new()?, None);
    let listen = |address| Ok(socket.insert((echo.listen)(address, poll.registry(), &server_log)?).1);
    let route = Route::open(run, listen, || None)?;
    let (serve, log) = (echo.serve, server_log.clone());
    let server =
        socket.map(|(socket, _)| Worker::spawn(waker, move |stop| serve(socket, &mut poll, stop, log))).transpose()?;
    let bots = (run.bots > 0).then(|| start_bots(echo.client, run.bots, route.targets.clone())).transpose()?;

    let log = if run.role.has_player() { &client_log } else { &server_log };
    let ends = [run.role.has_player().then(|| client_log.clone()), server.as_ref().map(|_| server_log.clone())];
    let result = Session { echo, run, route: &route, reactor, log }.attend(CallScreen::new(ends, run.transport));
    report_failed_bots(run, &bots.map(Worker::stop).transpose()?.unwrap_or_default(), summary);
    if server.map(Worker::stop).transpose()?.is_some() {
        summary.insert("server".to_owned(), server_log.summary());
    }
    if run.role.has_player() {
        summary.insert("client".to_owned(), client_log.summary());
    }
    result
}

struct Session<'a, S> {
    echo: Echo<S>,
    run: &'a Run,
    route: &'a Route,
    reactor: Reactor,
    log: &'a CallLog,
}

impl<S> Session<'_, S> {
    fn attend(mut self, mut screen: CallScreen) -> anyhow::Result<Exit> {
        let (run, has_player) = (self.run, self.run.role.has_player());
        let style = ScreenStyle { text_field: has_player, ..ScreenStyle::default() };
        let mut console = Console::open(run, self.route, style, self.reactor.waker.clone())?;
        let keys = if has_player { "Enter send  Tab burst  ↑↓ scroll" } else { "↑↓ scroll" };
        let mut you = has_player.then(|| self.call()).transpose()?;
        let (mut must_greet, mut burst_at) = (run.options.bot, None);
        let exit = loop {
            let (now, relay_due) = (Instant::now(), you.as_ref().and_then(|you| self.await_relay(you)));
            if let Some(you) = you.as_ref().filter(|you| you.has_room()) {
                if std::mem::take(&mut must_greet) {
                    you.greet();
                    burst_at = Some(now + PAUSE);
                } else if burst_at.take_if(|at| *at <= now).is_some() {
                    you.send_burst();
                    you.finish();
                }
            }
            while let Some(action) = console.next_action(you.as_ref().is_some_and(Caller::has_room)) {
                match action {
                    Action::Input(Input::Press(KeyCode::Tab)) if has_player => {
                        screen.count_from_now();
                        self.reopen(&mut you)?.send_burst();
                    }
                    Action::Input(input) => screen.input(input),
                    Action::Line(line) if !run.has_screen || line.trim() != "/close" => {
                        let you = self.reopen(&mut you)?;
                        let is_finishing = you.state().is_finishing;
                        match (self.echo.check)(&line) {
                            _ if is_finishing => {
                                console.refuse(line, "this half is shut down; wait for the close".to_owned())
                            }
                            Ok(()) => {
                                screen.count_from_now();
                                you.send([line]);
                            }
                            Err(reason) => console.refuse(line, reason),
                        }
                    }
                    Action::Line(_) | Action::EndOfInput => you.iter().for_each(Caller::finish),
                }
            }
            console.draw(keys, || self.log.stats(), |frame, area| screen.draw(frame, area));
            if let Some(ended) = you.take_if(|you| you.state().has_ended) {
                let judged = self.judge(ended, false);
                if judged.is_err() || !run.has_screen {
                    break judged.map(|()| Exit::Quit)?;
                }
            }
            if let Some(exit) = console.exit(now) {
                break exit;
            }
            self.reactor.wait(earliest([console.next_deadline(), relay_due, burst_at.filter(|&at| at > now)]))?;
        };
        console.note_unread_input();
        you.map_or(Ok(()), |you| self.close(you)).map(|()| exit)
    }

    fn call(&self) -> io::Result<Caller> {
        let shared = Shared {
            console: self.reactor.waker.clone(),
            prints: !self.run.has_screen,
            is_unannounced: self.run.transport == TransportKind::Tcp,
            ..Shared::default()
        };
        Caller::start(self.echo.client, self.route.targets.clone(), shared, self.log.clone())
    }

    /// On a screen, a message after the close starts a new client.
    fn reopen<'a>(&self, you: &'a mut Option<Caller>) -> io::Result<&'a Caller> {
        let caller = you.take().map_or_else(|| self.call(), Ok)?;
        Ok(you.insert(caller))
    }

    /// Says "connected" once that is known to be true, or returns when to look again.
    fn await_relay(&self, you: &Caller) -> Option<Instant> {
        let mut state = you.state();
        if let (Some(nagle), Some(wire)) = (state.nagle.take(), &self.route.wire) {
            wire.set_client_nagle(nagle);
        }
        if state.is_connected && !self.route.is_server_unconfirmed() {
            state.confirm_server();
            if std::mem::take(&mut state.is_unannounced) && state.prints {
                plain::say(format_args!("connected to {}", self.route.server(self.run, state.target)));
            }
        }
        (state.is_connected && (state.is_unannounced || !state.was_heard)).then(|| Instant::now() + RELAY_POLL)
    }

    fn close(&mut self, you: Caller) -> anyhow::Result<()> {
        let (began, timeout, by_hand) = (Instant::now(), self.run.leaving_timeout(), self.run.is_stopped_by_hand());
        you.finish();
        while !you.state().has_ended {
            let awaits_echo = you.state().unechoed > 0 && !signals::stop_requested();
            let give_up = began + if awaits_echo { timeout } else { LEAVING_TIMEOUT };
            if self.reactor.wait(earliest([self.await_relay(&you), Some(give_up)]))? >= give_up {
                break;
            }
        }
        self.judge(you, by_hand)
    }

    fn judge(&self, you: Caller, by_hand: bool) -> anyhow::Result<()> {
        self.await_relay(&you);
        let Shared { was_heard, has_sent, has_ended, unechoed, target, .. } = *you.state();
        let run = self.run;
        let is_tcp = run.transport == TransportKind::Tcp;
        let evidence =
            Evidence { run, route: self.route, server: self.route.server(run, target.filter(|_| was_heard)) };
        // A datagram that is lost on a link of our own making is chapter 2's lesson, and no failure.
        let needs_an_answer = is_tcp || (has_sent && run.role.is_join());
        let unechoed = if is_tcp && !(by_hand && run.options.bot) { unechoed } else { 0 };
        match you.worker.stop() {
            _ if by_hand && (!was_heard || unechoed == 0) => Ok(()),
            Err(error) if !was_heard => Err(evidence.failed_join(error.to_string(), error.into())),
            Ok(()) if !was_heard && needs_an_answer => {
                Err(evidence.failed_join("no reply came", DisconnectReason::NoAnswer))
            }
            // A server that closes in answer to our end of stream has read everything.
            Ok(()) if has_ended || unechoed == 0 => Ok(()),
            Ok(()) => bail!("{unechoed} bytes may not have arrived: the run ended before their echo came"),
            Err(error) => {
                let lost = evidence.lost_server(error.to_string(), error.into());
                if unechoed > 0 { bail!("{unechoed} bytes may not have arrived: {lost}") } else { Err(lost) }
            }
        }
    }
}

/// The other bots each run the script once. The thread's result is why each that failed did.
fn start_bots(client: Client, count: usize, targets: Vec<SocketAddr>) -> io::Result<Worker<Vec<String>>> {
    let (mut reactor, log) = (Reactor::new()?, CallLog::new("bot"));
    Worker::spawn(reactor.waker.clone(), move |should_stop| {
        let bots = (0..count).map(|_| Caller::start(client, targets.clone(), Shared::default(), log.clone()));
        let bots = Vec::from_iter(bots.map(|bot| bot.inspect(Caller::greet)));
        reactor.wait(Some(Instant::now() + PAUSE))?;
        for bot in bots.iter().flatten() {
            bot.send_burst();
            bot.finish();
        }
        while !should_stop() {
            reactor.wait(None)?;
        }
        Ok(bots.into_iter().filter_map(|bot| Some(bot.and_then(|bot| bot.worker.stop()).err()?.to_string())).collect())
    })
}
