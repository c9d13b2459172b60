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
        let (sim, code) = (Sim::new(link, seed), Code::random());
        let homes = Vec::from_iter(routers.iter().map(|&kind| sim.add_home(kind)));
        let homes = [homes[0], homes[homes.len() - 1]];
        let [anns, yours, rented] =
            [homes[0], homes[1], sim.add_home(RouterKind::None)].map(|home| sim.add_machine(home));

        let mut rendezvous =
            RendezvousServer::listen(rented.sockets(), SocketAddr::from(([0; 4], RENDEZVOUS_PORT)), sim.now())?;
        let vias = [(); 2].map(|()| Via::new(rendezvous.address(), code.clone()));
        let logged =
            |machine, end| Network::builder().simulated(machine).observer(Journal::new(end, Pace::Turns, true));
        let server = Server::listen_on(logged(&anns, End::Server).via(&vias[0]).build()?, "127.0.0.1:7713")?;
        let anns_own = logged(&anns, End::Client).secure(&code).build()?;
        let guests = logged(&yours, End::Client).via(&vias[1]).build()?;
        let mut pools = [anns_own, guests].map(Pool::new);

        let player = |pool: &Pool, address, name, is_bot: bool| {
            let bot = is_bot.then(|| Box::new(ChatBot::new(seed + u64::from(address == rendezvous.address()))) as _);
            LocalPlayer::new(
                ChatClient::new(SCROLLBACK, TimeZone::UTC),
                pool.connect(&[address], name, TransportKind::Udp),
                bot,
            )
        };
        let ann = player(&pools[0], server.address(), "Ann".parse().expect("a valid name"), true);
        let awaited = Some(player(&pools[1], rendezvous.address(), name, is_bot));
        pools[0].add(ann, sim.now());
        let rendezvous = Some(Box::new(move |now| _ = rendezvous.turn(now)) as _);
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
        Some(
            earliest(self.pools.iter().map(Pool::next_deadline).chain(ends))?.saturating_duration_since(self.sim.now()),
        )
    }

    pub fn run_for(&mut self, time: Duration) -> io::Result<()> {
        let end = self.sim.elapsed() + time;
        while let Some(left) = end.checked_sub(self.sim.elapsed()).filter(|left| !left.is_zero()) {
            // The clock moves a little in every step, as a real one would while the code ran.
            self.sim.advance(self.next_event_in().unwrap_or(left).max(Duration::from_micros(10)).min(left));
            self.turn()?;
        }
        Ok(())
    }

    fn turn(&mut self) -> io::Result<()> {
        let now = self.server.receive(None)?;
        self.game.turn(&mut self.server);
        self.server.flush();
        self.rendezvous.iter_mut().for_each(|turn| turn(now));
        if let Some(you) = self.awaited.take_if(|_| self.vias[0].standing() != Standing::Calling) {
            self.pools[1].add(you, now);
        }
        for (pool, is_anns) in self.pools.iter_mut().zip([true, false]) {
            pool.receive(None)?;
            pool.turn(|player, now| {
                player.client.reports.retain(|_| !is_anns);
                player.turn(now)
            });
        }
        Ok(())
    }
}
