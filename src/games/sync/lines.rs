//! The client as the shell drives it, with the lines of plain mode.

use std::time::Instant;

use super::accounts::Login;
use super::age::AgeMeter;
use super::client::SyncClient;
use super::protocol::{Ask, PositionSync};
use super::walker::{Point, Walker};
use crate::app::GameClient;
use crate::multiplayer::Client;

/// The lesson's client, with the appendix's login and the screen's stopwatch around it.
#[derive(Default)]
pub struct Visitor {
    pub sync: SyncClient,
    pub login: Login,
    pub age: Option<AgeMeter>,
}

impl GameClient for Visitor {
    type Protocol = PositionSync;

    fn turn(&mut self, net: &mut Client<PositionSync>, now: Instant) -> Option<Instant> {
        let due = self.sync.turn(net, now);
        self.login.turn(&mut self.sync, net);
        if let Some(meter) = &mut self.age
            && let Some(snapshots) = &self.sync.snapshots
            && let Some((sent, _)) = snapshots.newest()
        {
            meter.hold(sent, now);
        }
        due
    }

    fn reports(&mut self) -> &mut Vec<String> {
        &mut self.sync.reports
    }

    fn line(&mut self, line: &str, net: &mut Client<PositionSync>) -> Result<(), String> {
        let client = &mut self.sync;
        let number = |word: &str| word.parse().ok().filter(|n: &f32| n.is_finite()).ok_or("`go` takes two numbers");
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["go", x, y] => steer(client, net.now())?.destination = Point::on_ground(number(x)?, number(y)?),
            ["jump"] => steer(client, net.now())?.jump(),
            ["who"] => client.request(Ask::ListOnline, net),
            ["where"] => {
                for (player, Point { x, y, z }) in client.view(net.now(), false) {
                    client.reports.push(format!("{} is at {x:.2} {y:.2} {z:.2}", client.online[&player]));
                }
            }
            _ => return Err("the actions are `go X Y`, `jump`, `who` and `where`".to_owned()),
        }
        Ok(())
    }

    fn is_admitted(&self) -> bool {
        self.sync.snapshots.is_some()
    }

    fn is_busy(&self) -> bool {
        self.sync.is_busy()
    }
}

fn steer(client: &mut SyncClient, now: Instant) -> Result<&mut Walker, String> {
    Ok(client.avatar.as_mut().ok_or("a watcher cannot move")?.walker_at(now))
}
