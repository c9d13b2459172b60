//! A game's real server and clients in the simulator, with the clock jumping from one deadline to the next.

use std::time::{Duration, Instant};

use super::{chat, duel, dungeon, frisbee, reliable, swarm, sync, tanks, tictactoe};
use crate::app::{Bot, GameClient, LocalPlayer};
use crate::link::{Link, LinkSpec};
use crate::multiplayer::{ClientPool, Network, Protocol, Server, TransportKind, earliest};
use crate::sim::Sim;

/// The clock moves a little in every step, as a real one would while the code ran.
const SHORTEST_STEP: Duration = Duration::from_micros(1);

pub trait Game: Protocol + Sized {
    type Server;
    type Client: GameClient<Protocol = Self>;

    fn serve(game: &mut Self::Server, server: &mut Server<Self>, now: Instant) -> Option<Instant>;
}

macro_rules! game {
    ($protocol:ty, $server:ty, $client:ty) => {
        game!($protocol, $server, $client, <$server>::turn);
    };
    ($protocol:ty, $server:ty, $client:ty, $turn:expr) => {
        impl Game for $protocol {
            type Server = $server;
            type Client = $client;

            fn serve(game: &mut $server, server: &mut Server<Self>, now: Instant) -> Option<Instant> {
                $turn(game, server, now)
            }
        }
    };
}

fn serve_chat(
    game: &mut chat::server::ChatServer,
    server: &mut Server<chat::protocol::Chat>,
    _: Instant,
) -> Option<Instant> {
    game.turn(server);
    None
}

fn serve_duel(
    game: &mut duel::server::Matchmaker,
    server: &mut Server<duel::protocol::Duelling>,
    _: Instant,
) -> Option<Instant> {
    game.turn(server);
    None
}

game!(chat::protocol::Chat, chat::server::ChatServer, chat::client::ChatClient, serve_chat);
game!(tictactoe::protocol::TicTacToe, tictactoe::server::Referee, tictactoe::client::TicTacToeClient);
game!(reliable::protocol::Reliable, reliable::server::ReliableServer, reliable::client::ReliableClient);
game!(sync::protocol::PositionSync, sync::accounts::AccountServer, sync::lines::Visitor);
game!(dungeon::protocol::Dungeon, dungeon::server::DungeonServer, dungeon::client::DungeonClient);
game!(frisbee::protocol::FrisbeeTrial, frisbee::server::FrisbeeServer, frisbee::client::FrisbeeClient);
game!(tanks::protocol::Tanks, tanks::server::TankServer, tanks::client::TankClient);
game!(swarm::protocol::Swarm, swarm::server::SwarmServer, swarm::client::SwarmClient);
game!(duel::protocol::Duelling, duel::server::Matchmaker, duel::client::DuelClient, serve_duel);

pub struct Playtest<G: Game> {
    sim: Sim,
    game: G::Server,
    host: Server<G>,
    pool: ClientPool<G, LocalPlayer<G::Client>>,
    game_due: Option<Instant>,
    is_server_stalled: bool,
}

impl<G: Game> Playtest<G> {
    pub fn new(game: G::Server, link: LinkSpec, seed: u64) -> Self {
        let sim = Sim::new(link, seed);
        let host = Server::listen_on(Network::simulated(&sim), "127.0.0.1:0").expect("the simulator has a free port");
        let pool = ClientPool::new(Network::simulated(&sim));
        Self { game_due: Some(sim.now()), sim, game, host, pool, is_server_stalled: false }
    }

    /// Starts a client connecting, and returns the index of its seat.
    pub fn join(
        &mut self,
        name: &str,
        transport: TransportKind,
        client: G::Client,
        bot: Option<Box<dyn Bot<G::Client>>>,
    ) -> usize {
        let net = self.pool.connect(&[self.host.address()], name.parse().expect("a valid name"), transport);
        self.pool.add(LocalPlayer::new(client, net, bot), self.now());
        self.seats().len() - 1
    }

    pub fn now(&self) -> Instant {
        self.sim.now()
    }

    pub fn set_link(&mut self, link: LinkSpec) {
        self.sim.set_link(link);
    }

    pub fn follow(&mut self, link: &Link) {
        self.sim.follow(link);
    }

    pub fn host(&self) -> &Server<G> {
        &self.host
    }

    pub fn host_mut(&mut self) -> &mut Server<G> {
        self.game_due = Some(self.now());
        &mut self.host
    }

    pub fn server(&self) -> &G::Server {
        &self.game
    }

    pub fn server_mut(&mut self) -> &mut G::Server {
        self.game_due = Some(self.now());
        &mut self.game
    }

    pub fn seats(&self) -> &[LocalPlayer<G::Client>] {
        self.pool.members()
    }

    pub fn client(&self, seat: usize) -> &G::Client {
        &self.seats()[seat].client
    }

    /// For acting as that player: call the `client`'s methods with its `net`, or send on `net` as a cheat would.
    pub fn seat_mut(&mut self, seat: usize) -> &mut LocalPlayer<G::Client> {
        &mut self.pool.members_mut()[seat]
    }

    /// The clients play on for this long while the server gets no turn, as if it were at a breakpoint.
    pub fn stall_server(&mut self, time: Duration) {
        self.is_server_stalled = true;
        self.run_for(time);
        self.is_server_stalled = false;
    }

    pub fn run_for(&mut self, time: Duration) {
        self.run_until(time, |_| false);
    }

    /// Asks `done` after every turn. Returns whether it said yes within `limit`.
    pub fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&Self) -> bool) -> bool {
        let end = self.now() + limit;
        while !done(self) {
            let Some(next) = self.next_turn_at().filter(|&at| at <= end) else {
                self.sim.advance(end - self.now());
                return false;
            };
            self.sim.advance(next - self.now());
            self.turn();
        }
        true
    }

    fn next_turn_at(&self) -> Option<Instant> {
        let server_due =
            if self.is_server_stalled { None } else { earliest([self.game_due, self.host.next_deadline()]) };
        let next = earliest([server_due, self.pool.next_deadline(), self.sim.next_deadline()])?;
        Some(next.max(self.now() + SHORTEST_STEP))
    }

    fn turn(&mut self) {
        if !self.is_server_stalled {
            let now = self.host.receive(None).expect("a simulated wait cannot fail");
            self.game_due = G::serve(&mut self.game, &mut self.host, now);
            self.host.flush();
        }
        self.pool.receive(None).expect("a simulated wait cannot fail");
        self.pool.turn(LocalPlayer::turn);
    }
}
