//! Who gets a connection, and what the others are told.

use socketlab::transport::{Config, Delivery, DisconnectReason, Transport};

use super::{SECOND, bodies};
use crate::common::udp_world::{CLIENT, End, SERVER, World};

#[test]
fn a_client_that_restarts_on_the_same_address_gets_a_fresh_connection_that_old_packets_cannot_touch() {
    let mut world = World::connected("delay=10ms", 1);
    world.client.send(Delivery::Reliable, b"old");
    world.run_for(SECOND);
    let old = std::mem::replace(&mut world.client, End::new("delay=10ms", 9, Config::default()));
    world.connect();
    world.run_for(SECOND);
    world.server.mailbox.borrow_mut().incoming.extend(old.sent.into_iter().map(|(_, datagram)| (CLIENT, datagram)));
    world.client.send(Delivery::Reliable, b"new");
    world.server.send(Delivery::Reliable, b"welcome");
    world.run_for(SECOND);
    assert_eq!((world.server.connections, world.server.endings.len()), (2, 1));
    assert_eq!(bodies(&world.server), [b"old", b"new"]);
    assert_eq!(bodies(&world.client), [b"welcome"]);
}

#[test]
fn a_late_copy_of_the_handshake_raises_no_ghost() {
    let mut world = World::connected("delay=10ms", 1);
    world.client.transport.disconnect(world.client.peer.unwrap(), world.now);
    world.run_for(SECOND);
    world.server.mailbox.borrow_mut().incoming.extend(world.client.sent.drain(..).map(|(_, bytes)| (CLIENT, bytes)));
    world.run_for(SECOND);
    assert_eq!((world.server.connections, world.server.transport.peers()), (1, vec![]));
}

#[test]
fn a_peer_of_another_version_is_told_so() {
    let mut world = World::connecting("loss=100%", 1, Config::default());
    world.run_for(SECOND / 10);
    let mut connect = world.client.sent[0].1.clone();
    assert_eq!(&connect[5..9], b"SLB2");
    connect[8] = b'3';
    connect.extend(b"whatever a later version adds");
    world.server.mailbox.borrow_mut().incoming.push_back((CLIENT, connect));
    world.run_for(SECOND / 10);
    let mut answer = world.server.sent[0].1.clone();
    assert_eq!((answer[0], &answer[5..]), (7, &b"2"[..]));

    answer[5] = b'3';
    world.client.mailbox.borrow_mut().incoming.push_back((SERVER, answer));
    world.run_for(SECOND / 10);
    assert_eq!(world.client.endings, [DisconnectReason::WrongVersion(3)]);
}

#[test]
fn a_client_is_told_why_it_was_not_let_in() {
    let reason = |link, max_peers| {
        let mut world = World::connecting(link, 1, Config { max_peers, ..Config::default() });
        world.run_until(|world| !world.client.endings.is_empty());
        assert_eq!(world.server.connections + world.client.connections, 0);
        world.client.endings[0]
    };
    assert_eq!(reason("delay=10ms", 0), DisconnectReason::ServerFull);
    assert_eq!(reason("loss=100%", 1), DisconnectReason::NoAnswer);
}
