//! Ann hosts a chat in one home, and you join it from the other.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use jiff::tz::TimeZone;

use crate::app::logging::{End, Journal, Pace};
use crate::app::{Bot, LocalPlayer};
use crate::games::chat::bot::ChatBot;
use crate::games::chat::client::ChatClient;
use crate::games::chat::protocol::Chat;
use crate::games::chat::server::ChatServer;
use crate::link::{LinkSpec, RouterKind};
use crate::meet::{RENDEZVOUS_PORT, RendezvousServer, Standing, Via};
use crate::multiplayer::{ClientPool, Code, Name, Network, Server, TransportKind, earliest};
use crate::sim::{Home, Sim};

const SCROLLBACK: usize = 100;
/// The clock moves a little in every step, as a real one would while the code ran.
const SHORTEST_STEP: Duration = Duration::from_micros(10);

type Pool = ClientPool<Chat, LocalPlayer<ChatClient>>;

pub struct Neighbourhood {
    pub sim: Sim,
    /// Ann's, and then yours.
    pub homes: [Home; 2],
    pub vias: [Via; 2],
    /// One turn of the rendezvous. Take it away, and that is down.
    pub rendezvous: Option<Box<dyn FnMut(Instant)>>,
    game: ChatServer,
    pub server: Server<Chat>,
    /// Ann's own player, and then the guests.
    pools: [Pool; 2],
    /// You set off once Ann's room is open.
    awaited: Option<LocalPlayer<ChatClient>>,
}

impl Neighbourhood {
    /// With one router, both of you live behind it.
    pub fn new(routers: &[RouterKind], link: LinkSpec, seed: u64, name: Name, is_bot: bool) -> io::Result<Self> {
        let sim = Sim::new(link, seed);
        let code = Code::random();
        let homes = Vec::from_iter(routers.iter().map(|&kind| sim.add_home(kind)));
        let homes = [homes[0], homes[homes.len() - 1]];
        let data_centre = sim.add_home(RouterKind::None);
        let anns = sim.add_machine(homes[0]);
        let yours = sim.add_machine(homes[1]);
        let rented = sim.add_machine(data_centre);

        let mut rendezvous =
            RendezvousServer::listen(rented.sockets(), SocketAddr::from(([0; 4], RENDEZVOUS_PORT)), sim.now())?;
        let vias = [(); 2].map(|()| Via::new(rendezvous.address(), code.clone()));
        let logged =
            |machine, end| Network::builder().simulated(machine).observer(Journal::new(end, Pace::Turns, true));
        let server = Server::listen_on(logged(&anns, End::Server).via(&vias[0]).build()?, "127.0.0.1:7713")?;
        let anns_own = logged(&anns, End::Client).secure(&code).build()?;
        let guests = logged(&yours, End::Client).via(&vias[1]).build()?;
        let mut pools = [anns_own, guests].map(Pool::new);

        let player = |pool: &Pool, address, name, bot_seed: Option<u64>| {
            let bot = bot_seed.map(|seed| Box::new(ChatBot::new(seed)) as _);
            let net = pool.connect(&[address], name, TransportKind::Udp);
            LocalPlayer::new(ChatClient::new(SCROLLBACK, TimeZone::UTC), net, bot)
        };
        let ann = player(&pools[0], server.address(), "Ann".parse().expect("a valid name"), Some(seed));
        let awaited = Some(player(&pools[1], rendezvous.address(), name, is_bot.then(|| seed + 1)));
        pools[0].add(ann, sim.now());
        let turn = move |now| {
            rendezvous.turn(now);
        };
        let rendezvous = Some(Box::new(turn) as _);
        Ok(Self { sim, homes, vias, rendezvous, game: ChatServer::default(), server, pools, awaited })
    }

    pub fn you(&self) -> &LocalPlayer<ChatClient> {
        self.awaited.as_ref().unwrap_or_else(|| &self.pools[1].members()[0])
    }

    pub fn you_mut(&mut self) -> &mut LocalPlayer<ChatClient> {
        self.awaited.as_mut().unwrap_or_else(|| &mut self.pools[1].members_mut()[0])
    }

    /// How long until anything next happens.
    pub fn next_event_in(&self) -> Option<Duration> {
        let ends = [self.sim.next_deadline(), self.server.next_deadline()];
        let next = earliest(self.pools.iter().map(Pool::next_deadline).chain(ends))?;
        Some(next.saturating_duration_since(self.sim.now()))
    }

    pub fn run_for(&mut self, time: Duration) -> io::Result<()> {
        let end = self.sim.elapsed() + time;
        while self.sim.elapsed() < end {
            let left = end - self.sim.elapsed();
            let step = self.next_event_in().unwrap_or(left).max(SHORTEST_STEP);
            self.sim.advance(step.min(left));
            self.turn()?;
        }
        Ok(())
    }

    fn turn(&mut self) -> io::Result<()> {
        let now = self.server.receive(None)?;
        self.game.turn(&mut self.server);
        self.server.flush();
        if let Some(turn) = &mut self.rendezvous {
            turn(now);
        }
        let is_room_open = self.vias[0].standing() != Standing::Calling;
        if is_room_open && let Some(you) = self.awaited.take() {
            self.pools[1].add(you, now);
        }
        for (pool, is_anns) in self.pools.iter_mut().zip([true, false]) {
            pool.receive(None)?;
            pool.turn(|player, now| {
                // Nobody prints Ann's, so they would pile up.
                if is_anns {
                    player.client.reports.clear();
                }
                player.turn(now)
            });
        }
        Ok(())
    }
}
