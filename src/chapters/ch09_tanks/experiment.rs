//! `ch09-tanks experiment`: the real server and clients in the simulator, with one technique off at a time.

use std::time::Duration;

use anyhow::ensure;
use serde::Serialize;

use crate::app::{Bot, Options, plain};
use crate::games::playtest::Playtest;
use crate::games::tanks::battle::Battle;
use crate::games::tanks::bot::Hunter;
use crate::games::tanks::clays::Clays;
use crate::games::tanks::client::TankClient;
use crate::games::tanks::controls::{Controls, Technique, Techniques};
use crate::games::tanks::field::{SIDES, USUAL_SIDE, USUAL_WALLS};
use crate::games::tanks::protocol::Tanks;
use crate::games::tanks::rules::{Lever, TICK, Tank};
use crate::games::tanks::server::TankServer;
use crate::link::Link;
use crate::multiplayer::TransportKind;

const FRAME: Duration = Duration::from_millis(16);
const SECOND: Duration = Duration::from_secs(1);
const USUAL_LINK: &str = "delay=75ms,loss=5%";
const USUAL_SEED: u64 = 3;
const OPEN_FIELD: (u16, u16) = (*SIDES.end(), 0);
const USUAL_FIELD: (u16, u16) = (USUAL_SIDE, USUAL_WALLS);

#[derive(Serialize)]
struct Row {
    without: Option<&'static str>,
    frames_to_move: u32,
    corrections: u64,
    hits_seen: u64,
    hits_counted: u64,
    clays_seen: u64,
    clays_counted: u64,
    longest_jump: f32,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let link = options.link.load_or(USUAL_LINK)?;
    let seed = options.seed.unwrap_or(USUAL_SEED);
    let transport = options.transport.unwrap_or(TransportKind::Udp);
    plain::say(format_args!("Simulated, over {transport} on {link}\n"));
    let line = |cells: [&str; 6]| {
        let [name, frames, corrections, hits, clays, jump] = cells;
        plain::say(format_args!("{name:<20}{frames:>11}{corrections:>13}{hits:>13}{clays:>13}{jump:>9}"));
    };
    line(["", "frames from", "", "hits that", "clays that", "longest"]);
    line(["", "key to move", "corrections", "count", "count", "jump"]);
    let mut rows = Vec::new();
    for off in [None].into_iter().chain(Technique::ALL.map(Some)) {
        let row = Trial { link: link.clone(), seed, transport, off }.measure()?;
        line([
            &row.without.map_or("all four on".to_owned(), |word| format!("no {word}")),
            &row.frames_to_move.to_string(),
            &row.corrections.to_string(),
            &format!("{} of {}", row.hits_counted, row.hits_seen),
            &format!("{} of {}", row.clays_counted, row.clays_seen),
            &format!("{:.0}", row.longest_jump),
        ]);
        rows.push(row);
    }
    if options.json {
        plain::say(serde_json::json!({"link": link.to_string(), "rows": rows}));
    }
    Ok(())
}

struct Trial {
    link: Link,
    seed: u64,
    transport: TransportKind,
    off: Option<Technique>,
}

impl Trial {
    fn measure(&self) -> anyhow::Result<Row> {
        let frames_to_move = frames_to_move(self.battle(OPEN_FIELD, 0)?);
        let corrections = corrections_alone(self.battle(USUAL_FIELD, 0)?);
        let Fight { hits_seen, hits_counted, longest_jump } = fight(self.battle(USUAL_FIELD, 3)?);
        let Clays { seen: clays_seen, counted: clays_counted, .. } = shoot_clays(self.battle(OPEN_FIELD, 0)?);
        let without = self.off.map(Technique::word);
        Ok(Row {
            without,
            frames_to_move,
            corrections,
            hits_seen,
            hits_counted,
            clays_seen,
            clays_counted,
            longest_jump,
        })
    }

