//! Punches and arrows. A client says only "I attack": where from, which way, when and whom it hits are the server's.

use super::map::{Cell, Ground};
use super::protocol::{Actor, Dungeon, Refusal, State, ToClient, Weapon};
use super::room::{Arrow, Room};
use super::rules::*;
use crate::multiplayer::{PlayerId, Server};

impl Room {
    pub(super) fn attack(&mut self, id: PlayerId, weapon: Weapon, server: &mut Server<Dungeon>) -> Result<(), Refusal> {
        let fighter = self.fighter(id);
        let Actor { cell, facing, state, .. } = fighter.actor;
        if state == State::Dead {
            return Err(Refusal::Dead);
        }
        if server.now() < fighter.may_attack_at {
            return Err(Refusal::Cooldown);
        }
        fighter.may_attack_at = server.now() + COOLDOWN;
        self.set_state(id, State::Attacking, Some(POSE_TIME), server);
        match weapon {
            Weapon::Punch => {
                self.strike(id, cell.next(facing), PUNCH_DAMAGE, server);
            }
            Weapon::Arrow => {
                self.last_arrow.0 = self.last_arrow.0.wrapping_add(1);
                let moves_at = server.now() + ARROW_STEP;
                self.arrows.push(Arrow {
                    id: self.last_arrow,
                    archer: id,
                    cell,
                    facing,
                    cells_left: ARROW_RANGE,
                    moves_at,
                });
            }
        }
        Ok(())
    }

    pub(super) fn fly_arrows(&mut self, server: &mut Server<Dungeon>) {
        for mut arrow in std::mem::take(&mut self.arrows) {
            let flies_on = self.fly(&mut arrow, server);
            if flies_on {
                self.arrows.push(arrow);
            } else {
                self.tell_everyone(&ToClient::ArrowGone(arrow.id), server);
            }
        }
    }

    /// Brings an arrow up to date, and returns whether it flies on.
    fn fly(&mut self, arrow: &mut Arrow, server: &mut Server<Dungeon>) -> bool {
        // A server that woke late still visits each cell in turn. One long jump would pass through a wall.
        while arrow.moves_at <= server.now() {
            if !self.advance(arrow, server) {
                return false;
            }
            self.tell_everyone(&ToClient::Arrow { id: arrow.id, cell: arrow.cell, facing: arrow.facing }, server);
        }
        true
    }

    /// Moves an arrow by one cell, and returns whether it flies on.
    fn advance(&mut self, arrow: &mut Arrow, server: &mut Server<Dungeon>) -> bool {
        // Its own cell comes first, or a player who runs at an arrow could swap places with it.
        let has_hit = self.strike(arrow.archer, arrow.cell, ARROW_DAMAGE, server);
        if has_hit || arrow.cells_left == 0 {
            return false;
        }
        arrow.cell = arrow.cell.next(arrow.facing);
        arrow.cells_left -= 1;
        arrow.moves_at += ARROW_STEP;
        if self.map.ground(arrow.cell) != Ground::Floor {
            return false;
        }
        let has_hit = self.strike(arrow.archer, arrow.cell, ARROW_DAMAGE, server);
        !has_hit
    }

    /// Hurts whoever else stands on `cell`, and returns whether anyone does.
    fn strike(&mut self, by: PlayerId, cell: Cell, damage: u8, server: &mut Server<Dungeon>) -> bool {
        let Some(&victim) = self.standing.get(&cell) else { return false };
        if victim == by {
            return false;
        }
        let health = self.fighters[&victim].actor.health.saturating_sub(damage);
        self.fighter(victim).actor.health = health;
        log::info!(target: "server", by = by.0, victim = victim.0, health, cell:%; "hit");
        self.tell_everyone(&ToClient::Hit { by, victim, health }, server);
        if health == 0 {
            self.standing.remove(&cell);
            self.set_state(victim, State::Dead, Some(RESPAWN_TIME), server);
            self.reward(by, server);
        }
        true
    }

    fn reward(&mut self, id: PlayerId, server: &mut Server<Dungeon>) {
        // An arrow can outlive its archer, or land after they have left.
        let Some(actor) = self.fighters.get_mut(&id).map(|fighter| &mut fighter.actor) else { return };
        actor.knockouts += 1;
        if actor.state != State::Dead {
            actor.health = FULL_HEALTH.min(actor.health + KNOCKOUT_HEALING);
        }
        if actor.knockouts == KNOCKOUTS_TO_WIN {
            log::info!(target: "server", player = id.0; "won");
            for fighter in self.fighters.values_mut() {
                fighter.actor.knockouts = 0;
            }
            self.tell_everyone(&ToClient::Won(id), server);
        }
        self.show(id, server);
    }
}
