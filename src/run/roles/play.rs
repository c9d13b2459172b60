//! One run of a game chapter: start the server if the role has one, take a seat or keep watch, and sum up.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};
use serde_json::json;

use super::server_thread::{self, ServerThread, Status};
use super::your_seat::YourSeat;
use super::{Chapter, Console, Exit, Route, Run, ScreenStyle, Summary, advice, crowd, launch};
use crate::cli::name::Name;
use crate::cli::options::Role;
use crate::cli::reactor::Reactor;
use crate::run::{Ending, Game, GameLoop, Network, PlayerId, Seats};
use crate::transport::Stats;
use crate::ui::theme;

/// A plain server stops printing after this many events, so that it cannot block on a pipe that nobody reads.
const MAX_PRINTED_EVENTS: usize = 500;

/// The whole of a game chapter's `main`. `args` starts with the program's name.
pub fn main<C: Chapter>(args: Vec<OsString>) -> ExitCode {
    launch::main(C::INFO, args, C::run_command, play::<C>)
}

fn play<C: Chapter>(run: &Run, args: &C::Args, summary: &mut Summary) -> anyhow::Result<Exit> {
    crowd::check_room(run)?;
    let chapter = Arc::new(C::new(run, args)?);
    let server = (!matches!(run.role, Role::Join { .. })).then(|| chapter.server(run.seed)).transpose()?;
    let (reactor, server_reactor) = (Reactor::new()?, Reactor::new()?);
    let mut server_network = Network::open(server_reactor.registry())?;
    let route = Route::open(run, |address| server_network.listen(address))?;
    let start = |server| server_thread::start(chapter.clone(), server, server_reactor, server_network, reactor.waker());
    let server = server.map(start).transpose()?;

    let (result, seats) = match &server {
        Some(server) if run.role == Role::Server => {
            (keep_watch(&*chapter, run, &route, reactor, server), Seats::default())
        }
        _ => {
            let network = Network::open(reactor.registry())?;
            let mut yours = YourSeat::new(&*chapter, run, &route, GameLoop::new(reactor, network));
            (take_seat(&mut yours, run, &route, summary), yours.seats)
        }
    };
    let host = server.map(|server| server.worker.stop()).transpose()?;
    if let Some(host) = &host {
        summary.insert("server".to_owned(), json!(host.traffic()));
    }
    chapter.summarise(host.as_ref().map(|host| &host.server), seats.all(), summary);
    result
}

fn take_seat<C: Chapter>(
    yours: &mut YourSeat<C>,
    run: &Run,
    route: &Route,
    summary: &mut Summary,
) -> anyhow::Result<Exit> {
    let exit = yours.play()?;
    let you = yours.you();
    let round_trip_ms = you.out.round_trip().map(|time| time.as_secs_f64() * 1e3);
    summary.insert(
        "client".to_owned(),
        json!({"name": run.name, "admitted": you.was_admitted(), "messages_in": you.messages_received(),
               "round_trip_ms": round_trip_ms}),
    );
    let ending = you.ending().unwrap_or(&Ending::Left);
    // Ctrl-C and Esc are never failures, but running out of `--seconds` before being admitted is.
    let by_hand = crate::cli::signals::stop_requested() || exit == Exit::Leave || run.options.seconds.is_none();
    if !(by_hand && *ending == Ending::Left) {
        advice::judge(run, route.public, ending, you.was_admitted())?;
    }
    Ok(exit)
}

/// The main thread of `server`, which has no seat: it shows who is in.
fn keep_watch<C: Chapter>(
    chapter: &C,
    run: &Run,
    route: &Route,
    mut reactor: Reactor,
    server: &ServerThread<C::Game>,
) -> anyhow::Result<Exit> {
    let _crowd = (run.bots > 0).then(|| crowd::start(chapter, run, &route.targets)).transpose()?;
    let mut console = Console::open(run, route, ScreenStyle::default(), reactor.waker())?;
    let (mut known, mut printed) = (BTreeMap::new(), 0);
    loop {
        while console.next_action(false).is_some() {}
        let status = server.status.lock().unwrap().clone();
        for event in comings_and_goings(&mut known, &status) {
            printed += 1;
            match printed {
                ..MAX_PRINTED_EVENTS => console.report(event),
                MAX_PRINTED_EVENTS => console.report("from here on, only the log says who joins and leaves"),
                _ => {}
            }
        }
        let traffic = status.traffic;
        let stats = || Stats { bytes_sent: traffic.bytes_out, bytes_received: traffic.bytes_in, ..Stats::default() };
        console.draw("", stats, |frame, area| draw_players::<C::Game>(frame, area, &status));
        match console.exit(std::time::Instant::now()) {
            Some(exit) => return Ok(exit),
            None if server.worker.has_ended() => return Ok(Exit::Quit),
            None => reactor.wait(console.next_deadline())?,
        };
    }
}

fn comings_and_goings(known: &mut BTreeMap<PlayerId, Name>, status: &Status) -> Vec<String> {
    let now: BTreeMap<_, _> = status.players.iter().map(|player| (player.id, player.name.clone())).collect();
    let joined = now.iter().filter(|(id, _)| !known.contains_key(id)).map(|(_, name)| format!("{name} joined"));
    let left = known.iter().filter(|(id, _)| !now.contains_key(id)).map(|(_, name)| format!("{name} left"));
    let events = joined.chain(left).collect();
    *known = now;
    events
}

fn draw_players<G: Game>(frame: &mut Frame, area: Rect, status: &Status) {
    let heading = format!(
        "{} in now, of {} who have joined this {} server",
        status.player_count,
        status.traffic.admitted,
        G::CHAPTER
    );
    let names = status.players.iter().flat_map(|player| {
        let name = Span::styled(player.name.as_str(), theme::player(player.id.0));
        [name, Span::styled(format!("/{}   ", player.transport), theme::FAINT)]
    });
    let text = vec![Line::default(), Line::raw(heading), Line::default(), names.collect()];
    frame.render_widget(Paragraph::new(text).wrap(Wrap { trim: true }), area);
}
