//! Any number of seats on one loop. A turn visits only those with something to do, so thousands of bots fit.

use std::collections::HashMap;
use std::time::Instant;

use super::{Game, Network, Node, Now, Seat};
use crate::transport::{Event, PeerId, Timers};

pub struct Seats<G: Game> {
    seats: Vec<Seat<G>>,
    by_peer: HashMap<PeerId, usize>,
    timers: Timers,
    /// Seats to advance in this turn.
    stirred: Vec<usize>,
    /// Seats that wait for a job, whose end is announced to the whole loop and not to one seat.
    working: Vec<usize>,
}

impl<G: Game> Default for Seats<G> {
    fn default() -> Self {
        let (seats, by_peer, timers, stirred, working) = Default::default();
        Self { seats, by_peer, timers, stirred, working }
    }
}

impl<G: Game> Seats<G> {
    /// Returns the seat's index.
    pub fn add(&mut self, seat: Seat<G>) -> usize {
        self.stirred.push(self.seats.len());
        self.seats.push(seat);
        self.seats.len() - 1
    }

    pub fn all(&self) -> &[Seat<G>] {
        &self.seats
    }

    /// For acting on seats from outside, as a key does. What they send leaves in the next turn.
    pub fn all_mut(&mut self, now: Now) -> &mut [Seat<G>] {
        self.stirred.extend(0..self.seats.len());
        self.seats.iter_mut().for_each(|seat| seat.out.now = now);
        &mut self.seats
    }

    /// Each seat's events since the last call.
    pub fn take_reports(&mut self) -> impl Iterator<Item = Vec<String>> {
        self.seats.iter_mut().map(Seat::take_reports)
    }

    pub fn leave(&mut self, now: Now) {
        self.all_mut(now).iter_mut().for_each(Seat::leave);
    }

    /// When a seat next has something to do of its own accord.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.timers.next_deadline()
    }

    pub fn are_gone(&self) -> bool {
        self.seats.iter().all(Seat::is_gone)
    }
}

impl<G: Game> Node for Seats<G> {
    fn handle(&mut self, event: Event, now: Now) {
        let index = match event {
            Event::Connected { peer, .. } | Event::Message { peer, .. } => self.by_peer.get(&peer).copied(),
            Event::Disconnected { peer, .. } => self.by_peer.remove(&peer),
        };
        if let Some(index) = index {
            self.seats[index].handle(event, now);
            self.stirred.push(index);
        }
    }

    fn advance(&mut self, network: &mut Network, now: Now) -> Option<Instant> {
        self.stirred.append(&mut self.working);
        self.stirred.extend(std::iter::from_fn(|| self.timers.pop_due(now.instant)));
        self.stirred.sort_unstable();
        self.stirred.dedup();
        for index in self.stirred.drain(..) {
            let seat = &mut self.seats[index];
            let had_peer = seat.peer().is_some();
            if let Some(due) = seat.advance(network, now) {
                self.timers.ring_by(index, due);
            }
            if let (false, Some(peer)) = (had_peer, seat.peer()) {
                self.by_peer.insert(peer, index);
            }
            if !seat.out.jobs.is_idle() {
                self.working.push(index);
            }
        }
        self.next_deadline()
    }
}
