//! What chapters 1 and 2 share: the roles, the bot's script, the screen and the record of calls.
//!
//! It makes no socket call of its own, and the lessons do not depend on reading it.

mod call_log;
mod caller;
mod screen;

use std::ffi::OsString;
use std::io;
use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use crossterm::event::KeyCode;
use mio::{Poll, Registry, Token};

use crate::cli::options::{NoArgs, NoCommands, Role};
use crate::cli::reactor::{Reactor, Worker};
use crate::run::roles::{Action, ChapterInfo, Console, Exit, Route, Run, ScreenStyle, Summary, failed_join, launch};
use crate::transport::earliest;
use crate::ui::Input;
pub use call_log::CallLog;
use caller::Caller;
use screen::CallScreen;

/// How long a client that is stopped may take to close properly.
const CLOSING_PATIENCE: Duration = Duration::from_secs(1);

pub trait EchoServer: Sized + Send + 'static {
    /// Also returns the address that it got.
    fn listen(address: SocketAddr, registry: &Registry, log: CallLog) -> io::Result<(Self, SocketAddr)>;

    /// `poll` is woken when `should_stop` turns true.
    fn run(self, poll: &mut Poll, should_stop: &dyn Fn() -> bool) -> io::Result<()>;
}

pub trait EchoClient: Sized + Send + 'static {
    /// Whether it will report [`Report::Connected`].
    const CONNECTS: bool;

    fn start(server: SocketAddr, registry: &Registry, token: Token, log: CallLog) -> io::Result<Self>;

    /// Queues a message for the next turn, or says why not.
    fn send(&mut self, message: &[u8]) -> Result<(), String>;

    /// Whether to take another line of stdin.
    fn has_room(&self) -> bool;

    /// Called when `poll` names its socket or its deadline has come (`is_ready`), when it has been given a message,
    /// and when no more will come (`finishing`). Returns its next deadline.
    fn turn(&mut self, is_ready: bool, finishing: bool, report: &mut dyn FnMut(Report)) -> io::Result<Option<Instant>>;
}

