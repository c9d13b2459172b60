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
use super::worker::Worker;
use super::your_player::YourPlayer;
use super::{advice, bots, via};
use crate::multiplayer::Server;
use crate::sys::Reactor;
use crate::transport::Stats;

/// The most players that a server's own screen lists.
const LISTED_PLAYERS: usize = 200;

pub fn play<C: Chapter>(chapter: C, run: &Run, summary: &mut Summary) -> anyhow::Result<Exit> {
    bots::check_room(run)?;
    let (chapter, status) = (Arc::new(chapter), Arc::new(Mutex::new(Status::default())));
    let game = (!run.role.is_join()).then(|| chapter.server(run.seed)).transpose()?;
    let (reactor, mut server) = (Reactor::new()?, None);
    let listen = |address| Ok(server.insert(Server::listen_on(run.network(End::Server)?, address)?).address());
    let counted = status.clone();
    let route = Route::open(run, listen, move || Some(counted.lock().unwrap().players.len() as u32))?;
    let start = |(game, server)| {
        server_thread::start(chapter.clone(), run, game, server, status.clone(), reactor.waker.clone())
    };
    let server = game.zip(server).map(start).transpose()?;

    let mut you = None;
    let result = match &server {
        Some(server) if run.role == Role::Server => {
            let bots = (run.bots > 0).then(|| bots::start(&*chapter, run, &route.targets)).transpose()?;
            let exit = keep_watch(run, &route, reactor, &status, || server.has_ended());
            advice::report_failed_bots(run, &bots.map(Worker::stop).transpose()?.unwrap_or_default(), summary);
            exit
        }
        _ => you.insert(YourPlayer::new(&*chapter, run, &route)?).play(summary),
    };
    let game = server.map(Worker::stop).transpose()?;
    if game.is_some() {
        summary.insert("server".to_owned(), json!(status.lock().unwrap().traffic));
    }
    let meeting = via::sum_up(run, summary);
    chapter.finish(game, you.as_ref().map_or(&[], |you| you.pool.members()), summary)?;
    result.and_then(|exit| meeting.map(|()| exit))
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
        notices.iter().for_each(|notice| console.report(notice));
        let traffic = status.lock().unwrap().traffic;
        let stats = || Stats { bytes_sent: traffic.bytes_out, bytes_received: traffic.bytes_in, ..Stats::default() };
        console.draw("", stats, |frame, area| frame.render_widget(list_players(run, &status.lock().unwrap()), area));
        if let Some(exit) = console.exit(Instant::now()).or(has_ended().then_some(Exit::Quit)) {
            return Ok(exit);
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
