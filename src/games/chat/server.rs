//! The chat server. It sends to everyone and waits for no one: a slow member is the transport's problem.

use std::collections::BTreeMap;

use super::Chat;
use super::protocol::{Member, ToClient, ToServer, check_text};
use crate::cli::name::Name;
use crate::run::{Player, PlayerId, Server, ServerOutbox};

/// Every message goes to every member, so the work grows with the square of this.
pub const MAX_MEMBERS: usize = 5_000;

#[derive(Default)]
pub struct ChatServer {
    members: BTreeMap<PlayerId, Name>,
}

impl ChatServer {
    fn tell_everyone(&self, message: &ToClient, out: &mut ServerOutbox<Chat>) {
        out.send_all(self.members.keys().copied(), message);
    }
}

impl Server<Chat> for ChatServer {
    fn join(&mut self, player: &Player, out: &mut ServerOutbox<Chat>) -> Result<(), String> {
        if self.members.len() == MAX_MEMBERS {
            return Err(format!("the room is full, at {MAX_MEMBERS} members"));
        }
        self.tell_everyone(&ToClient::Joined(Member { id: player.id, name: player.name.clone() }), out);
        self.members.insert(player.id, player.name.clone());
        let members = self.members.iter().map(|(&id, name)| Member { id, name: name.clone() }).collect();
        out.send(player.id, &ToClient::Members { members });
        Ok(())
    }

    fn message(&mut self, from: PlayerId, ToServer::Say { text }: ToServer, out: &mut ServerOutbox<Chat>) {
        match check_text(&text) {
            // The speaker hears it too, so every member sees the same messages in the same order.
            Ok(()) => self.tell_everyone(&ToClient::Said { id: from, name: self.members[&from].clone(), text }, out),
            Err(reason) => out.send(from, &ToClient::Refused { reason }),
        }
    }

    fn leave(&mut self, id: PlayerId, out: &mut ServerOutbox<Chat>) {
        if let Some(name) = self.members.remove(&id) {
            self.tell_everyone(&ToClient::Left(Member { id, name }), out);
        }
    }
}
