//! Secure UDP against someone who sees every datagram, and sends whatever they like.

mod handshake;
mod packets;

use std::net::SocketAddr;
use std::time::Duration;

use socketlab::transport::Code;

use crate::common::udp_world::{CLIENT, End, STRANGERS, World};

const SECOND: Duration = Duration::from_secs(1);

fn connected(link: &str, seed: u64) -> World {
    let mut world = World::connecting_securely(link, seed, [&Code::random(); 2]);
    world.run_until(|world| world.client.connections == 1);
    world
}

fn stranger() -> SocketAddr {
    SocketAddr::new(CLIENT.ip(), STRANGERS)
}

fn inject(end: &End, from: SocketAddr, datagram: Vec<u8>) {
    end.mailbox.borrow_mut().incoming.push_back((from, datagram));
}
