//! Finding servers on a LAN. A *broadcast* goes to every machine there, and no router passes it on.
//!
//! ```text
//! to everyone's port 7700    "SLB?"  zeroes to 200 bytes
//! from each server           "SLB!"  {"id":7,"game":"ch09-tanks","port":7709,"players":3,"secure":false}
//! ```
//!
//! The zeroes make the question longer than any answer, so forging its sender gains an attacker nothing.
//!
//! A firewall does not take an answer for one, as the question went to another address. So the question is also sent
//! *from* port 7700, which the user may have opened. Programs share that port, and only a broadcast reaches them all, so
//! that question's answer is a broadcast too.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use mio::net::UdpSocket;
use mio::{Interest, Token};
use serde::{Deserialize, Serialize};
use socket2::Type;

use crate::sys::Reactor;
use crate::transport::socket;

/// A machine's servers all share it.
pub const PORT: u16 = 7700;
const QUESTION: &[u8] = b"SLB?";
const ANSWER: &[u8] = b"SLB!";
const QUESTION_BYTES: usize = 200;
/// Wi-Fi loses broadcasts far more often than other packets.
const ROUNDS: u32 = 3;
const MAX_FOUND: usize = 256;

/// What a server says of itself. To whoever searches, all of it is a stranger's word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advert {
    /// Random. A server that is reached by two ways is listed once.
    pub id: u32,
    pub game: String,
    pub port: u16,
    /// `None` if it does not count them.
    pub players: Option<u32>,
    pub secure: bool,
}

impl Advert {
    /// The answer to a datagram, if that is a question and at least as long.
    pub fn answer(&self, datagram: &[u8]) -> Option<Vec<u8>> {
        if !datagram.starts_with(QUESTION) {
            return None;
        }
        let json = serde_json::to_vec(self).ok()?;
        let answer = [ANSWER, &json].concat();
        (answer.len() <= datagram.len()).then_some(answer)
    }

    /// Reads an answer.
    pub fn parse(datagram: &[u8]) -> Option<Self> {
        if datagram.len() > QUESTION_BYTES {
            return None;
        }
        let json = datagram.strip_prefix(ANSWER)?;
        serde_json::from_slice(json).ok()
    }
}

/// A non-blocking socket at which the questions come. Every socket that shares a port gets a copy of a broadcast.
pub fn listen() -> io::Result<UdpSocket> {
    open(PORT)
}

fn open(port: u16) -> io::Result<UdpSocket> {
    let address = SocketAddr::from((Ipv4Addr::UNSPECIFIED, port));
    let socket = socket::open(address, Type::DGRAM)?;
    socket.set_broadcast(true)?;
    socket.set_reuse_address(port == PORT)?;
    #[cfg(target_vendor = "apple")]
    socket.set_reuse_port(port == PORT)?;
    socket.bind(&address.into())?;
    Ok(UdpSocket::from_std(socket.into()))
}

/// Asks at each of these broadcast addresses, and blocks for `time` to hear the answers. Each has where to join it.
pub fn search(broadcasts: &[Ipv4Addr], time: Duration) -> io::Result<Vec<(SocketAddr, Advert)>> {
    let mut reactor = Reactor::new()?;
    let mut sockets = vec![open(0)?];
    // Another program may have that port to itself.
    if let Ok(shared) = open(PORT) {
        sockets.push(shared);
    }
    for socket in &mut sockets {
        reactor.poll.registry().register(socket, Token(0), Interest::READABLE)?;
    }
    let mut found = Found::new();
    for _ in 0..ROUNDS {
        ask(&sockets, broadcasts)?;
        let end = Instant::now() + time / ROUNDS;
        while reactor.wait(Some(end))? < end {
            for socket in &sockets {
                read_answers(socket, &mut found, end);
            }
        }
    }
    let mut servers = Vec::from_iter(found.into_values());
    servers.sort_by_cached_key(|(address, advert)| (advert.game.clone(), *address));
    Ok(servers)
}

/// By each server's id and port.
type Found = BTreeMap<(u32, u16), (SocketAddr, Advert)>;

/// An interface may be down. It is a failure only if no question leaves at all.
fn ask(sockets: &[UdpSocket], broadcasts: &[Ipv4Addr]) -> io::Result<()> {
    let mut question = [0; QUESTION_BYTES];
    question[..QUESTION.len()].copy_from_slice(QUESTION);
    let mut outcome = Err(io::ErrorKind::NetworkUnreachable.into());
    for socket in sockets {
        for &ip in broadcasts {
            let sent = socket.send_to(&question, (ip, PORT).into());
            outcome = outcome.or(sent.map(drop));
        }
    }
    outcome
}

fn read_answers(socket: &UdpSocket, found: &mut Found, end: Instant) {
    let mut buffer = [0; QUESTION_BYTES + 1];
    while Instant::now() < end {
        let (length, from) = match socket.recv_from(&mut buffer) {
            Ok(received) => received,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return,
            Err(_) => continue,
        };
        if found.len() >= MAX_FOUND {
            continue;
        }
        let Some(advert) = Advert::parse(&buffer[..length]) else { continue };
        // The address is the one that the answer came from. One that others can use too is the better to show.
        let key = (advert.id, advert.port);
        if !from.ip().is_loopback() || !found.contains_key(&key) {
            let address = SocketAddr::new(from.ip(), advert.port);
            found.insert(key, (address, advert));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_answer_is_longer_than_its_question_and_none_is_answered(game in "\\PC{0,60}", players: Option<u32>, length in 0..300usize) {
            let advert = Advert { id: 1, game, port: 9, players, secure: true };
            let question = [QUESTION, &vec![0; length]].concat();
            if let Some(answer) = advert.answer(&question) {
                prop_assert!(answer.len() <= question.len() && advert.answer(&answer).is_none());
                prop_assert_eq!(Advert::parse(&answer), (answer.len() <= QUESTION_BYTES).then_some(advert));
            }
        }
    }
}
