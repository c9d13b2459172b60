//! Each message in a few words, for the log, and what the server logs of a shot.

use std::fmt;
use std::time::Duration;

use super::battle::Battle;
use super::protocol::{Header, Hit, Input, ToClient, ToServer, Trigger};
use super::rules::TankId;
use crate::app::logging::followed;
use crate::multiplayer::{Name, PlayerId, Protocol, Server};
use crate::netcode::{InputNumber, Tick};

impl fmt::Display for ToServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Inputs { first, inputs } = self;
        write_inputs(f, *first, inputs)
    }
}

impl fmt::Display for ToClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Snapshot(header, _) => header.fmt(f),
            Self::Enter { you, names, .. } => write!(f, "enter tank={} tanks={}", you.0, names.len()),
            Self::Joined(tank, name) => write!(f, "joined {name} tank={}", tank.0),
            Self::Left(tank) => write!(f, "left tank={}", tank.0),
            Self::Hit(Hit { shooter, target, shot, lives }) => {
                write!(f, "hit tank={} by={} shot={} lives={lives}", target.0, shooter.0, shot.0)
            }
        }
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "snapshot tick={}", self.tick.0)?;
        if let Some(last_applied) = self.next_input.0.checked_sub(1) {
            write!(f, " acked={last_applied}")?;
        }
        Ok(())
    }
}

/// The range has both its ends. `fire` is said of the newest input alone, as the others have been sent before.
pub fn write_inputs(f: &mut fmt::Formatter<'_>, first: InputNumber, inputs: &[Input]) -> fmt::Result {
    let Some(newest) = inputs.last() else { return f.write_str("inputs none") };
    let last = u64::from(first.0) + inputs.len() as u64 - 1;
    write!(f, "inputs {}..{last}{}", first.0, if newest.trigger == Trigger::Idle { "" } else { " fire" })
}

/// Only a followed player's are logged.
pub fn log_shots(server: &Server<impl Protocol>, player: PlayerId, battle: &Battle, tank: TankId, now: Tick) {
    for (shot, rewind) in battle.fired_by(tank, now) {
        let Some(conn) = followed::conn_at(server, player) else { return };
        log::info!(target: "server", conn, shot = shot.0, tick = now.0, rewind_ms = rewind.as_millis(); "fire");
    }
}

/// A hit among players of whom neither is followed is logged at the level `debug`. The shooter comes first.
pub fn log_hit(server: &Server<impl Protocol>, hit: Hit, rewind: Duration, players: [(PlayerId, &Name); 2]) {
    let [(_, by), (_, on)] = players;
    let rewind_ms = rewind.as_millis();
    match players.iter().find_map(|&(player, _)| followed::conn_at(server, player)) {
        Some(conn) => {
            log::info!(target: "server", conn, by:%, on:%, shot = hit.shot.0, lives = hit.lives, rewind_ms; "hit")
        }
        None => log::debug!(target: "server", by:%, on:%, shot = hit.shot.0, lives = hit.lives, rewind_ms; "hit"),
    }
}