    /// Seat 0 is yours. If it has rivals, a bot takes it too. Everyone is in when this returns.
    fn battle(&self, (side, walls): (u16, u16), rivals: u64) -> anyhow::Result<Playtest<Tanks>> {
        let battle = Battle::on_new_field(side, walls, self.seed).map_err(anyhow::Error::msg)?;
        let mut sim = Playtest::new(TankServer::new(battle), self.link.specs[0], self.seed);
        sim.follow(&self.link);
        let hunter = |seed| (rivals > 0).then(|| Box::new(Hunter::new(seed)) as Box<dyn Bot<TankClient>>);
        sim.join("you", self.transport, TankClient::new(Techniques::without(self.off.as_slice())), hunter(0));
        for seed in 1..=rivals {
            sim.join(&format!("bot {seed}"), self.transport, TankClient::new(Techniques::ALL), hunter(seed));
        }
        let are_in = sim.run_until(10 * SECOND, |sim| sim.seats().iter().all(|seat| seat.is_playing()));
        ensure!(are_in, "the players could not all join over {} in 10 s; try a better --link", self.link);
        Ok(sim)
    }
}

fn controls(sim: &mut Playtest<Tanks>) -> &mut Controls {
    &mut sim.seat_mut(0).client.controls
}

/// The most frames from a key to a visible move, over presses at several points of a tick. It gives up at 10 s.
fn frames_to_move(mut sim: Playtest<Tanks>) -> u32 {
    const GIVE_UP: u32 = 625;
    const PRESSES: u32 = 7;
    let mut most = 0;
    for _ in 0..PRESSES {
        controls(&mut sim).levers.throttle = Lever::Off;
        sim.run_for(3 * SECOND + TICK / PRESSES);
        let before = sim.client(0).your_tank(sim.now()).pose.at;
        controls(&mut sim).levers.throttle = Lever::Plus;
        let mut frames = 1;
        while frames < GIVE_UP {
            sim.run_for(FRAME);
            let has_moved = sim.client(0).your_tank(sim.now()).pose.at.distance(before) > 1.0;
            if has_moved {
                break;
            }
            frames += 1;
        }
        most = most.max(frames);
    }
    most
}

/// Half a minute of driving alone, into walls and along them.
fn corrections_alone(mut sim: Playtest<Tanks>) -> u64 {
    for step in 0..30 {
        controls(&mut sim).levers.throttle = if step % 7 == 6 { Lever::Minus } else { Lever::Plus };
        controls(&mut sim).turn([Lever::Plus, Lever::Off, Lever::Minus][step % 3], Some(step as u32));
        sim.run_for(SECOND);
    }
    sim.client(0).corrections
}

struct Fight {
    hits_seen: u64,
    hits_counted: u64,
    /// Of another tank, in one frame.
    longest_jump: f32,
}

/// A minute of firing at three bots.
fn fight(mut sim: Playtest<Tanks>) -> Fight {
    controls(&mut sim).keeps_firing = true;
    let mut longest_jump: f32 = 0.0;
    let mut last: Option<Tank> = None;
    for _ in 0..(60 * SECOND).div_duration_f32(FRAME) as u32 {
        sim.run_for(FRAME);
        let rival = sim.client(0).scene(sim.now()).tank(sim.client(1).you).filter(|tank| tank.lives > 0);
        if let (Some(before), Some(now)) = (last, rival) {
            longest_jump = longest_jump.max(before.pose.at.distance(now.pose.at));
        }
        last = rival;
    }
    // The last verdicts are still on their way.
    let seen = sim.client(0).shots.seen;
    sim.run_until(SECOND, |sim| sim.client(0).shots.seen > seen);
    Fight { hits_seen: seen, hits_counted: sim.client(0).shots.counted, longest_jump }
}

/// Half a minute of standing still and firing, and two seconds for the last verdicts.
fn shoot_clays(mut sim: Playtest<Tanks>) -> Clays {
    let mut clays = Clays::around(sim.client(0));
    let start = sim.now();
    while sim.now() < start + 32 * SECOND {
        controls(&mut sim).keeps_firing = sim.now() < start + 30 * SECOND;
        let next_tick = sim.client(0).step.map_or(sim.now(), |step| step.next_deadline());
        clays.judge_on_screen(&mut sim.seat_mut(0).client, next_tick);
        sim.run_until(TICK, |sim| {
            clays.judge_on_server(&sim.server().battle, sim.server().tick);
            sim.client(0).step.is_some_and(|step| step.next_deadline() > next_tick)
        });
    }
    clays
}
