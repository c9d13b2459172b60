//! A game's server on a thread of its own, and what the main thread may know of it.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::chapter::{Chapter, ProtocolOf};
use super::plain::Rationed;
use super::run::SUMMARY_EVERY;
use super::worker::Worker;
use crate::multiplayer::{Player, PlayerId, Protocol, Server, Traffic, Waker, earliest};

/// How long a closing server waits for its goodbyes to be delivered.
const GOODBYE_TIMEOUT: Duration = Duration::from_secs(1);
/// How many comings and goings a plain server prints.
const MAX_NOTICES: usize = 500;

/// The most players whose every message is logged. The rest are summed up.
const MAX_FOLLOWED: usize = 4;

pub struct Status {
    pub traffic: Traffic,
    pub players: BTreeMap<PlayerId, Player>,
    /// Comings and goings that nobody has taken yet.
    pub notices: Vec<String>,
    ration: Rationed,
}

impl Default for Status {
    fn default() -> Self {
        let ration = Rationed::new(MAX_NOTICES, "from here on, only the log says who joins and leaves");
        Self { traffic: Traffic::default(), players: BTreeMap::new(), notices: Vec::new(), ration }
    }
}

/// `watcher` is woken when someone joins or leaves.
pub fn start<C: Chapter>(
    chapter: Arc<C>,
    mut game: C::Server,
    mut server: Server<ProtocolOf<C>>,
    status: Arc<Mutex<Status>>,
    watcher: Waker,
) -> io::Result<Worker<C::Server>> {
    server.follow_up_to(if ProtocolOf::<C>::REAL_TIME { MAX_FOLLOWED } else { 0 });
    Worker::spawn(server.waker(), move |should_stop| {
        let (mut due, mut give_up) = (Some(Instant::now()), None);
        let mut last_summary = (server.now(), server.traffic());
        while give_up.is_none_or(|at| server.has_connections() && server.now() < at) {
            let now = server.receive(earliest([due, give_up]))?;
            due = chapter.serve(&mut game, &mut server, now);
            if give_up.is_none() && should_stop() {
                server.close();
                give_up = Some(now + GOODBYE_TIMEOUT);
            }
            server.flush();
            if ProtocolOf::<C>::REAL_TIME && now >= last_summary.0 + SUMMARY_EVERY && server.traffic() != last_summary.1
            {
                log_summary(server.players().len(), last_summary.1, server.traffic());
                last_summary = (now, server.traffic());
            }
            if status.lock().unwrap().update(&server) {
                watcher.wake();
            }
        }
        if ProtocolOf::<C>::REAL_TIME && server.traffic() != last_summary.1 {
            log_summary(server.players().len(), last_summary.1, server.traffic());
        }
        Ok(game)
    })
}

fn log_summary(players: usize, before: Traffic, now: Traffic) {
    let (messages_in, messages_out) = (now.messages_in - before.messages_in, now.messages_out - before.messages_out);
    log::info!(target: "server", players, messages_in, messages_out, bytes_out = now.bytes_out - before.bytes_out; "summary");
}

impl Status {
    /// Returns whether the players have changed.
    fn update(&mut self, server: &Server<impl Protocol>) -> bool {
        let known = PlayerId(std::mem::replace(&mut self.traffic, server.traffic()).admitted);
        if (known.0, self.players.len()) == (self.traffic.admitted, server.players().len()) {
            return false;
        }
        let present = Vec::from_iter(server.players().map(|player| player.id));
        let left = self.players.extract_if(.., |id, _| present.binary_search(id).is_err());
        let mut notices = Vec::from_iter(left.map(|(_, player)| format!("{} left", player.name)));
        for player in server.players().filter(|player| player.id > known) {
            notices.push(format!("{} joined", player.name));
            self.players.insert(player.id, player.clone());
        }
        self.notices.extend(notices.into_iter().filter_map(|notice| self.ration.pass(notice)));
        true
    }
}
