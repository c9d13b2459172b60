//! Chapter 8: the frisbee. The helpers here set up a trial in simulation.

mod flight;
mod nonsense;
mod program;
mod ranking;
mod scores;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::tz::TimeZone;
use socketlab::app::Bot;
use socketlab::games::frisbee::bot::FrisbeeBot;
use socketlab::games::frisbee::client::FrisbeeClient;
use socketlab::games::frisbee::protocol::*;
use socketlab::games::frisbee::score_file::{Score, best};
use socketlab::games::frisbee::server::FrisbeeServer;
use socketlab::transport::TransportKind::{self};

use crate::common::Playtest;

type Trial = Playtest<FrisbeeTrial>;

/// A disk in memory, which can be made to fail.
#[derive(Default)]
struct Disk {
    scores: Mutex<Vec<Score>>,
    is_full: AtomicBool,
}

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn trial(link: &str) -> (Trial, Arc<Disk>) {
    let disk = Arc::new(Disk::default());
    let shared = disk.clone();
    let store = move |new: &[Score]| {
        if shared.is_full.load(Ordering::Relaxed) && !new.is_empty() {
            return Err("no space left".to_owned());
        }
        let mut scores = shared.scores.lock().unwrap();
        *scores = best(scores.iter().chain(new));
        Ok(scores.clone())
    };
    (Playtest::new(FrisbeeServer::new(Arc::new(store), TimeZone::UTC, 1), link.parse().unwrap(), 1), disk)
}

fn sit(sim: &mut Trial, transport: TransportKind, bot: Option<u64>) -> usize {
    let bot = bot.map(|seed| Box::new(FrisbeeBot::new(seed)) as _);
    let seat = sim.join("Ann", transport, FrisbeeClient::default(), bot);
    assert!(sim.run_until(ms(9000), |sim| sim.seats()[seat].is_playing()));
    seat
}
