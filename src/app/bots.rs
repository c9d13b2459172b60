//! The other bots: each a real client on a socket of its own, and all on one thread.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::chapter::Chapter;
use super::local_player::{Bot, GameClient, LocalPlayer};
use super::logging::End;
use super::run::{LEAVING_TIMEOUT, Run, Summary};
use super::worker::Worker;
use super::{plain, signals};
use crate::link::WireKind;
use crate::multiplayer::{ClientPool, Name, TransportKind};

pub type Pool<G> = ClientPool<<G as GameClient>::Protocol, LocalPlayer<G>>;

/// Bots arrive one after another, as people do, and not all in one burst.
const ARRIVAL_GAP: Duration = Duration::from_micros(400);
/// A real-time crowd of this size takes its turns at a fixed rate. Woken by each datagram, it would make a server on the
/// same machine pay for every wake-up, which no real player does.
const LARGE_CROWD: usize = 64;
const LARGE_CROWD_TURNS_EVERY: Duration = Duration::from_millis(2);
/// Open files that a process needs beside those of its bots.
const OTHER_FILES: u64 = 64;

/// Fails, before anything has started, if the system will not allow that many sockets.
pub fn check_room(run: &Run) -> anyhow::Result<()> {
    // A bot may need its own socket, the server's end of it, and the two of a model wire.
    let sockets_a_hop = if run.transport == TransportKind::Tcp { 2 } else { 1 };
    let hops = if matches!(run.link, Some((_, WireKind::Model))) { 2 } else { 1 };
    let needed = run.bots as u64 * sockets_a_hop * hops + OTHER_FILES;
    let allowed = rlimit::increase_nofile_limit(needed)?;
    anyhow::ensure!(
        run.bots == 0 || allowed >= needed,
        "{} bots need {needed} open files, and this system allows {allowed}; raise the hard limit \
         (`ulimit -Hn {needed}` as root, or `nofile` in /etc/security/limits.conf), or use fewer --bots",
        run.bots
    );
    Ok(())
}

/// The thread's result is why each bot that was refused or lost was.
pub fn start<C: Chapter>(chapter: &C, run: &Run, targets: &[SocketAddr]) -> io::Result<Worker<Vec<String>>> {
    let network = run.network(End::Bots)?;
    let waker = network.waker();
    let start = Instant::now();
    let mut pool = Pool::new(network);
    for number in 1..=run.bots {
        let bot = Box::new(C::Bot::new(run.seed.wrapping_add(number as u64)));
        let net = pool.connect(targets, Name::bot(number), run.transport);
        let mut player = LocalPlayer::new(chapter.client(false), net, Some(bot));
        player.net.stop_pinging();
        pool.add(player, start + ARRIVAL_GAP * number as u32);
    }
    let is_large = run.info.is_real_time() && run.bots >= LARGE_CROWD;
    Worker::spawn(waker, move |should_stop| {
        while !should_stop() {
            let now = pool.receive(None)?;
            pool.turn(|player, now| {
                player.client.reports().clear();
                player.turn(now)
            });
            if is_large {
                let next_turn = now + LARGE_CROWD_TURNS_EVERY;
                std::thread::sleep(next_turn.saturating_duration_since(Instant::now()));
            }
        }
        let endings = pool.members().iter().filter_map(|player| player.net.ending());
        let failures = endings.map(ToString::to_string).collect();
        leave(&mut pool, LEAVING_TIMEOUT)?;
        Ok(failures)
    })
}

/// Stops the bots' thread, if there is one, and tells of those that were refused or lost.
pub fn stop(run: &Run, bots: Option<Worker<Vec<String>>>, summary: &mut Summary) -> io::Result<()> {
    let reasons = match bots {
        Some(bots) => bots.stop()?,
        None => Vec::new(),
    };
    if run.bots > 0 {
        summary.insert("bots_failed".to_owned(), reasons.len().into());
    }
    if let Some(first) = reasons.first() {
        log::warn!(target: "run", bots = reasons.len(), first; "refused");
        plain::say(format_args!("{} of {} bots were refused or lost; the first: {first}", reasons.len(), run.bots));
    }
    Ok(())
}

/// Takes every player out of the game. It waits `timeout` for messages to be confirmed, and only briefly for the close.
pub fn leave<G: GameClient>(pool: &mut Pool<G>, timeout: Duration) -> io::Result<()> {
    let began = Instant::now();
    for player in pool.members_mut() {
        player.net.leave();
    }
    while !pool.members().iter().all(|player| player.net.is_gone()) {
        let awaits_receipts = pool.members()[0].net.unconfirmed() > 0 && !signals::stop_requested();
        let patience = if awaits_receipts { timeout } else { LEAVING_TIMEOUT };
        let give_up = began + patience;
        let now = pool.receive(Some(give_up))?;
        if now >= give_up {
            break;
        }
        pool.turn(LocalPlayer::turn);
    }
    Ok(())
}
