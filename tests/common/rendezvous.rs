//! The rendezvous alone, on virtual time, spoken to in the bytes of docs/wire/ch13.md.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use socketlab::meet::{Limits, Rendezvous};

pub const ACCEPTED: &[u8] = &[33, 1];
pub const UNKNOWN_ROOM: &[u8] = &[33, 2, 0];
pub const HOST_LEFT: &[u8] = &[33, 2, 1];
pub const ROOM_TAKEN: &[u8] = &[33, 2, 2];
pub const FULL: &[u8] = &[33, 2, 3];
pub const TOO_FAST: &[u8] = &[33, 2, 4];
pub const USED_UP: &[u8] = &[33, 2, 5];
pub const SECOND: Duration = Duration::from_secs(1);

pub struct Bench {
    pub rendezvous: Rendezvous,
    pub now: Instant,
}

impl Bench {
    pub fn new() -> Self {
        Self::with(Limits::default())
    }

    pub fn with(limits: Limits) -> Self {
        let now = Instant::now();
        Self { rendezvous: Rendezvous::with_limits(limits, now), now }
    }

    pub fn send(&mut self, from: SocketAddr, datagram: &[u8]) -> Option<(SocketAddr, Vec<u8>)> {
        self.rendezvous.receive(from.into(), datagram, self.now).map(|(to, datagram)| (to.remote, datagram))
    }

    /// Fetches a cookie, and asks with it.
    pub fn ask(&mut self, from: SocketAddr, room: u32, role: &[u8], is_leaving: bool) -> Vec<u8> {
        let request =
            |cookie: &[u8]| [&[32], cookie, &u128::from(room).to_be_bytes(), role, &[is_leaving.into()]].concat();
        self.now += SECOND / 100_000;
        let (to, challenge) = self.send(from, &request(&[0; 8])).unwrap();
        assert_eq!((to, &challenge[..2], challenge.len()), (from, &[33, 0][..], 10));
        self.send(from, &request(&challenge[2..])).unwrap_or((from, Vec::new())).1
    }

    pub fn goes_to(&mut self, from: SocketAddr, guest: u32) -> Option<SocketAddr> {
        self.send(from, &relayed(guest, 10)).map(|(to, _)| to)
    }
}

pub fn machine(number: u32) -> SocketAddr {
    (Ipv4Addr::from_bits(0x0a00_0000 + number), 7000).into()
}

pub fn host(owner: u32) -> Vec<u8> {
    [&[0], &u128::from(owner).to_be_bytes()[..]].concat()
}

pub fn guest(id: u32) -> Vec<u8> {
    [&[1], &u64::from(id).to_be_bytes()[..]].concat()
}

pub fn relayed(id: u32, length: usize) -> Vec<u8> {
    [&[34], &u64::from(id).to_be_bytes()[..], &vec![7; length]].concat()
}
