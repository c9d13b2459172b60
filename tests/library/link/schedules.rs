//! A link that follows a script or a trace, on virtual time.

use std::time::Duration;

use proptest::prelude::*;
use socketlab::link::{Link, LinkSpec, Trace};
use socketlab::sim::Sim;
use socketlab::transport::{Config, Delivery, Event, Transport};

use super::MS;
use crate::common;

/// A client sends `bytes` every millisecond for as long as there is room. Returns when each message arrived.
fn arrivals(link: &Link, is_tcp: bool, bytes: usize, seconds: u32) -> Vec<Duration> {
    let sim = Sim::new(LinkSpec::default(), 1);
    sim.follow(link);
    let open = || -> Box<dyn Transport> {
        if is_tcp { Box::new(sim.tcp(Config::default())) } else { Box::new(sim.udp(Config::default())) }
    };
    let mut server = open();
    let mut client = open();
    let none = mio::Events::with_capacity(0);
    let peer = client.connect(server.listen("127.0.0.1:7000".parse().unwrap()).unwrap(), sim.now()).unwrap();
    let mut arrivals = Vec::new();
    for _ in 0..seconds * 1000 {
        if client.stats(peer).unwrap().queued_bytes < 100_000 {
            client.send(peer, Delivery::Unreliable, &vec![1; bytes]).unwrap();
        }
        client.receive(&none, sim.now(), &mut |_| {});
        client.flush(sim.now());
        server.receive(&none, sim.now(), &mut |event| {
            arrivals.extend(matches!(event, Event::Message { .. }).then(|| sim.elapsed()))
        });
        server.flush(sim.now());
        sim.advance(MS);
    }
    arrivals
}

#[test]
fn a_saturating_flow_gets_the_traces_own_rate_through_its_gaps_and_repeats() {
    // Bursts and gaps of every length up to half a second, with a mean of about 2 Mbit/s.
    let times = (0..3000u32)
        .map(|ms| (ms, ms * 7 % 5 / 4 + u32::from(ms % 97 == 0)))
        .filter(|(ms, _)| !(1000..1500).contains(ms));
    let trace: Trace =
        String::from_iter(times.map(|(ms, chances)| format!("{ms}\n").repeat(chances as usize))).parse().unwrap();
    let link = Link { traces: [Some(trace.clone()), None], ..Link::from("delay=20ms".parse::<LinkSpec>().unwrap()) };
    for (is_tcp, ip_bytes) in [(false, 1000.0 + 48.0), (true, 1004.0 * 1500.0 / 1448.0)] {
        let share =
            arrivals(&link, is_tcp, 1000, 30).len() as f64 * ip_bytes * 8.0 / 30.0 / trace.mean_bits_per_second();
        assert!((0.95..1.02).contains(&share), "{share} of the trace's rate; TCP: {is_tcp}");
    }
}

#[test]
fn a_traces_gap_makes_packets_late_and_loses_none() {
    let trace = String::from_iter((1..=1000).chain(3000..6000).map(|ms| format!("{ms}\n")));
    let arrivals = arrivals(&Link { traces: [trace.parse().ok(), None], ..Link::default() }, false, 100, 4);
    assert!(!arrivals.iter().any(|at| (1010 * MS..2990 * MS).contains(at)));
    assert!(arrivals.len() > 3990, "{}", arrivals.len());
}

#[test]
fn a_script_changes_one_direction_at_its_time() {
    let outage = |way| Link { script: format!("1s {way} loss=100%\n2s perfect").parse().unwrap(), ..Link::default() };
    let is_silent = |way| !arrivals(&outage(way), false, 10, 3).iter().any(|at| (1010 * MS..1990 * MS).contains(at));
    assert_eq!([is_silent("up"), is_silent("down")], [true, false]);
    assert!(arrivals(&outage("up"), true, 10, 6).len() > 5900, "TCP makes good all that the outage took");
}

proptest! {
    #![proptest_config(common::seeded(64))]

    #[test]
    fn no_trace_carries_more_than_it_says(mut times in prop::collection::vec(1..50u32, 1..8), bytes in 1..1100usize) {
        times.sort_unstable();
        let trace: Trace = String::from_iter(times.iter().map(|ms| format!("{ms}\n"))).parse().unwrap();
        let chances = times.len() * (1000 / *times.last().unwrap() as usize + 1);
        let carried = arrivals(&Link { traces: [Some(trace), None], ..Link::default() }, false, bytes, 1).len();
        prop_assert!(carried > 0 && carried * bytes <= chances * 1500);
    }
}
