//! The tank server. A message only ever adds to a queue: the world moves on the server's own clock, and on no other.
//!
//! One tick is: apply each player's next input, judge the bullets, and send everyone a snapshot.

use std::collections::BTreeMap;
use std::time::Instant;

use super::battle::Battle;
use super::protocol::{Header, Input, Tanks, ToClient, ToServer};
use super::rules::{TICK, TankId};
use super::words::{log_hit, log_shots};
use crate::multiplayer::{Event, Guest, Name, PlayerId, Server};
use crate::netcode::{FixedStep, InputQueue, Tick};

const MAX_PLAYERS: usize = 64;

pub struct TankServer {
    pub battle: Battle,
    /// The latest that has run.
    pub tick: Tick,
    drivers: BTreeMap<PlayerId, Driver>,
    /// `None` while nobody plays.
    step: Option<FixedStep>,
}

struct Driver {
    name: Name,
    tank: TankId,
    inputs: InputQueue<Input>,
}

impl TankServer {
    pub fn new(battle: Battle) -> Self {
        Self { battle, tick: Tick(0), drivers: BTreeMap::new(), step: None }
    }

    pub fn turn(&mut self, server: &mut Server<Tanks>, now: Instant) -> Option<Instant> {
        while let Some(event) = server.next_event() {
            match event {
                Event::Hello(guest) => self.join(guest, server),
                Event::Message(from, ToServer::Inputs { first, inputs }) => {
                    if let Some(driver) = self.drivers.get_mut(&from) {
                        driver.inputs.receive(first, inputs);
                    }
                }
                Event::Left(player, _) => {
                    let driver = self.drivers.remove(&player).expect("every player drives");
                    self.battle.remove(driver.tank);
                    server.broadcast(&ToClient::Left(driver.tank));
                }
            }
        }
        if self.drivers.is_empty() {
            self.step = None;
        }
        while let Some(step) = &mut self.step
            && step.tick(now).is_some()
        {
            for driver in self.drivers.values_mut() {
                driver.inputs.make_up_for(step.skipped());
            }
            self.tick.0 += 1;
            self.apply_inputs(server);
            self.judge_bullets(server);
            self.send_snapshots(server);
        }
        self.step.map(|step| step.next_deadline())
    }

    fn apply_inputs(&mut self, server: &Server<Tanks>) {
        for (&player, driver) in &mut self.drivers {
            for (number, input) in driver.inputs.tick() {
                self.battle.apply(driver.tank, number, input, self.tick);
            }
            log_shots(server, player, &self.battle, driver.tank, self.tick);
        }
    }

    fn judge_bullets(&mut self, server: &mut Server<Tanks>) {
        for (hit, rewind) in self.battle.finish_tick(self.tick) {
            let driver_of = |tank| self.drivers.iter().find(|(_, it)| it.tank == tank).expect("every tank is driven");
            let (&shooter, by) = driver_of(hit.shooter);
            let (&victim, on) = driver_of(hit.target);
            log_hit(server, hit, rewind, [(shooter, &by.name), (victim, &on.name)]);
            server.send_all([shooter, victim], &ToClient::Hit(hit));
        }
    }

    fn send_snapshots(&self, server: &mut Server<Tanks>) {
        for (&player, Driver { tank, inputs, .. }) in &self.drivers {
            let you = self.battle.tank(*tank).expect("every driver has a tank");
            let header =
                Header { tick: self.tick, next_input: inputs.next_number(), slow_down: inputs.is_ahead(), you };
            server.send(player, &ToClient::Snapshot(header, self.battle.world()));
        }
    }

    fn join(&mut self, guest: Guest, server: &mut Server<Tanks>) {
        if self.drivers.len() == MAX_PLAYERS {
            return server.refuse(guest, format!("the battle is full, at {MAX_PLAYERS} tanks"));
        }
        let Some(tank) = self.battle.add() else {
            return server.refuse(guest, "there is no room on the field for another tank");
        };
        server.broadcast(&ToClient::Joined(tank, guest.name.clone()));
        let name = guest.name.clone();
        let player = server.admit(guest);
        self.drivers.insert(player, Driver { name, tank, inputs: InputQueue::default() });
        let names = self.drivers.values().map(|driver| (driver.tank, driver.name.clone())).collect();
        server.send(player, &ToClient::Enter { field: self.battle.field.clone(), you: tank, names });
        if self.step.is_none() {
            self.step = Some(FixedStep::new(TICK, server.now()));
        }
    }
}
