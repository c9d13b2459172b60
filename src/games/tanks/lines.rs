//! The client as the shell drives it, with the lines of plain mode.

use std::time::Instant;

use super::client::TankClient;
use super::controls::Technique;
use super::protocol::Tanks;
use super::rules::{Lever, Point, Tank};
use crate::app::GameClient;
use crate::app::logging::followed;
use crate::multiplayer::Client;

const KNOWN: &str = "the lines are forward, back, stop, left, right, straight, fire, where, scores, and one of \
    prediction, reconciliation, interpolation and lag-compensation followed by on or off";

impl GameClient for TankClient {
    type Protocol = Tanks;

    fn turn(&mut self, net: &mut Client<Tanks>, now: Instant) -> Option<Instant> {
        let corrections = self.corrections;
        let due = self.turn(net, now);
        self.log_correction(corrections, followed::conn_of(net));
        due
    }

    fn reports(&mut self) -> &mut Vec<String> {
        &mut self.reports
    }

    fn line(&mut self, line: &str, _: &mut Client<Tanks>) -> Result<(), String> {
        self.obey(line)
    }

    fn is_admitted(&self) -> bool {
        self.step.is_some()
    }

    fn is_busy(&self) -> bool {
        let (first_unapplied, _) = self.predictor.unacknowledged();
        self.controls.has_taps_left() || self.shots.are_undecided(first_unapplied)
    }

    fn log_summary(&self) {
        let unacked = self.inputs_on_their_way();
        let corrections = self.corrections;
        let hits_seen = self.shots.seen;
        let counted = self.shots.counted;
        log::info!(target: "client", unacked, corrections, hits_seen, counted; "prediction");
    }
}

impl TankClient {
    /// If there have been more than `before`, and this player is followed.
    pub fn log_correction(&self, before: u64, conn: Option<u16>) {
        if let Some(conn) = conn
            && self.corrections > before
        {
            let tick = self.tick.0;
            let replayed = self.inputs_on_their_way();
            log::info!(target: "client", conn, tick, off_by = format!("{:.1}", self.error), replayed; "correction");
        }
    }

    pub fn obey(&mut self, line: &str) -> Result<(), String> {
        let controls = &mut self.controls;
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["forward"] => controls.levers.throttle = Lever::Plus,
            ["back"] => controls.levers.throttle = Lever::Minus,
            ["stop"] => controls.levers.throttle = Lever::Off,
            ["left"] => controls.turn(Lever::Minus, None),
            ["right"] => controls.turn(Lever::Plus, None),
            ["straight"] => controls.turn(Lever::Off, None),
            ["fire"] => controls.fire_once(),
            ["where"] => {
                let Tank { pose, lives } = self.predictor.state;
                let Point { x, y } = pose.at;
                let degrees = pose.angle.to_degrees();
                self.reports.push(format!("you are at {x:.0},{y:.0} facing {degrees:.0} with {lives} lives"));
            }
            ["scores"] => {
                let scores =
                    self.scoreboard().into_iter().map(|state| format!("{} {}", self.name(state.id), state.score));
                self.reports.push(format!("scores: {}", scores.collect::<Vec<_>>().join(", ")));
            }
            [word, setting @ ("on" | "off")] => {
                let technique = Technique::named(word).map_err(|_| KNOWN)?;
                *self.techniques.switch(technique) = setting == "on";
                self.reports.push(format!("{word} is {setting}"));
            }
            _ => return Err(KNOWN.to_owned()),
        }
        Ok(())
    }
}
