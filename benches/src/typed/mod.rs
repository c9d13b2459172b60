//! Typed messages through `Server` and `Client`, which is what a game calls. One thread takes turns as every end.
//!
//! They go from the server to its players, reliably. The other way, a server allows each player 1,000 a second.

mod messages;
mod ours;
mod renet;
mod serde_alone;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;

use crate::measure::{interleaved, on_one_core, row_of_ratios, table};
use crate::multiplayer::Message;
use messages::{Json, Postcard, Update};

const RUN: Duration = Duration::from_millis(100);
const ROUNDS: usize = 5;
const CONTESTANTS: [&str; 3] = ["Server and Client", "renet", "serde alone"];

/// A server and its players, all connected. No call blocks.
trait Room<M> {
    /// Queues a message for every player.
    fn send(&mut self, message: &M);
    /// The server reads what has arrived, and sends what is due.
    fn serve(&mut self) -> Result<()>;
    /// Each player does the same, and hands on each message with its own index.
    fn play(&mut self, on_message: &mut dyn FnMut(usize, M)) -> Result<()>;
}

/// Whose CPU time counts.
#[derive(Clone, Copy, PartialEq)]
enum Timed {
    AllEnds,
    ServerOnly,
}

#[derive(Clone, Copy)]
struct Load {
    name: &'static str,
    things: usize,
    /// How many messages may be on their way. Each contestant is credited with whichever suits it best.
    depths: &'static [u64],
}

const SMALL: Load = Load { name: "1 thing", things: 1, depths: &[32, 128, 512] };
const SMALL_SINGLY: Load = Load { name: "1 thing, 1 to a flush", things: 1, depths: &[1] };
const LARGE: Load = Load { name: "200 things", things: 200, depths: &[1, 4, 16] };

pub fn section() -> Result<()> {
    compare("to one player, both ends", 1, Timed::AllEnds)?;
    compare("broadcast to 100, the server alone", 100, Timed::ServerOnly)?;
    compare("broadcast to 100, all 101 ends", 100, Timed::AllEnds)
}

fn compare(title: &str, players: usize, timed: Timed) -> Result<()> {
    let mut columns = vec!["Message"];
    columns.extend(CONTESTANTS);
    table(&format!("Typed messages {title}: thousands delivered a second (higher is better)"), &columns);
    for load in [SMALL, LARGE] {
        row::<Postcard>("postcard", load, players, timed)?;
        row::<Json>("JSON", load, players, timed)?;
    }
    row::<Postcard>("postcard", SMALL_SINGLY, players, timed)
}

fn row<M: Typed>(format: &str, load: Load, players: usize, timed: Timed) -> Result<()> {
    let mut encoded = Vec::new();
    M::from(Update::of(load.things)).encode(&mut encoded);
    let best_rate = |contestant: usize| {
        let mut best: f64 = 0.0;
        for &depth in load.depths {
            let mut room: Box<dyn Room<M>> = match contestant {
                0 => Box::new(ours::Ours::open(players)?),
                1 => Box::new(renet::Renet::open(players)?),
                _ => Box::new(serde_alone::SerdeAlone::new(players)),
            };
            best = best.max(rate(&mut *room, load.things, depth, players, timed)?);
        }
        Ok(best / 1e3)
    };
    let results = on_one_core(|| interleaved(ROUNDS, CONTESTANTS.len(), best_rate))?;
    row_of_ratios(&format!("{}, {format}, {} B", load.name, encoded.len()), &results, 0);
    Ok(())
}

/// An [`Update`] in one format or the other.
trait Typed: Message + From<Update> + AsMut<Update> + 'static {}

impl Typed for Postcard {}
impl Typed for Json {}

/// Messages delivered for each second of CPU time.
fn rate<M: Typed>(room: &mut dyn Room<M>, things: usize, depth: u64, players: usize, timed: Timed) -> Result<f64> {
    let mut message = M::from(Update::of(things));
    let mut sent = 0;
    let mut received = vec![0; players];
    let mut is_right = true;
    let mut server_time = Duration::ZERO;
    let start = Instant::now();
    let all_time = ThreadTime::now();
    while start.elapsed() < RUN {
        let slowest = received.iter().copied().min().unwrap_or(0);
        // Reading this clock is a system call, so it is done only where it is needed.
        let turn = (timed == Timed::ServerOnly).then(ThreadTime::now);
        while sent < slowest + depth {
            message.as_mut().number = sent;
            room.send(&message);
            sent += 1;
        }
        room.serve()?;
        server_time += turn.map_or(Duration::ZERO, |turn| turn.elapsed());

        room.play(&mut |player, mut message| {
            let update = message.as_mut();
            is_right &= update.number == received[player] && update.things.len() == things;
            received[player] += 1;
        })?;
    }
    ensure!(is_right, "a wrong message was delivered");
    let time = match timed {
        Timed::AllEnds => all_time.elapsed(),
        Timed::ServerOnly => server_time,
    };
    let delivered: u64 = received.iter().sum();
    Ok(delivered as f64 / time.as_secs_f64())
}
