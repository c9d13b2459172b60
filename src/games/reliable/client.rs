//! The sending end of the bench: a message each tick, through the protocol, with its trace written down.

use std::time::{Duration, Instant};

use super::history::{History, PacketStory, Purpose, Verdict};
use super::protocol::{Reliable, ToClient, ToServer, test_message};
use super::results::{Results, describe};
use crate::multiplayer::{Client, ClientEvent};
use crate::netcode::FixedStep;
use crate::transport::udp::{IP_AND_UDP_HEADERS, Switches, Trace, Traced};

pub const HZ: u32 = 60;
/// How many packets the history keeps, for the player who is watched and for one of the crowd.
const LONG_HISTORY: usize = 20_000;
const SHORT_HISTORY: usize = 200;

pub struct ReliableClient {
    pub history: History,
    pub results: Results,
    /// What has happened, in words. Whoever prints them takes them.
    pub reports: Vec<String>,
    switches: Switches,
    /// Both start when the server has said welcome.
    bench: Option<(Traced, FixedStep)>,
    /// The first message that no packet has carried yet.
    first_new: u64,
    /// One of the crowd keeps a short history, and logs nothing.
    is_watched: bool,
}

impl ReliableClient {
    /// Every switch starts off, which leaves plain UDP.
    pub fn new(is_watched: bool) -> Self {
        let switches = Switches::default();
        let mut results = Results::default();
        results.begin(switches);
        let history = History::new(if is_watched { LONG_HISTORY } else { SHORT_HISTORY });
        Self { history, results, reports: Vec::new(), switches, bench: None, first_new: 0, is_watched }
    }

    pub fn switches(&self) -> Switches {
        self.switches
    }

    pub fn set_switches(&mut self, switches: Switches) {
        if self.switches != switches {
            self.switches = switches;
            self.results.begin(switches);
            self.reports.push(format!("switches: {}", describe(switches)));
            if self.is_watched {
                log::info!(target: "client", on = describe(switches); "switches");
            }
        }
    }

    pub fn sender(&self) -> Option<&Traced> {
        self.bench.as_ref().map(|(sender, _)| sender)
    }

    fn write_down(&mut self, trace: Trace, now: Instant) {
        match trace {
            Trace::Sent { packet, messages, is_resend, repaired } => {
                let purpose = match (is_resend, self.switches.resend) {
                    (false, _) => Purpose::Ordinary,
                    (true, true) => Purpose::Resend,
                    (true, false) => Purpose::GiveUp,
                };
                if self.is_watched && purpose == Purpose::Resend {
                    log::info!(target: "client", message = messages.start, packet; "resend");
                }
                let first_new = self.first_new.clamp(messages.start, messages.end);
                self.first_new = self.first_new.max(messages.end);
                let story = PacketStory {
                    number: packet,
                    sent_at: now,
                    messages,
                    first_new,
                    purpose,
                    repaired,
                    verdict: None,
                    arrival: None,
                };
                self.history.push(story);
            }
            Trace::Settled { packet, acked } => {
                let Some(story) = self.history.get_mut(packet) else { return };
                story.verdict = Some((now, if acked { Verdict::Acked } else { Verdict::Lost }));
                if self.is_watched && !acked {
                    log::info!(target: "client", packet, noticed_ms = (now - story.sent_at).as_millis(); "lost");
                }
            }
            Trace::Arrived { .. } => {}
        }
    }

    pub fn turn(&mut self, net: &mut Client<Reliable>, now: Instant) -> Option<Instant> {
        while let Some(event) = net.next_event() {
            match event {
                ClientEvent::Welcome(_) => {
                    let step = FixedStep::new(Duration::from_secs(1) / HZ, now);
                    self.bench = Some((Traced::new(now), step));
                }
                ClientEvent::Message(message) => self.on_message(message, net),
                ClientEvent::Left(_) => {}
            }
        }
        let (sender, step) = self.bench.as_mut()?;
        sender.set_switches(self.switches);
        while let Some(tick) = step.tick(now) {
            if self.results.has_room() {
                sender.send(&test_message(self.results.sent));
                self.results.on_sent(now);
            }
            if self.is_watched && tick.0.is_multiple_of(HZ) {
                self.reports.extend(self.results.figures().last().map(ToString::to_string));
            }
        }
        while let Some(datagram) = sender.next_datagram(now) {
            self.results.on_datagram(IP_AND_UDP_HEADERS + datagram.len());
            net.send(&ToServer::Datagram(datagram));
        }
        let due = sender.deadline().min(step.next_deadline());
        for trace in sender.take_trace() {
            self.write_down(trace, now);
        }
        Some(due)
    }

    pub fn on_message(&mut self, message: ToClient, net: &mut Client<Reliable>) {
        match (message, &mut self.bench) {
            (ToClient::Datagram(datagram), Some((sender, _))) => {
                if let Err(reason) = sender.receive(&datagram, net.now(), |_| {}) {
                    net.fail(format!("the bench stopped: {reason}"));
                }
            }
            (ToClient::Datagram(_), None) => {}
            (ToClient::Report(report), _) => {
                // Without its packet's story there is no telling when this happened, so it is counted as just now.
                let at = self.history.on_report(&report, net.now()).unwrap_or(net.now());
                for &number in &report.delivered {
                    self.results.on_delivered(number, at);
                }
                self.results.settle(report.waiting_for);
            }
        }
    }
}
