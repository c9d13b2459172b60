//! What a client makes of its transport's events. The network is in use meanwhile, so nothing is sent from here.

use std::time::Instant;

use super::{Client, ClientEvent, Phase};
use crate::multiplayer::envelope::{self, Contents};
use crate::multiplayer::hello::Control;
use crate::multiplayer::observer::{Glimpse, Happening, Watcher};
use crate::multiplayer::text::printable;
use crate::multiplayer::{Ending, Message, Protocol, rate_limit};
use crate::transport::{Delivery, DisconnectReason, Event, PeerId};

impl<P: Protocol> Client<P> {
    pub(in crate::multiplayer) fn handle(&mut self, event: Event, watcher: &mut Watcher, now: Instant) {
        match event {
            Event::Connected { peer, client_port, remote } => {
                watcher.tell(Happening::Connected { peer, client_port, remote }, now);
                self.attempts.on_connected();
                self.local_port = Some(client_port);
            }
            Event::Message { .. } if self.ending.is_some() => {}
            Event::Message { peer, delivery, bytes } => {
                self.decode(peer, Glimpse::of_other(bytes, delivery), watcher, now)
            }
            Event::Disconnected { peer, reason } if self.local_port.is_some() => {
                watcher.tell(Happening::Closed(peer, reason), now);
                self.on_closed(reason);
            }
            Event::Disconnected { reason, .. } => {
                watcher.tell(Happening::Unreached(reason), now);
                self.on_unreached(reason);
            }
        }
    }

    fn decode(&mut self, from: PeerId, glimpse: Glimpse, watcher: &mut Watcher, now: Instant) {
        let is_in = self.phase == Phase::Playing;
        let contents = match glimpse.delivery {
            _ if is_in => envelope::open::<P::ToClient>(glimpse.bytes),
            Delivery::Reliable => Control::decode(glimpse.bytes).map(Contents::Control),
            // Over UDP a snapshot can overtake a welcome that was lost.
            _ => return,
        };
        match contents {
            Ok(Contents::Game(message)) => {
                let cost = rate_limit::cost(glimpse.bytes);
                let describe = || message.describe();
                let glimpse = Glimpse { delivery: message.delivery(), describe: Some(&describe), ..glimpse };
                watcher.tell(Happening::Received(from, glimpse), now);
                self.queue_message(message, cost);
            }
            Ok(Contents::Control(Control::Pong { number })) if is_in => self.receipts.on_pong(number, now),
            Ok(Contents::Control(control)) => {
                watcher.tell(Happening::Received(from, glimpse), now);
                self.obey(control);
            }
            Err(cause) => {
                watcher.tell(Happening::Received(from, glimpse), now);
                self.end(Ending::Failed(format!("the server sent what is not a {} message: {cause}", P::NAME)));
            }
        }
    }

    fn queue_message(&mut self, message: P::ToClient, cost: usize) {
        self.received += 1;
        self.waiting += cost;
        self.events.push_back((ClientEvent::Message(message), cost));
    }

    fn obey(&mut self, control: Control) {
        match control {
            Control::Welcome { player, ping } if self.phase != Phase::Playing => {
                self.phase = Phase::Playing;
                if !ping {
                    self.stop_pinging();
                }
                self.events.push_back((ClientEvent::Welcome(player), 0));
            }
            Control::Goodbye { reason } => self.end(Ending::Goodbye(printable(&reason))),
            _ => self.end(Ending::Failed("the server sent a message out of place".to_owned())),
        }
    }

    pub(super) fn on_unreached(&mut self, reason: DisconnectReason) {
        self.peer = None;
        if reason == DisconnectReason::Local {
            return;
        }
        let most_telling = self.attempts.on_failed(reason);
        if self.phase == Phase::Connecting && self.attempts.has_more() {
            self.phase = Phase::Idle;
        } else {
            self.end(Ending::NeverConnected(most_telling));
        }
    }

    fn on_closed(&mut self, reason: DisconnectReason) {
        self.peer = None;
        self.local_port = None;
        match self.phase {
            Phase::Connecting if self.attempts.has_more() => self.phase = Phase::Idle,
            Phase::Connecting | Phase::Greeting => self.end(Ending::NeverConnected(reason)),
            Phase::Closing if self.ending == Some(Ending::Left) => match reason {
                DisconnectReason::Local if self.held.is_empty() => self.receipts.confirm_all(),
                _ if self.unconfirmed() > 0 => self.ending = Some(Ending::Lost(reason)),
                _ => {}
            },
            _ => self.end(Ending::Lost(reason)),
        }
    }
}
