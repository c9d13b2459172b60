//! One run of a game chapter: start the server if the role has one, play or keep watch, and sum up.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};
use serde_json::json;

use super::chapter::Chapter;
use super::console::Console;
use super::logging::End;
use super::options::Role;
use super::route::Route;
use super::run::{Exit, Run, Summary};
use super::server_thread::{self, Status};
use super::ui::theme;
use super::window::ScreenStyle;
use super::your_player::YourPlayer;
use super::{bots, via};
use crate::multiplayer::Server;
use crate::sys::Reactor;
use crate::transport::Stats;

/// The most players that a server's own screen lists.
const LISTED_PLAYERS: usize = 200;

pub fn play<C: Chapter>(chapter: C, run: &Run, summary: &mut Summary) -> anyhow::Result<Exit> {
    bots::check_room(run)?;
    let chapter = Arc::new(chapter);
    let status = Arc::new(Mutex::new(Status::default()));
    let game = if run.role.is_join() { None } else { Some(chapter.server(run.seed)?) };
    let reactor = Reactor::new()?;
    let mut listening = None;
    let listen = |address| {
        let server = Server::listen_on(run.network(End::Server)?, address)?;
        let bound = server.address();
        listening = Some(server);
        Ok(bound)
    };
    let counted = status.clone();
    let count_players = move || Some(counted.lock().unwrap().players.len() as u32);
    let route = Route::open(run, listen, count_players)?;
    let server = match (game, listening) {
        (Some(game), Some(server)) => {
            let watcher = reactor.waker.clone();
            Some(server_thread::start(chapter.clone(), run, game, server, status.clone(), watcher)?)
        }
        _ => None,
    };

    let mut you = None;
    let result = match &server {
        Some(server) if run.role == Role::Server => {
            let bots = if run.bots > 0 { Some(bots::start(&*chapter, run, &route.targets)?) } else { None };
            let exit = keep_watch(run, &route, reactor, &status, || server.has_ended());
            bots::stop(run, bots, summary)?;
            exit
        }
        _ => {
            let player = YourPlayer::new(&*chapter, run, &route)?;
            you.insert(player).play(summary)
        }
    };
    let mut game = None;
    if let Some(server) = server {
        game = Some(server.stop()?);
        summary.insert("server".to_owned(), json!(status.lock().unwrap().traffic));
    }
    let meeting = via::sum_up(run, summary);
    let players = you.as_ref().map_or(&[][..], |you| you.pool.members());
    chapter.finish(game, players, summary)?;
    let exit = result?;
    meeting?;
    Ok(exit)
}

/// The main thread of `server`, which has no player of its own: it shows who is in.
fn keep_watch(
    run: &Run,
    route: &Route,
    mut reactor: Reactor,
    status: &Mutex<Status>,
    has_ended: impl Fn() -> bool,
) -> anyhow::Result<Exit> {
    let mut console = Console::open(run, route, ScreenStyle::default(), reactor.waker.clone())?;
    loop {
        while console.next_action(false).is_some() {}
        let notices = std::mem::take(&mut status.lock().unwrap().notices);
        for notice in notices {
            console.report(notice);
        }
        let traffic = status.lock().unwrap().traffic;
        let stats = || Stats { bytes_sent: traffic.bytes_out, bytes_received: traffic.bytes_in, ..Stats::default() };
        console.draw("", stats, |frame, area| frame.render_widget(list_players(run, &status.lock().unwrap()), area));
        if let Some(exit) = console.exit(Instant::now()) {
            return Ok(exit);
        }
        if has_ended() {
            return Ok(Exit::Quit);
        }
        reactor.wait(console.next_deadline())?;
    }
}

fn list_players<'a>(run: &Run, Status { players, traffic, .. }: &'a Status) -> Paragraph<'a> {
    let heading =
        format!("{} in now, of {} who have joined this {} server", players.len(), traffic.admitted, run.info.id());
    let names = players.values().take(LISTED_PLAYERS).flat_map(|player| {
        let name = Span::styled(player.name.as_str(), theme::player(player.id.0));
        [name, Span::styled(format!("/{}   ", player.transport), theme::FAINT)]
    });
    let text = vec![Line::default(), Line::raw(heading), Line::default(), names.collect()];
    Paragraph::new(text).wrap(Wrap { trim: true })
}
