//! The console's side of chapter 1 or 2: it passes your lines to your client, and judges how that ended.

use std::io;
use std::time::{Duration, Instant};

use anyhow::bail;
use crossterm::event::KeyCode;

use super::call_log::CallLog;
use super::caller::{Caller, Client};
use super::screen::CallScreen;
use super::user::Shared;
use crate::app::advice::Evidence;
use crate::app::console::Console;
use crate::app::route::Route;
use crate::app::run::{Exit, LEAVING_TIMEOUT, Run};
use crate::app::ui::Input;
use crate::app::window::{Action, ScreenStyle};
use crate::app::{plain, signals};
use crate::sys::Reactor;
use crate::transport::{DisconnectReason, TransportKind, earliest};

/// A bot greets, waits this long, sends a burst and closes.
pub const BOT_PAUSE: Duration = Duration::from_millis(300);
/// How often to ask a relay whether it has reached the server. No event says so.
const RELAY_POLL: Duration = Duration::from_millis(2);

/// Says why a line cannot be sent.
pub type Check = fn(&str) -> Result<(), String>;

/// How far a bot in your seat has got.
#[derive(Clone, Copy)]
enum Script {
    Greet,
    BurstAt(Instant),
    Done,
}

impl Script {
    fn advance(&mut self, you: &Caller, now: Instant) {
        match *self {
            Self::Greet => {
                you.greet();
                *self = Self::BurstAt(now + BOT_PAUSE);
            }
            Self::BurstAt(at) if at <= now => {
                you.send_burst();
                you.finish();
                *self = Self::Done;
            }
            Self::BurstAt(_) | Self::Done => {}
        }
    }

    /// A burst that is overdue waits for room, and not for a time.
    fn deadline(self, now: Instant) -> Option<Instant> {
        match self {
            Self::BurstAt(at) if at > now => Some(at),
            _ => None,
        }
    }
}

pub struct Session<'a> {
    pub client: Client,
    pub check: Check,
    pub run: &'a Run,
    pub route: &'a Route,
    pub reactor: Reactor,
    pub log: &'a CallLog,
    pub screen: CallScreen,
}

impl Session<'_> {
    pub fn attend(mut self) -> anyhow::Result<Exit> {
        let run = self.run;
        let has_player = run.role.has_player();
        let style = ScreenStyle { text_field: has_player, ..ScreenStyle::default() };
        let mut console = Console::open(run, self.route, style, self.reactor.waker.clone())?;
        let keys = if has_player { "Enter send  Tab burst  ↑↓ scroll" } else { "↑↓ scroll" };
        let mut you = if has_player { Some(self.call()?) } else { None };
        let mut script = if run.options.bot { Script::Greet } else { Script::Done };
        let exit = loop {
            let now = Instant::now();
            let relay_due = you.as_ref().and_then(|you| self.await_relay(you));
            if let Some(you) = you.as_ref().filter(|you| you.has_room()) {
                script.advance(you, now);
            }
            while let Some(action) = console.next_action(you.as_ref().is_some_and(Caller::has_room)) {
                self.act(action, &mut you, &mut console)?;
            }
            console.draw(keys, || self.log.stats(), |frame, area| self.screen.draw(frame, area));
            if let Some(ended) = you.take_if(|you| you.state().has_ended) {
                self.judge(ended, false)?;
                if !run.has_screen {
                    break Exit::Quit;
                }
            }
            if let Some(exit) = console.exit(now) {
                break exit;
            }
            self.reactor.wait(earliest([console.next_deadline(), relay_due, script.deadline(now)]))?;
        };
        console.note_unread_input();
        if let Some(you) = you {
            self.close(you)?;
        }
        Ok(exit)
    }

    fn act(&mut self, action: Action, you: &mut Option<Caller>, console: &mut Console) -> io::Result<()> {
        match action {
            Action::Input(Input::Press(KeyCode::Tab)) if self.run.role.has_player() => {
                self.screen.count_from_now();
                self.reopen(you)?.send_burst();
            }
            Action::Input(input) => self.screen.input(input),
            Action::Line(line) if !self.run.has_screen || line.trim() != "/close" => {
                let you = self.reopen(you)?;
                self.send_line(line, you, console);
            }
            Action::Line(_) | Action::EndOfInput => {
                if let Some(you) = you {
                    you.finish();
                }
            }
        }
        Ok(())
    }

    fn send_line(&mut self, line: String, you: &Caller, console: &mut Console) {
        let is_finishing = you.state().is_finishing;
        if is_finishing {
            console.refuse(line, "this half is shut down; wait for the close".to_owned());
        } else if let Err(reason) = (self.check)(&line) {
            console.refuse(line, reason);
        } else {
            self.screen.count_from_now();
            you.send([line]);
        }
    }

    fn call(&self) -> io::Result<Caller> {
        let shared = Shared {
            console: self.reactor.waker.clone(),
            prints: !self.run.has_screen,
            is_unannounced: self.run.transport == TransportKind::Tcp,
            ..Shared::default()
        };
        Caller::start(self.client, self.route.targets.clone(), shared, self.log.clone())
    }

    /// On a screen, a message after the close starts a new client.
    fn reopen<'a>(&self, you: &'a mut Option<Caller>) -> io::Result<&'a Caller> {
        let caller = match you.take() {
            Some(caller) => caller,
            None => self.call()?,
        };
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
            if state.is_unannounced && state.prints {
                plain::say(format_args!("connected to {}", self.route.server(self.run, state.target)));
            }
            state.is_unannounced = false;
        }
        let is_in_doubt = state.is_connected && (state.is_unannounced || !state.was_heard);
        is_in_doubt.then(|| Instant::now() + RELAY_POLL)
    }

    fn close(&mut self, you: Caller) -> anyhow::Result<()> {
        let began = Instant::now();
        let timeout = self.run.leaving_timeout();
        let by_hand = self.run.is_stopped_by_hand();
        you.finish();
        while !you.state().has_ended {
            let awaits_echo = you.state().unechoed > 0 && !signals::stop_requested();
            let patience = if awaits_echo { timeout } else { LEAVING_TIMEOUT };
            let give_up = began + patience;
            let relay_due = self.await_relay(&you);
            let now = self.reactor.wait(earliest([relay_due, Some(give_up)]))?;
            if now >= give_up {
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
        let reached = if was_heard { target } else { None };
        let evidence = Evidence { run, route: self.route, server: self.route.server(run, reached) };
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
