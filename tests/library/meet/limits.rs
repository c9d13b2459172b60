//! How much anyone may ask of the rendezvous, and that a whole class still fits.

use std::net::SocketAddr;

use socketlab::meet::{Limits, stun};

use crate::common::rendezvous::{ACCEPTED, Bench, FULL, SECOND, TOO_FAST, USED_UP, guest, host, machine, relayed};

#[test]
fn past_each_cap_there_is_a_refusal() {
    let mut bench = Bench::new();
    let first_refused =
        |replies: &mut dyn Iterator<Item = Vec<u8>>| replies.enumerate().find(|(_, reply)| reply != ACCEPTED);
    assert_eq!(
        first_refused(&mut (0..99).map(|n| bench.ask(machine(1), n, &host(1), false))),
        Some((64, FULL.to_vec()))
    );
    assert_eq!(
        first_refused(&mut (0..99).map(|n| bench.ask(machine(2), 0, &guest(n), false))),
        Some((64, FULL.to_vec()))
    );
    let mut others = (100..9_000).map(|n| bench.ask(machine(n), n, &host(n), false));
    assert_eq!(first_refused(&mut others), Some((4_096 - 64, FULL.to_vec())));
}

#[test]
fn one_address_gets_only_its_share_of_the_guests_places() {
    let mut bench = Bench::new();
    for room in 0..4 {
        assert_eq!(bench.ask(machine(1), room, &host(1), false), ACCEPTED);
    }
    let admitted = (0..140).filter(|&n| bench.ask(machine(2), n % 4, &guest(n), false) == ACCEPTED).count();
    assert_eq!(admitted, 128);
    assert_eq!(bench.ask(machine(3), 0, &guest(999), false), ACCEPTED);
}

/// Each of these machines has a room, and a guest in it from another port.
fn relaying_to_themselves(bench: &mut Bench, machines: u32) {
    for n in 0..machines {
        bench.ask(SocketAddr::new(machine(n).ip(), 1), n, &host(n), false);
        bench.ask(machine(n), n, &guest(n), false);
    }
}

#[test]
fn one_address_and_all_together_each_have_a_rate_and_are_told_so_once() {
    let mut bench = Bench::new();
    relaying_to_themselves(&mut bench, 12);
    let sent = Vec::from_iter((0..5_000).filter_map(|_| bench.send(machine(0), &relayed(0, 891))));
    assert_eq!((sent.len(), sent.last()), (2_001, Some(&(machine(0), TOO_FAST.to_vec()))));
    for n in 1..12 {
        for _ in 0..2_000 {
            bench.send(machine(n), &relayed(n, 891));
        }
    }
    assert_eq!(bench.rendezvous.load().relayed_bytes, 8_000 * 900);
}

#[test]
fn no_month_of_abuse_costs_more_than_the_total_and_introductions_outlast_the_relay() {
    const MONTH: u64 = 200_000_000;
    let mut bench = Bench::with(Limits { bytes_a_month: MONTH, ..Limits::default() });
    let mut sent = 0;
    let mut last_refusal = Vec::new();
    for _day in 0..31 {
        for _second in 0..2 {
            relaying_to_themselves(&mut bench, 8);
            for n in (0..8).cycle().take(8_000) {
                let answers = [relayed(n, 1_200), stun::request([0; 12])]
                    .map(|datagram| bench.send(machine(n + 50 * u32::from(datagram[0] == 0)), &datagram));
                for (_, answer) in answers.into_iter().flatten() {
                    sent += answer.len() as u64 + 48;
                    if answer[0] == 33 {
                        last_refusal = answer;
                    }
                }
            }
            bench.now += SECOND;
        }
        bench.now += SECOND * (24 * 3600 - 2);
    }
    assert!((MONTH / 2..MONTH).contains(&sent), "{sent}");
    assert_eq!(last_refusal, USED_UP);
    relaying_to_themselves(&mut bench, 1);
    while bench.goes_to(machine(0), 0).is_some_and(|to| to != machine(0)) {}
    let addresses = [&relayed(0, 0)[..], &[35; 80]].concat();
    assert_eq!(bench.send(machine(0), &addresses).unwrap().1, addresses);
}

#[test]
fn a_flood_of_stun_takes_nobodys_cookie_and_nothing_from_those_who_are_in() {
    let mut bench = Bench::new();
    bench.ask(machine(1), 1, &host(1), false);
    let question = stun::request([0; 12]);
    let answered = (0..5_000).filter(|_| bench.send(machine(2), &question).is_some()).count();
    assert!(answered < 400 && bench.send(machine(3), &question).is_some(), "{answered}");
    // The same with forged addresses.
    for n in 1_000..40_000 {
        bench.send(machine(n), &question);
    }
    assert!(bench.send(machine(4), &question).is_none() && bench.send(machine(1), &question).is_some());
    assert_eq!(bench.ask(machine(2), 1, &guest(2), false), ACCEPTED);
}

#[test]
fn a_class_of_30_behind_one_router_plays_through_the_relay_and_starts_again_often() {
    let mut bench = Bench::new();
    let seat = |port: u32| SocketAddr::new(machine(1).ip(), port as u16);
    for round in 0..5 {
        for student in 0..30 {
            assert_eq!(bench.ask(seat(student), 100 * round + student, &host(student), false), ACCEPTED);
        }
        for student in 0..30 {
            bench.ask(seat(student), 100 * round + student, &host(student), true);
        }
        bench.now += 2 * SECOND;
    }
    for tick in 0..300 {
        if tick % 60 == 0 {
            assert_eq!(bench.ask(seat(99), 999, &host(99), false), ACCEPTED);
            for student in 0..30 {
                assert_eq!(bench.ask(seat(student), 999, &guest(student), false), ACCEPTED);
            }
        }
        for student in 0..30 {
            assert_eq!(bench.send(seat(99), &relayed(student, 1_200)).unwrap().0, seat(student));
            assert_eq!(bench.send(seat(student), &relayed(student, 100)).unwrap().0, seat(99));
        }
        bench.now += SECOND / 30;
    }
}
