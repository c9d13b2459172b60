//! A game's server on a thread of its own, and what the main thread may know of it.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::chapter::{Chapter, ProtocolOf};
use super::plain::Rationed;
use super::run::{Run, SUMMARY_EVERY};
use super::worker::Worker;
use crate::multiplayer::{Player, PlayerId, Protocol, Server, Traffic, Waker, earliest};

/// How long a closing server waits for its goodbyes to be delivered.
const GOODBYE_TIMEOUT: Duration = Duration::from_secs(1);
/// How many comings and goings a plain server prints.
const MAX_NOTICES: usize = 500;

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
    run: &Run,
    mut game: C::Server,
    mut server: Server<ProtocolOf<C>>,
    status: Arc<Mutex<Status>>,
    watcher: Waker,
) -> io::Result<Worker<C::Server>> {
    let logs_summaries = run.info.is_real_time();
    Worker::spawn(server.waker(), move |should_stop| {
        let mut due = Some(Instant::now());
        let mut give_up = None;
        let mut summaries = logs_summaries.then(|| Summaries { at: server.now(), traffic: server.traffic() });
        while give_up.is_none_or(|at| server.has_connections() && server.now() < at) {
            let now = server.receive(earliest([due, give_up]))?;
            due = chapter.serve(&mut game, &mut server, now);
            if give_up.is_none() && should_stop() {
                server.close();
                give_up = Some(now + GOODBYE_TIMEOUT);
            }
            server.flush();
            if let Some(summaries) = &mut summaries
                && now >= summaries.at + SUMMARY_EVERY
            {
                summaries.log_next(&server);
            }
            let have_players_changed = status.lock().unwrap().update(&server);
            if have_players_changed {
                watcher.wake();
            }
        }
        if let Some(summaries) = &mut summaries {
            summaries.log_next(&server);
        }
        Ok(game)
    })
}

/// When the last summary was logged, and the totals then.
struct Summaries {
    at: Instant,
    traffic: Traffic,
}

impl Summaries {
    fn log_next(&mut self, server: &Server<impl Protocol>) {
        let traffic = server.traffic();
        if traffic == self.traffic {
            return;
        }
        let players = server.players().len();
        let messages_in = traffic.messages_in - self.traffic.messages_in;
        let messages_out = traffic.messages_out - self.traffic.messages_out;
        let bytes_out = traffic.bytes_out - self.traffic.bytes_out;
        log::info!(target: "server", players, messages_in, messages_out, bytes_out; "summary");
        *self = Self { at: server.now(), traffic };
    }
}

impl Status {
    /// Returns whether the players have changed.
    fn update(&mut self, server: &Server<impl Protocol>) -> bool {
        let known = PlayerId(self.traffic.admitted);
        self.traffic = server.traffic();
        if known.0 == self.traffic.admitted && self.players.len() == server.players().len() {
            return false;
        }
        let present = Vec::from_iter(server.players().map(|player| player.id));
        let left = self.players.extract_if(.., |id, _| present.binary_search(id).is_err());
        let mut notices = Vec::from_iter(left.map(|(_, player)| format!("{} left", player.name)));
        for player in server.players().filter(|player| player.id > known) {
            notices.push(format!("{} joined", player.name));
            self.players.insert(player.id, player.clone());
        }
        for notice in notices {
            if let Some(line) = self.ration.pass(notice) {
                self.notices.push(line);
            }
        }
        true
    }
}
