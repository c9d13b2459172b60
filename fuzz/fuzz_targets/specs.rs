//! What people type: whatever parses must print as something that parses too. A link must also be usable.

#![no_main]

use std::fmt::Display;
use std::str::FromStr;
use std::time::{Duration, Instant};

use socketlab::app::address::ServerAddress;
use socketlab::lab::Traffic;
use socketlab::link::{Link, LinkQueue, LinkSpec, Script, StreamModel, Trace};
use socketlab::multiplayer::Name;
use socketlab::sim::Sim;
use socketlab::transport::{Config, Transport};

fn round_trip<T: FromStr + Display>(text: &str) -> Option<T> {
    let value: T = text.parse().ok()?;
    assert!(value.to_string().parse::<T>().is_ok(), "{text:?} prints as {value}");
    Some(value)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    round_trip::<Traffic>(text);
    round_trip::<ServerAddress>(text);
    round_trip::<Name>(text);
    let (script, trace) = (text.parse::<Script>().unwrap_or_default(), text.parse::<Trace>().ok());
    if trace.is_some() || !script.is_empty() {
        let sim = Sim::new(LinkSpec::default(), 1);
        sim.follow(&Link { script, traces: [trace, None], ..Link::default() });
        let mut client = sim.udp(Config::with_timeout(Duration::ZERO));
        client.connect("127.0.0.1:9".parse().unwrap(), sim.now()).unwrap();
        for seconds in [0, 1, 100, 100_000] {
            sim.advance(Duration::from_secs(seconds));
            client.receive(&mio::Events::with_capacity(0), sim.now(), &mut |_| {});
            client.flush(sim.now());
        }
    }
    if let Some(link) = round_trip::<LinkSpec>(text) {
        let (now, mut queue, mut stream) = (Instant::now(), LinkQueue::new(link, 1), StreamModel::new(link, 1));
        for _ in 0..4 {
            queue.push(now, 1500, ());
            stream.write(now, b"bytes");
            stream.read(stream.next_deadline().unwrap_or(now), &mut Vec::new());
        }
    }
});
