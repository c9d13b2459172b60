//! A server that pairs arrivals and passes their messages on. It runs no game, and could not tell you who is winning.

use std::collections::BTreeMap;

use super::protocol::{BoutNumber, Duelling, ToClient, ToServer};
use crate::multiplayer::{Ending, Event, Name, PlayerId, Server};
use crate::netcode::Side;

#[derive(Default)]
pub struct Matchmaker {
    players: BTreeMap<PlayerId, Duellist>,
    /// Longest wait first.
    waiting: Vec<PlayerId>,
    last_bout: BoutNumber,
}

struct Duellist {
    name: Name,
    bout: Option<BoutNumber>,
    /// It stays after the bout, so that two who fell out are not paired again.
    opponent: Option<PlayerId>,
}

impl Matchmaker {
    pub fn turn(&mut self, server: &mut Server<Duelling>) {
        while let Some(event) = server.next_event() {
            match event {
                Event::Hello(guest) => {
                    let name = guest.name.clone();
                    let id = server.admit(guest);
                    self.players.insert(id, Duellist { name, bout: None, opponent: None });
                    self.find_opponent(id, server);
                }
                Event::Message(from, message) => self.pass_on(from, message, server),
                Event::Left(id, why) => {
                    let how = if why == Ending::Left { String::new() } else { format!(": {why}") };
                    let reason = format!("{} has gone{how}", self.players[&id].name);
                    self.end_bout(id, reason, server);
                    self.players.remove(&id);
                    self.waiting.retain(|&waiting| waiting != id);
                }
            }
        }
    }

    fn pass_on(&mut self, from: PlayerId, message: ToServer, server: &mut Server<Duelling>) {
        let Duellist { ref name, bout: Some(current), opponent: Some(opponent) } = self.players[&from] else { return };
        match message {
            ToServer::Opponent { bout, message } if bout == current => {
                server.send(opponent, &ToClient::Opponent { bout, message });
            }
            // The sender hears it too, so that if both choose at once, both end with the same.
            ToServer::Mode(mode) => server.send_all([from, opponent], &ToClient::Mode(mode)),
            ToServer::WalkOut(bout) if bout == current => {
                self.end_bout(from, format!("{name} walked out"), server);
                self.find_opponent(from, server);
            }
            ToServer::Opponent { .. } | ToServer::WalkOut(_) => {}
        }
    }

    fn find_opponent(&mut self, id: PlayerId, server: &mut Server<Duelling>) {
        let Some(place) = self.waiting.iter().position(|&other| self.players[&id].opponent != Some(other)) else {
            self.waiting.push(id);
            return;
        };
        let first = self.waiting.remove(place);
        let bout = BoutNumber(self.last_bout.0.wrapping_add(1));
        self.last_bout = bout;
        for (player, side, opponent) in [(first, Side::Left, id), (id, Side::Right, first)] {
            server.send(player, &ToClient::Paired { bout, side, opponent: self.players[&opponent].name.clone() });
            let duellist = self.duellist(player);
            duellist.bout = Some(bout);
            duellist.opponent = Some(opponent);
        }
    }

    /// Tells the opponent of `id`, who then waits for another.
    fn end_bout(&mut self, id: PlayerId, reason: String, server: &mut Server<Duelling>) {
        let duellist = self.duellist(id);
        let was_in_bout = duellist.bout.is_some();
        duellist.bout = None;
        if was_in_bout && let Some(opponent) = duellist.opponent {
            self.duellist(opponent).bout = None;
            server.send(opponent, &ToClient::Unpaired(reason));
            self.find_opponent(opponent, server);
        }
    }

    fn duellist(&mut self, id: PlayerId) -> &mut Duellist {
        self.players.get_mut(&id).expect("a bout ends before either of its players is forgotten")
    }
}
