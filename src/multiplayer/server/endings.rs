//! How a connection ends at the server: by a goodbye, by the transport, or by never getting in.

use std::time::{Duration, Instant};

use super::Server;
use super::connection::{Arrival, Stage};
use crate::multiplayer::hello::Control;
use crate::multiplayer::{Ending, Happening, Protocol};
use crate::transport::{DisconnectReason, PeerId};

/// Heartbeats give a server with clients a turn more often than this, unless it has been paused.
const PAUSE: Duration = Duration::from_secs(4);

impl<P: Protocol> Server<P> {
    /// Takes someone out of the game at once. The connection stays until the goodbye has been delivered.
    pub(super) fn say_goodbye(&mut self, peer: PeerId, reason: String) {
        let Some(connection) = self.connections.get_mut(&peer) else { return };
        let stage = connection.stage;
        if stage == Stage::Dismissed {
            return;
        }
        connection.stage = Stage::Dismissed;
        self.network.tell(Happening::Dismissed(peer, &reason));
        self.network.send_control(peer, &Control::Goodbye { reason: reason.clone() });
        self.network.disconnect(peer);
        self.remove_player(peer, stage, Ending::Goodbye(reason));
    }

    pub(super) fn forget(&mut self, peer: PeerId, reason: DisconnectReason) {
        let Some(connection) = self.connections.remove(&peer) else { return };
        self.network.tell(Happening::Closed(peer, reason));
        let ending = if reason == DisconnectReason::ClosedByPeer { Ending::Left } else { Ending::Lost(reason) };
        self.remove_player(peer, connection.stage, ending);
    }

    fn remove_player(&mut self, peer: PeerId, stage: Stage, ending: Ending) {
        if let Stage::Playing(id) = stage {
            self.players.remove(&id);
            self.arrivals.push_front((peer, Arrival::Left(id, ending)));
        }
    }

    /// What has piled up during a pause of our own is no flood, and a hello is not late because of one.
    pub(super) fn excuse_pause(&mut self, now: Instant) {
        let gap = now - self.last_turn;
        self.last_turn = now;
        if gap <= PAUSE {
            return;
        }
        for connection in self.connections.values_mut() {
            connection.rate_limit.credit(gap);
        }
        for (deadline, _) in &mut self.hello_deadlines {
            *deadline += gap;
        }
    }

    pub(super) fn dismiss_the_silent(&mut self, now: Instant) {
        while let Some(&(deadline, peer)) = self.hello_deadlines.front() {
            let seconds = self.network.timeout.as_secs_f64();
            match self.connections.get(&peer).map(|connection| connection.stage) {
                Some(Stage::OwesHello | Stage::Guest) if now < deadline => return,
                Some(Stage::OwesHello) => self.say_goodbye(peer, format!("no hello came within {seconds} s")),
                Some(Stage::Guest) => self.say_goodbye(peer, "the server neither admitted nor refused you".to_owned()),
                _ => {}
            }
            self.hello_deadlines.pop_front();
        }
    }
}
