//! The client as the shell drives it, with the lines of plain mode.

use std::time::Instant;

use super::client::DuelClient;
use super::fighter::Input;
use super::protocol::Duelling;
use crate::app::GameClient;
use crate::app::logging::followed;
use crate::multiplayer::Client;
use crate::netcode::{Advance, Frame};

const LINES: &str = "the actions are: left, right, idle, jump, block, jab, kick; mode and its name; bug; where";

impl GameClient for DuelClient {
    type Protocol = Duelling;

    fn turn(&mut self, net: &mut Client<Duelling>, now: Instant) -> Option<Instant> {
        let due = self.turn(net, now);
        if let Some((advance, next)) = self.last_rollback.take() {
            log_rollback(net, advance, next);
        }
        due
    }

    fn reports(&mut self) -> &mut Vec<String> {
        &mut self.reports
    }

    fn line(&mut self, line: &str, net: &mut Client<Duelling>) -> Result<(), String> {
        match line.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["mode", word] => self.choose_mode(word.parse()?, net),
            ["bug"] => self.plant_bug(),
            ["where"] => {
                let bout = self.bout.as_ref().ok_or("you have no opponent yet")?;
                let [you, them] =
                    [bout.side, bout.side.other()].map(|side| bout.rollback.state().fighters[side as usize]);
                let frame = bout.rollback.next_frame().0;
                let place = format!("frame={frame} x={} health={}", you.x, you.health);
                self.reports.push(format!("{place} opponent_x={} opponent_health={}", them.x, them.health));
            }
            [word] => self.controls.press(Input::named(word).ok_or(LINES)?, false),
            _ => return Err(LINES.to_owned()),
        }
        Ok(())
    }

    fn log_summary(&self) {
        if let Some(bout) = &self.bout {
            let frame = bout.rollback.next_frame().0;
            let costs = self.meter.total;
            let ahead = format!("{:.2}", bout.time_sync.frames_ahead());
            log::info!(target: "client", frame, frozen = costs.frozen, rollbacks = costs.rollbacks, ahead; "duel");
        }
    }
}

/// Only a followed player's are logged. `next` is the frame that comes after this `advance`.
fn log_rollback(net: &Client<Duelling>, advance: Advance, next: Frame) {
    let Some(conn) = followed::conn_of(net) else { return };
    let before_advance = if advance.is_frozen { next.0 } else { next.0 - 1 };
    let frames = advance.rolled_back;
    log::info!(target: "client", conn, to_frame = before_advance - frames, frames; "rollback");
}
