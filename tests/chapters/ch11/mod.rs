//! Chapter 11: the duel. The helpers here set one up in simulation, and replay a recording.

mod faults;
mod modes;
mod program;
mod recordings;
mod rules;
mod screen;

use std::fs;
use std::time::Duration;

use socketlab::app::Bot;
use socketlab::games::duel::bot::Sparrer;
use socketlab::games::duel::client::DuelClient;
use socketlab::games::duel::protocol::{Duelling, Mode};
use socketlab::transport::TransportKind::{self};

use crate::common::{self, Playtest, Program};

type Sim = Playtest<Duelling>;

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Each player has `link` to the server, so it lies between them twice.
fn duel(link: &str, transport: TransportKind, mode: Mode, bots: [bool; 2], seed: u64) -> Sim {
    let mut sim = Sim::new(Default::default(), link.parse().unwrap(), seed);
    for (index, name) in ["Ann", "Bo"].into_iter().enumerate() {
        let bot = bots[index].then(|| Box::new(Sparrer::new(seed + index as u64)) as _);
        sim.join(name, transport, DuelClient { mode, ..Default::default() }, bot);
    }
    assert!(sim.run_until(seconds(30), |sim| sim.seats().iter().all(|seat| seat.client.bout.is_some())));
    sim
}

fn replay(bytes: &[u8], options: &str) -> common::Finished {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("match"), bytes).unwrap();
    Program::start(&format!("ch11 replay \"{}\" {options}", folder.path().join("match").display())).finish()
}
