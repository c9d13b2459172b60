//! Chapter 3's room, on the server in `framed.rs`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::framed::{Client, Conn, End, Game, Hub};
use super::mistakes::Mistake::*;

#[derive(Default)]
pub struct Room {
    members: BTreeMap<String, Conn>,
    listed: Vec<Value>,
    /// Messages that the speaker has had, and the others have not.
    late: Vec<(Conn, Value)>,
}

fn key(hub: &Hub, conn: Conn, member: &Client) -> String {
    member.name.clone().filter(|_| hub.does(KeyedByName)).unwrap_or(conn.to_string())
}

impl Room {
    fn tell(&self, hub: &Hub, except: Option<Conn>, message: Value) {
        let everyone = if hub.does(TellsStrangers) {
            Vec::from_iter(hub.clients.keys())
        } else {
            Vec::from_iter(self.members.values())
        };
        for &conn in everyone.into_iter().filter(|&&conn| Some(conn) != except) {
            hub.send(conn, message.clone());
        }
    }
}

impl Game for Room {
    const CHAPTER: &str = "ch03";

    fn join(&mut self, hub: &Hub, conn: Conn) {
        let newcomer = &hub.clients[&conn];
        self.members.insert(key(hub, conn, newcomer), conn);
        self.listed.push(json!({"id": newcomer.id, "name": newcomer.name}));
        let listed = &self.listed[..self.listed.len() - usize::from(hub.does(LeavesNewcomerOut))];
        hub.send(conn, json!({"type": "members", "members": listed}));
        let except = (!hub.does(JoinedToSelf)).then_some(conn);
        self.tell(hub, except, json!({"type": "joined", "id": newcomer.id, "name": newcomer.name}));
    }

    fn message(&mut self, hub: &Hub, conn: Conn, message: &Value) -> Option<()> {
        (message["type"] == "say").then_some(())?;
        let text = message["text"].as_str().or(hub.does(MissingTextIsEmpty).then_some(""))?;
        let length = if hub.does(CountsUtf16) { text.encode_utf16().count() } else { text.chars().count() };
        if length > 1000 || (length == 0 && !hub.does(AllowsEmpty)) {
            let refusal = json!({"type": "refused", "reason": "its length"});
            if hub.does(RefusesAloud) {
                self.tell(hub, None, refusal)
            } else {
                hub.send(conn, refusal)
            }
            return (!hub.does(DismissesOverlong)).then_some(());
        }
        let Client { id, name, .. } = &hub.clients[&conn];
        let mut said =
            json!({"type": "said", "id": id, "name": name, "text": if hub.does(Trims) { text.trim() } else { text }});
        for (field, mistake) in [("name", BelievesNames), ("id", BelievesIds)] {
            said[field] = message.get(field).filter(|_| hub.does(mistake)).unwrap_or(&said[field]).clone();
        }
        if hub.does(SpeakerFirst) && text.ends_with(" 0") {
            hub.send(conn, said.clone());
            self.late.push((conn, said));
        } else {
            self.tell(hub, None, said);
        }
        Some(())
    }

    fn leave(&mut self, hub: &Hub, conn: Conn, member: &Client, how: End) {
        self.members.remove(&key(hub, conn, member));
        self.listed.retain(|listed| listed["id"] != member.id || hub.does(ListsTheDeparted));
        let times = match how {
            End::Reset if hub.does(MissesResets) => 0,
            End::Dismissed if hub.does(DismissesInSilence) => 0,
            End::Reset if hub.does(AnnouncesTwice) => 2,
            _ => 1,
        };
        for _ in 0..times {
            self.tell(hub, None, json!({"type": "left", "id": member.id, "name": member.name}));
        }
    }

    fn tick(&mut self, hub: &Hub) {
        if self.late.len() > 1 {
            for (speaker, said) in std::mem::take(&mut self.late) {
                self.tell(hub, Some(speaker), said);
            }
        }
    }
}
