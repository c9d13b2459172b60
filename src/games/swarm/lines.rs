//! The client as the shell drives it, with the lines of plain mode.

use std::time::Instant;

use super::client::SwarmClient;
use super::protocol::Swarm;
use crate::app::GameClient;
use crate::app::logging::followed;
use crate::multiplayer::Client;

impl GameClient for SwarmClient {
    type Protocol = Swarm;

    fn turn(&mut self, net: &mut Client<Swarm>, now: Instant) -> Option<Instant> {
        let corrections = self.tank.corrections;
        let due = self.turn(net, now);
        self.tank.log_correction(corrections, followed::conn_of(net));
        due
    }

    fn reports(&mut self) -> &mut Vec<String> {
        &mut self.tank.reports
    }

    fn line(&mut self, line: &str, _: &mut Client<Swarm>) -> Result<(), String> {
        self.tank.obey(line)
    }

    fn is_admitted(&self) -> bool {
        self.tank.is_admitted()
    }

    fn is_busy(&self) -> bool {
        self.tank.is_busy()
    }

    fn log_summary(&self) {
        self.tank.log_summary();
    }
}
