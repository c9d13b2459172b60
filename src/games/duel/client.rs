//! A duellist: it waits to be paired, runs the bout's clock, and says what happens. `bout.rs` has the frame itself.

use std::time::{Duration, Instant};

use super::bout::Bout;
use super::controls::Controls;
use super::desync::Desync;
use super::fighter::Build;
use super::meter::Meter;
use super::protocol::{Duelling, Mode, ToClient, ToPeer, ToServer};
use super::recording::Recording;
use super::rules::{Duel, Phase};
use crate::multiplayer::text::printable;
use crate::multiplayer::{Client, ClientEvent};
use crate::netcode::{Advance, Frame};

/// A freeze of this length is worth a word.
pub const STALL: Duration = Duration::from_secs(1);

pub struct DuelClient {
    pub bout: Option<Bout>,
    /// Why the last one ended.
    pub ending: Option<String>,
    pub controls: Controls,
    pub mode: Mode,
    pub build: Build,
    /// For experiments: a clock that runs wrong, and whether [`crate::netcode::TimeSync`] may mend that.
    pub clock_speed: f64,
    pub syncs_time: bool,
    /// After a freeze this long, the opponent is given up on.
    pub longest_stall: Duration,
    pub meter: Meter,
    pub desyncs: u32,
    pub recording: Recording,
    pub reports: Vec<String>,
    /// The latest advance that rolled back, and the frame that came next. Whoever logs it takes it.
    pub last_rollback: Option<(Advance, Frame)>,
}

impl Default for DuelClient {
    fn default() -> Self {
        Self {
            bout: None,
            ending: None,
            controls: Controls::default(),
            mode: Mode::default(),
            build: Build::default(),
            clock_speed: 1.0,
            syncs_time: true,
            longest_stall: Duration::from_secs(30),
            meter: Meter::default(),
            desyncs: 0,
            recording: Recording::default(),
            reports: Vec::new(),
            last_rollback: None,
        }
    }
}

impl DuelClient {
    pub fn turn(&mut self, net: &mut Client<Duelling>, now: Instant) -> Option<Instant> {
        while let Some(event) = net.next_event() {
            if let ClientEvent::Message(message) = event {
                self.on_message(message, net, now);
            }
        }
        while net.is_connected()
            && let Some(bout) = &mut self.bout
            && bout.clock.tick(now).is_some()
        {
            self.play_frame(net, now);
        }
        Some(self.bout.as_ref()?.clock.next_deadline())
    }

    /// For both players. The delay that one end adds is what spares the other from waiting.
    pub fn choose_mode(&mut self, mode: Mode, net: &mut Client<Duelling>) {
        self.set_mode(mode);
        net.send(&ToServer::Mode(mode));
    }

    pub fn plant_bug(&mut self) {
        self.build = if self.build == Build::Sound { Build::Buggy } else { Build::Sound };
        log::info!(target: "client", planted = self.build == Build::Buggy; "bug");
    }

    fn on_message(&mut self, message: ToClient, net: &mut Client<Duelling>, now: Instant) {
        match message {
            ToClient::Opponent { bout, message } if self.bout.as_ref().is_some_and(|ours| ours.number == bout) => {
                self.on_opponent(message, net, now);
            }
            ToClient::Opponent { .. } => {}
            ToClient::Mode(mode) => self.set_mode(mode),
            ToClient::Paired { bout, side, opponent } => {
                self.reports.push(format!("paired with {opponent}"));
                self.bout = Some(Bout::new(bout, side, opponent, net));
                self.meter.on_new_bout();
                self.recording.on_new_bout();
                if self.mode != Mode::default() {
                    self.choose_mode(self.mode, net);
                }
            }
            ToClient::Unpaired(reason) => self.end_bout(printable(&reason)),
        }
    }

    fn on_opponent(&mut self, message: ToPeer, net: &mut Client<Duelling>, now: Instant) {
        let Some(bout) = &mut self.bout else { return };
        let had_desync = bout.detector.desync.is_some();
        if let Err(fault) = bout.on_message(message, now) {
            return self.walk_out(&fault.to_string(), net);
        }
        if !had_desync && let Some(Desync { frame, fields }) = &bout.detector.desync {
            let fields = fields.join("; ");
            log::warn!(target: "client", frame = frame.0, fields; "desync");
            self.reports.push(format!("desync in frame {}: {fields}", frame.0));
            self.desyncs += 1;
        }
    }

    fn play_frame(&mut self, net: &mut Client<Duelling>, now: Instant) {
        let Some(bout) = &mut self.bout else { return };
        let mut phase = bout.rollback.confirmed().phase;
        let you = bout.side as usize;
        let advance = bout.play_frame(&mut self.controls, self.mode, self.build, net, |inputs, duel| {
            self.recording.push(inputs, duel);
            // A knockout that rests on a guess may be taken back, so only a confirmed one is announced.
            if duel.phase == Phase::RoundOver && phase != Phase::RoundOver {
                self.reports.push(round_result(duel, you));
            }
            phase = duel.phase;
        });
        let pace = if self.syncs_time { bout.time_sync.pace() } else { 1.0 };
        bout.clock.set_pace(self.clock_speed * pace);

        if advance.rolled_back > 0 {
            self.last_rollback = Some((advance, bout.rollback.next_frame()));
        }
        let was_stalled = self.meter.frozen_for() >= STALL;
        self.meter.on_frame(self.mode, advance, &bout.rollback, now);
        if self.meter.frozen_for() >= self.longest_stall {
            self.walk_out(&format!("has sent no new input for {} s", self.longest_stall.as_secs()), net);
        } else if self.meter.frozen_for() >= STALL && !was_stalled {
            log::warn!(target: "client", opponent:% = bout.opponent, frame = bout.rollback.next_frame().0; "waiting");
            self.reports.push(format!("waiting for {}'s inputs", bout.opponent));
        }
    }

    fn set_mode(&mut self, mode: Mode) {
        if self.mode != mode {
            self.mode = mode;
            log::info!(target: "client", mode:%; "switch");
            self.reports.push(format!("mode {mode}"));
        }
    }

    /// `fault` is the rest of a sentence that starts with the opponent's name.
    fn walk_out(&mut self, fault: &str, net: &mut Client<Duelling>) {
        if let Some(Bout { number, opponent, .. }) = &self.bout {
            net.send(&ToServer::WalkOut(*number));
            self.end_bout(format!("{opponent} {fault}"));
        }
    }

    fn end_bout(&mut self, reason: String) {
        if self.bout.take().is_some() {
            log::info!(target: "client", reason; "unpaired");
            self.reports.push(reason.clone());
            self.ending = Some(reason);
        }
    }
}

fn round_result(duel: &Duel, you: usize) -> String {
    let result = match duel.leader() {
        None => "drawn",
        Some(winner) if winner == you => "won",
        Some(_) => "lost",
    };
    format!("round {result}: {} to {}", duel.rounds_won[you], duel.rounds_won[1 - you])
}
