//! socketlab's `Server` and `Client`, with their defaults, in the loop that the docs give for an engine.

use std::marker::PhantomData;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::{Room, Typed};
use crate::multiplayer::{Client, ClientEvent, Event, Protocol, Server};

pub struct Game<M>(PhantomData<M>);

impl<M: Typed> Protocol for Game<M> {
    const NAME: &str = "bench";
    type ToServer = M;
    type ToClient = M;
}

pub struct Ours<M: Typed> {
    server: Server<Game<M>>,
    clients: Vec<Client<Game<M>>>,
}

impl<M: Typed> Ours<M> {
    pub fn open(players: usize) -> Result<Self> {
        let server = Server::listen("127.0.0.1:0")?;
        let connect = |_| Client::connect(server.address(), "player");
        let clients = (0..players).map(connect).collect::<Result<_, _>>()?;
        let mut room = Self { server, clients };
        let start = Instant::now();
        while !room.clients.iter().all(Client::is_connected) {
            ensure!(start.elapsed() < Duration::from_secs(5), "the players did not get in");
            room.play(&mut |_, _| {})?;
            room.serve()?;
        }
        Ok(room)
    }
}

impl<M: Typed> Room<M> for Ours<M> {
    fn send(&mut self, message: &M) {
        self.server.broadcast(message);
    }

    fn serve(&mut self) -> Result<()> {
        self.server.receive(Some(self.server.now()))?;
        while let Some(event) = self.server.next_event() {
            match event {
                Event::Hello(guest) => {
                    self.server.admit(guest);
                }
                Event::Message(..) => {}
                Event::Left(_, ending) => bail!("a player has gone: {ending}"),
            }
        }
        self.server.flush();
        Ok(())
    }

    fn play(&mut self, on_message: &mut dyn FnMut(usize, M)) -> Result<()> {
        let now = self.server.now();
        for (index, client) in self.clients.iter_mut().enumerate() {
            client.receive(Some(now))?;
            while let Some(event) = client.next_event() {
                match event {
                    ClientEvent::Welcome(_) => {}
                    ClientEvent::Message(message) => on_message(index, message),
                    ClientEvent::Left(ending) => bail!("a player has gone: {ending}"),
                }
            }
            client.flush();
        }
        Ok(())
    }
}
