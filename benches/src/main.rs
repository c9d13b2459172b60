//! socketlab beside its peers, in one run, as Markdown for docs/performance.md. Linux only.
//!
//! ```sh
//! cargo run --release --manifest-path benches/Cargo.toml -- [SECTION…]
//! ```
//!
//! Everything goes through socketlab's public API, and all traffic stays on loopback or in a private network.

mod fairness;
mod loss;
mod measure;
mod memory;
mod reliable;
mod rollback;
mod snapshots;
mod tcp;
mod typed;
mod udp_throughput;

/// Chapter 11's own files, taken into this crate as a learner would take them.
#[path = "../../src/games/duel"]
#[allow(dead_code, reason = "there is no screen here")]
mod duel {
    pub mod bout;
    pub mod client;
    pub mod controls;
    pub mod desync;
    pub mod fighter;
    pub mod meter;
    pub mod protocol;
    pub mod recording;
    pub mod rules;
    pub mod server;
    mod words;
}

use anyhow::{Result, bail};
use socketlab::link::kernel;
use socketlab::{multiplayer, netcode};

type Section = (&'static str, fn() -> Result<()>);

const SECTIONS: &[Section] = &[
    ("tcp", tcp::throughput),
    ("round-trip", tcp::round_trip),
    ("memory", memory::section),
    ("udp", udp_throughput::section),
    ("typed", typed::section),
    ("loss", loss::section),
    ("fairness", fairness::section),
    ("snapshots", snapshots::section),
    ("rollback", rollback::section),
];

fn main() -> Result<()> {
    let in_private_network = kernel::start_up()?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    // Some sections run this program again, for a network or an address space of their own.
    match arguments[..] {
        ["--loss-child", row] if in_private_network => return loss::child(row.parse()?),
        ["--fairness-child", link, flows] if in_private_network => return fairness::child(link, flows),
        ["--memory-child", name] => return memory::child(name),
        ["--renet-server", players] => return snapshots::renet_server(players.parse()?),
        ["--renet-clients", players, server] => return snapshots::renet_clients(players.parse()?, server),
        _ => {}
    }

    let names: Vec<&str> = SECTIONS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = arguments.iter().find(|argument| !names.contains(argument)) {
        bail!("there is no section {unknown:?}; the sections are {}", names.join(", "));
    }
    if cfg!(debug_assertions) {
        bail!("a debug build measures nothing of use: add --release");
    }
    println!("{}", measure::machine()?);
    for (_, run) in SECTIONS.iter().filter(|(name, _)| arguments.is_empty() || arguments.contains(name)) {
        run()?;
    }
    Ok(())
}
