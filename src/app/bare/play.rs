//! One run of chapter 1 or 2: start the server if the role has one, and the bots, attend to the console, and sum up.

use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use mio::{Poll, Registry};

use super::call_log::CallLog;
use super::caller::{Caller, Client};
use super::screen::CallScreen;
use super::session::{BOT_PAUSE, Check, Session};
use super::user::Shared;
use crate::app::bots;
use crate::app::route::Route;
use crate::app::run::{Exit, Run, Summary};
use crate::app::worker::Worker;
use crate::sys::Reactor;

type Listen<S> = fn(SocketAddr, &Registry, &CallLog) -> io::Result<(S, SocketAddr)>;
type Serve<S> = fn(S, &mut Poll, &dyn Fn() -> bool, CallLog) -> io::Result<()>;

/// A chapter's functions. `S` is its server's socket.
pub struct Echo<S> {
    /// Also returns the address that it got.
    pub listen: Listen<S>,
    pub serve: Serve<S>,
    pub client: Client,
    pub check: Check,
}

pub fn play<S: Send + 'static>(echo: Echo<S>, run: &Run, summary: &mut Summary) -> anyhow::Result<Exit> {
    let Echo { listen, serve, client, check } = echo;
    let server_log = CallLog::new("server");
    let client_log = CallLog::new("client");
    // Both come first: once the server runs, its clients may take every descriptor there is.
    let reactor = Reactor::new()?;
    let Reactor { mut poll, waker, .. } = Reactor::new()?;
    let mut listening = None;
    let bind = |address| {
        let (socket, bound) = listen(address, poll.registry(), &server_log)?;
        listening = Some(socket);
        Ok(bound)
    };
    let route = Route::open(run, bind, || None)?;
    let mut server = None;
    if let Some(socket) = listening {
        let log = server_log.clone();
        server = Some(Worker::spawn(waker, move |should_stop| serve(socket, &mut poll, should_stop, log))?);
    }
    let bots = if run.bots > 0 { Some(start_bots(client, run.bots, route.targets.clone())?) } else { None };

    let has_player = run.role.has_player();
    let ends = [has_player.then(|| client_log.clone()), server.is_some().then(|| server_log.clone())];
    let screen = CallScreen::new(ends, run.transport);
    let log = if has_player { &client_log } else { &server_log };
    let session = Session { client, check, run, route: &route, reactor, log, screen };
    let result = session.attend();

    bots::stop(run, bots, summary)?;
    if let Some(server) = server {
        server.stop()?;
        summary.insert("server".to_owned(), server_log.summary());
    }
    if has_player {
        summary.insert("client".to_owned(), client_log.summary());
    }
    result
}

/// The other bots each run the script once. The thread's result is why each that failed did.
fn start_bots(client: Client, count: usize, targets: Vec<SocketAddr>) -> io::Result<Worker<Vec<String>>> {
    let mut reactor = Reactor::new()?;
    let log = CallLog::new("bot");
    Worker::spawn(reactor.waker.clone(), move |should_stop| {
        let mut bots = Vec::new();
        for _ in 0..count {
            let bot = Caller::start(client, targets.clone(), Shared::default(), log.clone());
            if let Ok(bot) = &bot {
                bot.greet();
            }
            bots.push(bot);
        }
        reactor.wait(Some(Instant::now() + BOT_PAUSE))?;
        for bot in bots.iter().flatten() {
            bot.send_burst();
            bot.finish();
        }
        while !should_stop() {
            reactor.wait(None)?;
        }
        let mut failures = Vec::new();
        for bot in bots {
            if let Err(error) = bot.and_then(|bot| bot.worker.stop()) {
                failures.push(error.to_string());
            }
        }
        Ok(failures)
    })
}
