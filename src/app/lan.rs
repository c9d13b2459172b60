//! Answering and making searches of the LAN.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use anyhow::Context;
use if_addrs::{IfAddr, Ifv4Addr};
use mio::{Interest, Token};

use super::worker::Worker;
use crate::meet::discovery::{self, Advert};
use crate::multiplayer::text::printable;
use crate::netcode::TokenBucket;
use crate::sys::Reactor;

const SEARCH_TIME: Duration = Duration::from_millis(900);
const ANSWERS_A_SECOND: u32 = 200;
const BUFFER_BYTES: usize = 512;
/// A network with a longer prefix has one or two addresses, and no broadcast.
const LONGEST_PREFIX: u8 = 30;

/// Answers until it is dropped.
pub fn announce(mut advert: Advert, players: impl Fn() -> Option<u32> + Send + 'static) -> io::Result<Worker<()>> {
    let mut reactor = Reactor::new()?;
    let mut socket = discovery::listen()?;
    reactor.poll.registry().register(&mut socket, Token(0), Interest::READABLE)?;
    Worker::spawn(reactor.waker.clone(), move |should_stop| {
        let mut buffer = [0; BUFFER_BYTES];
        let mut answers = TokenBucket::new(ANSWERS_A_SECOND, ANSWERS_A_SECOND, Instant::now());
        while !should_stop() {
            match socket.recv_from(&mut buffer) {
                Ok((length, from)) => {
                    advert.players = players();
                    if let Some(answer) = advert.answer(&buffer[..length])
                        && answers.spend(1, Instant::now())
                    {
                        let _ = socket.send_to(&answer, where_to_answer(from));
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    reactor.wait(None)?;
                }
                _ => {}
            }
        }
        Ok(())
    })
}

/// A question from the shared port is answered to its whole network. `discovery` says why.
fn where_to_answer(asker: SocketAddr) -> SocketAddr {
    let SocketAddr::V4(from) = asker else { return asker };
    if from.port() != discovery::PORT {
        return asker;
    }
    let is_theirs = |own: &Ifv4Addr| own.ip & own.netmask == *from.ip() & own.netmask;
    let network = ipv4_networks().unwrap_or_default().into_iter().find(is_theirs);
    network.map_or(asker, |network| (broadcast_of(&network), discovery::PORT).into())
}

/// Those that are large enough to have a broadcast.
fn ipv4_networks() -> io::Result<Vec<Ifv4Addr>> {
    let networks = if_addrs::get_if_addrs()?.into_iter().filter_map(|interface| match interface.addr {
        IfAddr::V4(address) if address.prefixlen <= LONGEST_PREFIX => Some(address),
        _ => None,
    });
    Ok(networks.collect())
}

fn broadcast_of(network: &Ifv4Addr) -> Ipv4Addr {
    network.ip | !network.netmask
}

/// The addresses at which other machines can reach this one, IPv4 first. A link-local one would need their own zone.
pub fn own_addresses() -> Vec<IpAddr> {
    let mut interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    interfaces.retain(|interface| interface.is_oper_up() && !interface.is_loopback());
    interfaces.retain(|interface| interface.ip().is_ipv4() || !interface.is_link_local());
    interfaces.sort_by_key(|interface| interface.ip().is_ipv6());
    // An interface often has many IPv6 addresses, and one will do.
    interfaces.dedup_by(|a, b| a.ip().is_ipv6() && b.ip().is_ipv6() && a.name == b.name);
    interfaces.iter().map(if_addrs::Interface::ip).collect()
}

/// Blocks for about a second. The address for everyone goes out by one interface alone, so each one's own is used too.
pub fn search() -> anyhow::Result<Vec<(SocketAddr, Advert)>> {
    let networks = ipv4_networks().context("cannot list this machine's networks")?;
    let mut broadcasts: Vec<Ipv4Addr> = networks.iter().map(broadcast_of).collect();
    broadcasts.push(Ipv4Addr::BROADCAST);
    discovery::search(&broadcasts, SEARCH_TIME).context("cannot broadcast; is this machine on a network?")
}

pub fn describe((address, advert): &(SocketAddr, Advert)) -> String {
    let players = match advert.players {
        Some(1) => "1 player".to_owned(),
        Some(count) => format!("{count} players"),
        None => String::new(),
    };
    let code = if advert.secure { ", needs its code" } else { "" };
    let line = format!("{:<15} {:<21} {players}{code}", printable(&advert.game), address.to_string());
    line.trim_end().to_owned()
}

pub const NONE_FOUND: &str = "No server answered. One needs --lan to be found, and a firewall must let in UDP port 7700. \
    Campus and guest Wi-Fi often pass no broadcasts.";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strangers_text_stays_text() {
        let advert = Advert { id: 1, game: "a\x1b[2J\nb".to_owned(), port: 9, players: Some(1), secure: false };
        assert!(!describe(&(([10, 0, 0, 1], 9).into(), advert)).contains(char::is_control));
    }
}
