//! Homes in the simulator: machines with private addresses, behind a router. Only UDP knows of them.

use std::net::{Ipv4Addr, SocketAddr};

use super::world::{Home, Passage, Place, Sim, World, address_of};
use crate::link::{Router, RouterKind};

/// From a range kept for documentation. Each further home has the next.
const FIRST_PUBLIC: Ipv4Addr = Ipv4Addr::new(203, 0, 113, 1);
/// The machines count on from here.
const GATEWAY: Ipv4Addr = Ipv4Addr::new(192, 168, 1, 1);

impl Sim {
    /// A home with a public address of its own. The link lies between any two homes, and not within one.
    pub fn add_home(&self, kind: RouterKind) -> Home {
        let routers = &mut self.world().routers;
        let public = Ipv4Addr::from_bits(FIRST_PUBLIC.to_bits() + routers.len() as u32);
        routers.push(Router::new(kind, public.into()));
        Home(routers.len() - 1)
    }

    /// A new machine in that home, on the same clock. With no router, it has the home's public address.
    pub fn add_machine(&self, home: Home) -> Self {
        let mut world = self.world();
        world.machines += 1;
        let private = Ipv4Addr::from_bits(GATEWAY.to_bits() + world.machines);
        let router = &world.routers[home.0];
        let ip = if router.kind == RouterKind::None { router.public } else { private.into() };
        self.at(Place { home, ip })
    }

    /// For reading a home's router, or making it forget.
    pub fn with_router<T>(&self, home: Home, call: impl FnOnce(&mut Router) -> T) -> T {
        call(&mut self.world().routers[home.0])
    }

    /// What has reached a home since the last call. Nothing is kept until the first.
    pub fn take_passages(&self) -> Vec<Passage> {
        self.world().passages.replace(Vec::new()).unwrap_or_default()
    }
}

impl World {
    /// Sends within a home at once. Otherwise returns both addresses as they are on the link, if it gets that far.
    pub(super) fn leave(&mut self, port: u16, to: SocketAddr, datagram: &[u8]) -> Option<(SocketAddr, SocketAddr)> {
        let place = self.inboxes.get(&port)?.place;
        let is_for_a_home = self.routers.iter().any(|router| router.public == to.ip());
        let Some(Place { home, ip }) = place else {
            let to = if is_for_a_home { to } else { address_of(to.port()) };
            return Some((address_of(port), to));
        };
        let from = SocketAddr::new(ip, port);
        let router = &mut self.routers[home.0];
        if is_for_a_home && to.ip() != router.public {
            let public = router.send(from, to, self.now);
            return Some((public, to));
        }
        // Like many real ones, these routers do not turn a packet round that is sent to their own public address.
        let ip = if to.ip().is_loopback() { ip } else { to.ip() };
        if let Some(inbox) = self.inboxes.get_mut(&to.port())
            && inbox.place == Some(Place { home, ip })
        {
            inbox.datagrams.push_back((from, datagram.to_vec()));
            self.has_local_arrival = true;
        }
        None
    }

    /// A datagram has crossed the link.
    pub(super) fn arrive(&mut self, from: SocketAddr, to: SocketAddr, datagram: Vec<u8>) {
        let home = self.routers.iter().position(|router| router.public == to.ip());
        let inside = match home {
            Some(home) => self.routers[home].receive(from, to, self.now),
            None => Ok(to),
        };
        if home.is_some()
            && let Some(passages) = &mut self.passages
        {
            passages.push(Passage {
                at: self.now - self.start,
                from,
                to,
                datagram: datagram.clone(),
                fate: inside.map(|_| ()),
            });
        }
        let Ok(inside) = inside else { return };
        let Some(inbox) = self.inboxes.get_mut(&inside.port()) else { return };
        let inbox_home = inbox.place.map(|place| place.home.0);
        if inbox_home == home {
            inbox.datagrams.push_back((from, datagram));
        }
    }
}
