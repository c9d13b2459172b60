//! The other bots: each a real client on a socket of its own, and all on one thread.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::server_thread::gather;
use super::{Chapter, Run};
use crate::cli::name::Name;
use crate::cli::reactor::{Reactor, Worker};
use crate::run::{Game, GameLoop, Network, Now, Occupant, Runner, Seat, Seats};

/// Bots arrive one after another, as people do, and not all in one burst.
const ARRIVAL_GAP: Duration = Duration::from_micros(400);
/// A real-time crowd of this size takes its turns on a beat. Woken by each datagram, it would make a server on the
/// same machine pay for every wake-up, which no real player does.
const LARGE_CROWD: usize = 64;
const LARGE_CROWD_TURNS_EVERY: Duration = Duration::from_millis(2);
/// How long seats that are stopped wait for their last messages to be delivered.
const LEAVING_PATIENCE: Duration = Duration::from_secs(2);

/// Descriptors that a bot may need: its own socket, the server's end of it, and the two of a model wire.
fn descriptors_for(run: &Run) -> u64 {
    let tcp = u64::from(run.transport == crate::transport::TransportKind::Tcp);
    let relay = u64::from(matches!(run.link, Some((_, crate::link::WireKind::Model))));
    run.bots as u64 * (1 + tcp) * (1 + relay) + 64
}

/// Fails, before anything has started, if the system will not allow that many sockets.
pub fn check_room(run: &Run) -> anyhow::Result<()> {
    let needed = descriptors_for(run);
    let allowed = rlimit::increase_nofile_limit(needed)?;
    anyhow::ensure!(
        run.bots == 0 || allowed >= needed,
        "{} bots need {needed} open files, and this system allows {allowed}; raise the hard limit \
         (`ulimit -Hn {needed}` as root, or `nofile` in /etc/security/limits.conf), or use fewer --bots",
        run.bots
    );
    Ok(())
}

pub fn start<C: Chapter>(chapter: &C, run: &Run, targets: &[SocketAddr]) -> io::Result<Worker<()>> {
    let reactor = Reactor::new()?;
    let network = Network::open(reactor.registry())?;
    let (start, mut seats) = (Now::read(), Seats::default());
    for number in 1..=run.bots {
        let bot = Some(chapter.bot(run.seed.wrapping_add(number as u64)));
        let occupant = Occupant { name: Name::bot(number), transport: run.transport, client: chapter.client(), bot };
        let arrives = Now { instant: start.instant + ARRIVAL_GAP * number as u32, ..start };
        seats.add(Seat::new(occupant, targets, true, Runner::Thread(reactor.waker()), arrives));
    }
    let gathers = C::Game::REAL_TIME && run.bots >= LARGE_CROWD;
    reactor.spawn("bots", move |reactor| {
        let mut game_loop = GameLoop::new(reactor, network);
        while !game_loop.reactor.should_stop() {
            let now = game_loop.wait(None)?;
            game_loop.turn(&mut seats, now);
            if gathers && seats.next_deadline().is_some() {
                gather(&game_loop.network, now.instant + LARGE_CROWD_TURNS_EVERY);
                game_loop.hurry();
            }
        }
        leave(&mut seats, &mut game_loop)
    })
}

/// Takes every seat out of the game, waiting only briefly for a server that does not answer.
pub fn leave<G: Game>(seats: &mut Seats<G>, game_loop: &mut GameLoop) -> io::Result<()> {
    let mut now = Now::read();
    let give_up: Instant = now.instant + LEAVING_PATIENCE;
    seats.leave(now);
    loop {
        game_loop.turn(seats, now);
        if seats.are_gone() || now.instant >= give_up {
            return Ok(());
        }
        now = game_loop.wait(Some(give_up))?;
    }
}
