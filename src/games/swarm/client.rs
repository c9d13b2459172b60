//! Chapter 9's client behind a decoder. It keeps recent snapshots, since the server may name any as a baseline.

use std::sync::Arc;
use std::time::Instant;

use super::protocol::{Form, Gauges, Swarm, ToClient, ToServer};
use super::snapshot::{BASELINES, Snapshot};
use crate::games::tanks::client::TankClient;
use crate::games::tanks::controls::{Technique, Techniques};
use crate::games::tanks::protocol::{self as tanks, Header};
use crate::multiplayer::{Client, ClientEvent};
use crate::netcode::{History, Tick};

pub struct SwarmClient {
    pub tank: TankClient,
    pub snapshots: History<Arc<Snapshot>>,
    pub gauges: Gauges,
    /// One of thousands decodes every snapshot, and looks at none.
    is_watched: bool,
}

impl SwarmClient {
    /// One that is not watched asks for lag compensation all the same, so the server works as hard for it as for you.
    pub fn new(is_watched: bool) -> Self {
        let off: &[_] = if is_watched { &[] } else { &[Technique::Prediction, Technique::Interpolation] };
        let tank = TankClient::new(Techniques::without(off));
        Self { tank, snapshots: History::new(BASELINES), gauges: Gauges::default(), is_watched }
    }

    pub fn turn(&mut self, net: &mut Client<Swarm>, now: Instant) -> Option<Instant> {
        while let Some(event) = net.next_event() {
            if let ClientEvent::Message(message) = event
                && let Err(reason) = self.on_message(message, now)
            {
                net.fail(reason);
            }
        }
        let has_ticked = self.tank.run_ticks(now);
        if has_ticked {
            let (first, inputs) = self.tank.predictor.unacknowledged();
            net.send(&ToServer::Inputs { has: self.tank.tick, first, inputs: inputs.iter().copied().collect() });
        }
        self.tank.step.map(|step| step.next_deadline())
    }

    /// An error is the reason to give up on this server.
    pub fn on_message(&mut self, message: ToClient, now: Instant) -> Result<(), &'static str> {
        match message {
            ToClient::Snapshot(header, form, body) => self.on_snapshot(header, form, &body, now)?,
            ToClient::Tanks(message) => self.tank.on_message(message, now)?,
            ToClient::Gauges(gauges) => self.gauges = gauges,
        }
        Ok(())
    }

    fn on_snapshot(&mut self, header: Header, form: Form, body: &[u8], now: Instant) -> Result<(), &'static str> {
        let Some(field) = &self.tank.field else { return Ok(()) };
        if header.tick <= self.tank.tick {
            return Ok(());
        }
        let snapshot = match form {
            Form::Full => Snapshot::decode_full(header.tick, body),
            Form::Quantised => Snapshot::decode(header.tick, body, None, field),
            Form::Delta(age) => {
                let tick = Tick(header.tick.0.saturating_sub(age.into()));
                self.snapshots.forget_before(tick);
                let baseline =
                    self.snapshots.get(tick).ok_or("the server sent a delta against a snapshot never seen")?;
                Snapshot::decode(header.tick, body, Some(baseline), field)
            }
        };
        let snapshot = snapshot.ok_or("the server sent a snapshot that cannot be read")?;
        if self.is_watched {
            self.tank.on_message(tanks::ToClient::Snapshot(header, snapshot.world()), now)?;
        } else {
            self.tank.reconcile(header, now);
        }
        self.snapshots.push(header.tick, Arc::new(snapshot));
        Ok(())
    }
}
