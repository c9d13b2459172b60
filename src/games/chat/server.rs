//! The chat server. It sends to everyone and waits for no one: a slow member is the transport's problem.

use std::collections::BTreeMap;

use super::protocol::{Chat, MAX_MEMBERS, Member, ToClient, ToServer, check_text};
use crate::multiplayer::{Event, Guest, Name, PlayerId, Server};

#[derive(Default)]
pub struct ChatServer {
    members: BTreeMap<PlayerId, Name>,
}

impl ChatServer {
    pub fn turn(&mut self, server: &mut Server<Chat>) {
        while let Some(event) = server.next_event() {
            match event {
                Event::Hello(guest) if self.members.len() == MAX_MEMBERS => {
                    server.refuse(guest, format!("the room is full, at {MAX_MEMBERS} members"));
                }
                Event::Hello(guest) => self.join(guest, server),
                Event::Message(id, ToServer::Say { text }) => match check_text(&text) {
                    // The speaker hears it too, so every member sees the same messages in the same order.
                    Ok(()) => server.broadcast(&ToClient::Said { id, name: self.members[&id].clone(), text }),
                    Err(reason) => server.send(id, &ToClient::Refused { reason }),
                },
                Event::Left(id, _) => {
                    let name = self.members.remove(&id).expect("only a member can leave");
                    server.broadcast(&ToClient::Left(Member { id, name }));
                }
            }
        }
    }

    fn join(&mut self, guest: Guest, server: &mut Server<Chat>) {
        let name = guest.name.clone();
        let id = server.admit(guest);
        server.broadcast_except(id, &ToClient::Joined(Member { id, name: name.clone() }));
        self.members.insert(id, name);
        let members = self.members.iter().map(|(&id, name)| Member { id, name: name.clone() }).collect();
        server.send(id, &ToClient::Members { members });
    }
}
