//! A battle and the players in it. One tick of a room is: apply inputs, judge bullets, send snapshots.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::encoder::{Baselines, SnapshotEncoder};
use super::protocol::{Savings, Swarm, ToClient};
use super::snapshot::Snapshot;
use crate::games::tanks::battle::Battle;
use crate::games::tanks::protocol::{self as tanks, Header, Input};
use crate::games::tanks::rules::TankId;
use crate::games::tanks::words::{log_hit, log_shots};
use crate::multiplayer::{Guest, Name, PlayerId, Server};
use crate::netcode::{InputQueue, Tick};

pub struct Room {
    pub battle: Battle,
    pub(super) members: BTreeMap<TankId, Member>,
    /// All of the last tick, whoever was sent how much of it.
    pub world: Arc<Snapshot>,
}

pub(super) struct Member {
    player: PlayerId,
    name: Name,
    pub inputs: InputQueue<Input>,
    pub baselines: Baselines,
}

impl Room {
    pub fn new(battle: Battle) -> Self {
        Self { battle, members: BTreeMap::new(), world: Arc::default() }
    }

    pub fn headcount(&self) -> usize {
        self.members.len()
    }

    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.members.values().map(|member| member.player)
    }

    /// Refuses the guest if there is no place on the field for another tank.
    pub fn join(&mut self, guest: Guest, server: &mut Server<Swarm>) -> Option<(PlayerId, TankId)> {
        let Some(tank) = self.battle.add() else {
            server.refuse(guest, "there is no room on the field for another tank");
            return None;
        };
        let name = guest.name.clone();
        let player = server.admit(guest);
        server.send_all(self.players(), &ToClient::Tanks(tanks::ToClient::Joined(tank, name.clone())));
        let member = Member { player, name, inputs: InputQueue::default(), baselines: Baselines::default() };
        self.members.insert(tank, member);
        let names = self.members.iter().map(|(&tank, member)| (tank, member.name.clone())).collect();
        let enter = tanks::ToClient::Enter { field: self.battle.field.clone(), you: tank, names };
        server.send(player, &ToClient::Tanks(enter));
        Some((player, tank))
    }

    pub fn leave(&mut self, tank: TankId, server: &mut Server<Swarm>) {
        self.battle.remove(tank);
        self.members.remove(&tank);
        server.send_all(self.players(), &ToClient::Tanks(tanks::ToClient::Left(tank)));
    }

    pub fn tick(&mut self, now: Tick, savings: Savings, server: &mut Server<Swarm>) {
        self.apply_inputs(now, server);
        self.judge_bullets(now, server);
        self.send_snapshots(now, savings, server);
    }

    fn apply_inputs(&mut self, now: Tick, server: &Server<Swarm>) {
        for (&tank, member) in &mut self.members {
            for (number, input) in member.inputs.tick() {
                self.battle.apply(tank, number, input, now);
            }
            log_shots(server, member.player, &self.battle, tank, now);
        }
    }

    fn judge_bullets(&mut self, now: Tick, server: &mut Server<Swarm>) {
        for (hit, rewind) in self.battle.finish_tick(now) {
            let shooter = &self.members[&hit.shooter];
            let victim = &self.members[&hit.target];
            log_hit(server, hit, rewind, [(shooter.player, &shooter.name), (victim.player, &victim.name)]);
            server.send_all([shooter.player, victim.player], &ToClient::Tanks(tanks::ToClient::Hit(hit)));
        }
    }

    fn send_snapshots(&mut self, now: Tick, savings: Savings, server: &mut Server<Swarm>) {
        let mut encoder = SnapshotEncoder::new(&self.battle, now, savings);
        for (tank, Member { player, inputs, baselines, .. }) in &mut self.members {
            let you = self.battle.tank(*tank).expect("every member has a tank");
            let (form, body) = encoder.next_for(baselines, you.pose.at);
            let header = Header { tick: now, next_input: inputs.next_number(), slow_down: inputs.is_ahead(), you };
            server.send(*player, &ToClient::Snapshot(header, form, body));
        }
        self.world = encoder.world;
    }
}
