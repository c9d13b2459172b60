//! Machines as they really are: with several addresses, IPv6, a firewall, a slow card, or no network. All in namespaces.

use std::time::Instant;

use socketlab::transport::{Config, Delivery, Event, MAX_MESSAGE, Transport, TransportUdp};

use crate::common;
use crate::common::homes::{can_run, start};

/// The script fails at the first command that does, or at an `await` whose line never comes.
#[track_caller]
fn assert_runs(script: &str) {
    if can_run("") {
        let run = start(["keep"; 2], script);
        assert_eq!(run.code, Some(0), "{}\n{}", run.stdout, run.stderr);
    }
}

const IPV6: &str = "at ann ip address add fd00::2/64 dev eth0 nodad; at ann ip address add fe80::2/64 dev eth0 nodad
    at lodger ip address add fd00::3/64 dev eth0 nodad; at lodger ip address add fe80::3/64 dev eth0 nodad";

#[test]
fn lan_takes_both_families_and_every_address_that_it_names_can_be_joined() {
    assert_runs(&format!(
        r#"{IPV6}
        at ann ip link add name unplugged up type veth peer name loose; at ann ip address add 10.9.9.9/24 dev unplugged
        at ann $lab ch03 host --lan --bot >host & await 'connected to 127.0.0.1:7703' host
        test "$(sed -n 's/.*ch03-chat join //p' host | xargs)" = '192.168.1.2:7703 [fd00::2]:7703'
        for address in 192.168.1.2:7703 '[fd00::2]:7703' '[fe80::2%eth0]:7703' fe80::2%eth0; do
            for transport in tcp udp; do at lodger $lab ch03 join $address --transport $transport </dev/null; done
        done
        at lodger $lab ch03 join fe80::2%eth0 --link lan </dev/null
        ! at lodger $lab ch03 join fe80::2 2>error </dev/null; await 'needs its zone' error
        grep -q 'admitted.* from=192.168.1.3:' logs/*/*host*
        at ann $lab ch04 server --bind fe80::2%eth0 >bound & await listening bound
        at lodger $lab ch04 join fe80::2%eth0 </dev/null"#
    ));
}

#[test]
fn every_address_of_a_name_is_tried_and_the_one_that_answered_is_named() {
    assert_runs(
        r#"printf '127.0.0.1 both\n::1 both\n' >hosts; mount --bind hosts /etc/hosts
        $lab ch01 server --bind ::1 >echo & await listening echo
        $lab ch03 server --bind ::1 >chat & await listening chat
        for words in ch01 'ch01 --link lan' ch03 'ch03 --link lan' 'ch03 --link lan --transport udp'; do
            echo hello | $lab $words join both >guest; await '^connected to \[::1\]' guest
        done
        $lab rendezvous --bind ::1 >rendezvous & await listening rendezvous
        $lab ch03 server --port 0 --via both >host & await '^via \[::1\]:3478: it has taken us in' host
        $lab ch03 join --via both --code $(sed -n 's/^code //p' host) </dev/null >guest
        await 'connected to a room of \[::1\]' guest"#,
    );
}

#[test]
fn a_via_host_answers_from_the_address_that_was_called() {
    assert_runs(&format!(
        r#"{IPV6}
        at ann ip address add 192.168.1.50/24 dev eth0; at ann ip address add fd00::50/64 dev eth0 nodad
        $lab rendezvous --lan >rendezvous & await listening rendezvous
        at ann $lab ch03 server --lan --via 203.0.113.9 >host & await 'taken us in' host
        for address in 192.168.1.2 192.168.1.50 fd00::2 fd00::50; do
            at lodger $lab ch03 join $address --transport udp --code $(sed -n 's/^code //p' host) </dev/null
        done"#
    ));
}

#[test]
fn a_via_host_that_starts_offline_says_so_and_opens_its_room_later() {
    assert_runs(
        r#"$lab rendezvous --lan >rendezvous & await listening rendezvous
        at ann ip link set eth0 down
        at ann $lab ch03 server --via 203.0.113.9 >host & await 'nothing can be sent to the rendezvous' host
        at ann ip link set eth0 up; at ann ip route add default via 192.168.1.1; await 'taken us in' host
        (await 'path direct: 192.168.1.2' guest) |
            at lodger $lab ch03 join --via 203.0.113.9 --code $(sed -n 's/^code //p' host) >guest
        grep -q 'path direct: 192.168.1.2' guest"#,
    );
}

#[test]
fn a_client_behind_a_link_keeps_its_connection_when_its_address_changes() {
    assert_runs(
        r#"at ann $lab ch03 server --lan >server & await listening server
        (await '^connected' guest; at lodger ip address flush dev eth0; at lodger ip address add 192.168.1.77/24 dev eth0
            echo still here; await 'Bo: still here' guest) |
            at lodger $lab ch03 join 192.168.1.2 --transport udp --link lan --name Bo >guest
        grep -q 'Bo: still here' guest"#,
    );
}

#[test]
fn find_works_behind_a_firewall_that_lets_in_port_7700_even_beside_a_server() {
    assert_runs(
        r#"at lodger nft 'add table ip f; add chain ip f c { type filter hook input priority 0; policy drop; }'
        at lodger nft 'add rule ip f c udp dport 7700 accept'
        at ann $lab ch03 server --lan >far & await listening far
        at lodger $lab ch04 server --lan >near & await listening near
        at lodger $lab find >found; grep -q 192.168.1.2:7703 found; grep -q :7704 found"#,
    );
}

#[test]
fn a_server_that_cannot_be_found_or_reached_says_so() {
    assert_runs(
        r#"$lab ch02 server --lan --port 7700 >squatter & await listening squatter
        $lab ch03 server --lan >server & await '^not to be found.*7700' server
        at ann ip link set eth0 down; at ann $lab ch03 server --lan >offline & await '^not on any network' offline"#,
    );
}

const INSIDE: &str = "SOCKETLAB_TEST_ON_A_SLOW_CARD";

#[test]
fn an_unreliable_message_that_overflows_the_sockets_send_buffer_still_arrives() {
    if std::env::var_os(INSIDE).is_none() {
        // The card's queue holds each datagram against its socket, as a real one does and loopback does not.
        let this = std::env::current_exe().unwrap();
        let card = "tc qdisc add dev lo root tbf rate 200mbit burst 100kb limit 50mb";
        return assert_runs(&format!("{card}; {INSIDE}=1 '{}' overflows_the_sockets", this.display()));
    }
    let mut poll = mio::Poll::new().unwrap();
    let mut ready = mio::Events::with_capacity(8);
    let mut udp = TransportUdp::new(poll.registry(), 0..8, Config::default()).unwrap();
    let address = udp.listen("127.0.0.1:0".parse().unwrap()).unwrap();
    let peer = udp.connect(address, Instant::now()).unwrap();
    for descriptor in 3..64 {
        // SAFETY: it is borrowed for one call, which fails harmlessly if it is no open socket.
        let descriptor = unsafe { std::os::fd::BorrowedFd::borrow_raw(descriptor) };
        let _ = socket2::SockRef::from(&descriptor).set_send_buffer_size(32 << 10);
    }
    udp.send(peer, Delivery::Unreliable, &vec![7; MAX_MESSAGE]).unwrap();
    let give_up = Instant::now() + common::TIMEOUT / 2;
    let mut length = None;
    while length.is_none() {
        assert!(Instant::now() < give_up, "it never came");
        poll.poll(&mut ready, udp.next_deadline().map(|at| at - Instant::now())).unwrap();
        udp.receive(&ready, Instant::now(), &mut |event| {
            if let Event::Message { bytes, .. } = event {
                length = Some(bytes.len());
            }
        });
        udp.flush(Instant::now());
    }
    assert_eq!(length, Some(MAX_MESSAGE));
}
