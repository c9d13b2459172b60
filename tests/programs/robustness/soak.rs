//! The servers do not grow, however long they run.

use std::net::SocketAddr;
use std::time::Instant;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::usage::{descriptors, kilobytes};
use super::{TRANSPORTS, games, pester_sockets};
use crate::common::{self, Program};

/// Players come and go, politely and not, at every game's server at once.
#[test]
#[ignore = "takes ten minutes: cargo test --release --test programs soak -- --ignored --nocapture"]
fn memory_and_descriptors_stay_flat_through_a_long_soak() {
    const MINUTES: u64 = 10;
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let servers: Vec<_> = games().map(|chapter| (chapter, Program::server(chapter))).collect();
    let start = Instant::now();
    let mut history = Vec::new();
    let mut visits = 0;
    for minute in 1..=MINUTES {
        while start.elapsed().as_secs() < 60 * minute {
            let transport = TRANSPORTS[visits % 2];
            let visit = |(chapter, (_, address)): &(&str, (Program, SocketAddr))| {
                Program::start(&format!("{chapter} join {address} --bot --bots 4 --seconds 2 --transport {transport}"))
            };
            let mut visitors: Vec<_> = servers.iter().map(visit).collect();
            for (chapter, (_, address)) in &servers {
                pester_sockets(chapter, *address, &mut random);
            }
            for visitor in &mut visitors {
                visitor.wait_for("connected");
            }
            visits += 1;
            // Every third lot is killed.
            for visitor in visitors.into_iter().filter(|_| visits % 3 != 0) {
                visitor.finish().assert_ok();
            }
        }
        let figures: Vec<_> =
            servers.iter().map(|(_, (server, _))| (kilobytes(server, "VmRSS"), descriptors(server))).collect();
        println!("minute {minute}, {visits} lots of players; kB and descriptors: {figures:?}");
        history.push(figures);
    }
    for ((early, late), (chapter, (server, _))) in history[1].iter().zip(&history[9]).zip(&servers) {
        assert!(late.0 < early.0 + 1_000, "{chapter} grew from {} to {} kB", early.0, late.0);
        common::eventually(|| descriptors(server) <= early.1);
    }
}