/// What a client tells its user.
pub enum Report<'a> {
    Connected,
    Sent(&'a [u8]),
    Received(&'a [u8]),
    NoReply(&'a [u8]),
    /// The client is dropped after this.
    Closed {
        by_us: bool,
    },
}

pub fn main<S: EchoServer, C: EchoClient>(info: &'static ChapterInfo, args: Vec<OsString>) -> ExitCode {
    launch::main::<NoArgs, NoCommands>(
        info,
        args,
        |none, _, _| match none {},
        |run, _, summary| play::<S, C>(run, summary),
    )
}

fn play<S: EchoServer, C: EchoClient>(run: &Run, summary: &mut Summary) -> anyhow::Result<Exit> {
    let (server_log, client_log) = (CallLog::new("server"), CallLog::new("client"));
    // Both come first: once the server runs, its clients may take every descriptor there is.
    let (reactor, server_reactor, mut server) = (Reactor::new()?, Reactor::new()?, None);
    let route = Route::open(run, |address| {
        let (listening, address) = S::listen(address, server_reactor.registry(), server_log.clone())?;
        server = Some(listening);
        Ok(address)
    })?;
    let serve =
        |server: S| server_reactor.spawn("server", |reactor| reactor.lend_poll(|poll, stop| server.run(poll, stop)));
    let server = server.map(serve).transpose()?;
    let bots = (run.bots > 0).then(|| start_bots::<C>(run.bots, &route)).transpose()?;

    let shown = if run.role.has_seat() { &client_log } else { &server_log };
    let result = attend::<C>(run, &route, reactor, shown);
    bots.map(Worker::stop).transpose()?;
    if server.map(Worker::stop).transpose()?.is_some() {
        summary.insert("server".to_owned(), server_log.summary());
    }
    if run.role.has_seat() {
        summary.insert("client".to_owned(), client_log.summary());
    }
    result
}

/// The main thread: the console, and your client if the role has a seat.
fn attend<C: EchoClient>(run: &Run, route: &Route, mut reactor: Reactor, log: &CallLog) -> anyhow::Result<Exit> {
    let style = ScreenStyle { text_field: run.role.has_seat(), ..ScreenStyle::default() };
    let mut console = Console::open(run, route, style, reactor.waker())?;
    let mut screen = CallScreen::default();
    let keys = if run.role.has_seat() { "Enter send  Tab burst  ↑↓ scroll" } else { "↑↓ scroll" };
    let new_caller = |scripted| Caller::<C>::new(route, Token(0), log.clone(), scripted);
    let mut you = run.role.has_seat().then(|| new_caller(run.options.bot));
    let mut due = Some(Instant::now());
    let exit = loop {
        let now = reactor.wait(earliest([due, console.next_deadline()]))?;
        let mut took_action = false;
        while let Some(action) = console.next_action(you.as_ref().is_some_and(Caller::has_room)) {
            took_action = true;
            match (action, &mut you) {
                (Action::Input(Input::Press(KeyCode::Tab)), Some(you)) => you.reopen().send_burst(),
                (Action::Input(input), _) => screen.input(input),
                (Action::Line(line), Some(you)) if run.has_screen && line.trim() == "/close" => you.finish(),
                (Action::Line(line), Some(you)) => {
                    if let Err(reason) = you.reopen().send(line.as_bytes()) {
                        console.refuse(line, reason);
                    }
                }
                (Action::EndOfInput, Some(you)) => you.finish(),
                (_, None) => {}
            }
        }
        due = None;
        if let Some(you) = &mut you {
            let had_room = you.has_room();
            log.poll(reactor.ready());
            let is_named = reactor.ready().iter().any(|event| event.token() == Token(0));
            due = you
                .turn(reactor.registry(), is_named, &mut |event| console.report(event))
                .map_err(|error| you.explain(run, error))?;
            // More lines may be waiting that no new wake-up will announce.
            if you.has_room() && (took_action || !had_room) {
                due = Some(now);
            }
        }
        console.draw(keys, || log.stats(), |frame, area| screen.draw(frame, area));
        match console.exit(now) {
            Some(exit) => break exit,
            None if !run.has_screen && you.as_ref().is_some_and(Caller::is_closed) => break Exit::Quit,
            None => {}
        }
    };
    let Some(mut you) = you else { return Ok(exit) };
    close(&mut you, &mut reactor, &console)?;
    let by_hand = crate::cli::signals::stop_requested() || (run.has_screen && run.options.seconds.is_none());
    if matches!(run.role, Role::Join { .. }) && you.never_reached_server() && !by_hand {
        return Err(failed_join(run, route.public, "no reply came"));
    }
    Ok(exit)
}

fn close<C: EchoClient>(you: &mut Caller<C>, reactor: &mut Reactor, console: &Console) -> io::Result<()> {
    let give_up = Instant::now() + CLOSING_PATIENCE;
    you.finish();
    while let Ok(due) = you.turn(reactor.registry(), true, &mut |event| console.report(event)) {
        if you.is_closed() || reactor.wait(earliest([due, Some(give_up)]))? >= give_up {
            break;
        }
    }
    Ok(())
}

/// The other bots each run the script once, all on one thread.
fn start_bots<C: EchoClient>(count: usize, route: &Route) -> io::Result<Worker<()>> {
    let log = CallLog::new("bot");
    let mut bots: Vec<_> = (0..count).map(|index| Caller::<C>::new(route, Token(index), log.clone(), true)).collect();
    Reactor::new()?.spawn("bots", move |mut reactor| {
        while !reactor.should_stop() {
            let named: std::collections::HashSet<Token> = reactor.ready().iter().map(|event| event.token()).collect();
            let mut due = None;
            // A bot that fails is dropped. Its log says how.
            bots.retain_mut(|bot| {
                let turn = bot.turn(reactor.registry(), named.contains(&bot.token), &mut |_| ());
                turn.inspect(|next| due = earliest([due, *next])).is_ok()
            });
            reactor.wait(due)?;
        }
        Ok(())
    })
}
