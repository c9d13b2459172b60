//! One end of a fight with one opponent: what happens in each frame, and when a message of theirs comes.

use std::time::{Duration, Instant};

use super::controls::Controls;
use super::desync::DesyncDetector;
use super::fighter::{Build, Input};
use super::protocol::{BoutNumber, Duelling, Mode, ToPeer, ToServer};
use super::rules::{Duel, FRAME};
use crate::multiplayer::{Client, Name};
use crate::netcode::{Advance, BadInputs, FixedStep, Rollback, Side, TimeSync};

/// From the server's pairing to the first frame.
const COUNTDOWN: Duration = Duration::from_millis(500);

pub struct Bout {
    pub number: BoutNumber,
    pub side: Side,
    pub opponent: Name,
    pub rollback: Rollback<Duel, Input>,
    pub clock: FixedStep,
    pub time_sync: TimeSync,
    pub detector: DesyncDetector,
}

impl Bout {
    pub fn new(number: BoutNumber, side: Side, opponent: Name, net: &Client<Duelling>) -> Self {
        // The pairing has been on its way for half a round trip, so allowing for that starts both ends together.
        let on_its_way = net.stats().round_trip.unwrap_or_default() / 2;
        let start = net.now() + COUNTDOWN.saturating_sub(on_its_way);
        let rollback = Rollback::new(Duel::default(), side);
        let clock = FixedStep::new(FRAME, start);
        Self { number, side, opponent, rollback, clock, time_sync: TimeSync::default(), detector: Default::default() }
    }

    /// Reads the keys, plays a frame, and tells the opponent. `on_confirmed` gets each frame that has become final.
    pub fn play_frame(
        &mut self,
        controls: &mut Controls,
        mode: Mode,
        build: Build,
        net: &mut Client<Duelling>,
        mut on_confirmed: impl FnMut([Input; 2], &Duel),
    ) -> Advance {
        let (delay, window) = mode.delay_and_window();
        self.rollback.set_delay(delay);
        self.rollback.set_window(window);

        self.read_keys(controls);
        let advance = self.rollback.advance(
            |duel, inputs| duel.step(inputs, build),
            |frame, inputs, duel| {
                self.detector.on_confirmed(frame, inputs, duel);
                on_confirmed(inputs, duel);
            },
        );
        // With no delay there is no input in hand, and the opponent waits for the next. So that one goes at once.
        if mode == Mode::Lockstep {
            self.read_keys(controls);
        }

        self.tell_opponent(net);
        advance
    }

    fn tell_opponent(&mut self, net: &mut Client<Duelling>) {
        for message in self.detector.outgoing.drain(..) {
            net.send(&ToServer::Opponent { bout: self.number, message });
        }
        let message = ToPeer::Inputs(self.rollback.outgoing(), self.time_sync.lead());
        net.send(&ToServer::Opponent { bout: self.number, message });
    }

    fn read_keys(&mut self, controls: &mut Controls) {
        let was_taken = self.rollback.add_input(controls.input());
        if was_taken {
            controls.next_frame();
        }
    }

    /// It only takes note. Any rolling back waits for the next frame.
    pub fn on_message(&mut self, message: ToPeer, now: Instant) -> Result<(), BadInputs> {
        match message {
            ToPeer::Inputs(inputs, their_lead) => {
                self.rollback.receive(&inputs)?;
                let frames = f64::from(self.rollback.input_end().0) - f64::from(inputs.end().0);
                let fraction = 1.0 - self.clock.next_deadline().saturating_duration_since(now).div_duration_f64(FRAME);
                self.time_sync.on_message(frames + fraction, their_lead);
            }
            ToPeer::Checksum(frame, checksum) => self.detector.on_checksum(frame, checksum),
            ToPeer::Checksums(first, checksums) => self.detector.on_checksums(first, &checksums),
            ToPeer::State(frame, duel) => self.detector.on_state(frame, &duel),
        }
        Ok(())
    }
}
