//! The sending end of the bench: a message each tick, through the protocol, with its trace written down.

use std::time::{Duration, Instant};

use super::Reliable;
use super::history::{History, PacketStory, Purpose, Verdict};
use super::protocol::{ToClient, ToServer, test_message};
use super::results::{Results, describe, named};
use crate::netcode::FixedStep;
use crate::run::{Client, ClientOutbox, PlayerId};
use crate::transport::udp::{IP_AND_UDP_HEADERS, Switches, Trace, Traced};

pub const HZ: u32 = 60;

pub struct ReliableClient {
    pub history: History,
    pub results: Results,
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
        let (switches, mut results) = (Switches::default(), Results::default());
        results.begin(switches);
        let history = History::new(if is_watched { 20_000 } else { 200 });
        Self { history, results, switches, bench: None, first_new: 0, is_watched }
    }

    pub fn switches(&self) -> Switches {
        self.switches
    }

    pub fn set_switches(&mut self, switches: Switches, out: &mut ClientOutbox<Reliable>) {
        if std::mem::replace(&mut self.switches, switches) != switches {
            self.results.begin(switches);
            out.report(format_args!("switches: {}", describe(switches)));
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
            Trace::Sent { packet, messages, is_resend } => {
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
                let (verdict, arrival) = (None, None);
                let story =
                    PacketStory { number: packet, sent_at: now, messages, first_new, purpose, verdict, arrival };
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
}

impl Client<Reliable> for ReliableClient {
    fn joined(&mut self, _: PlayerId, out: &mut ClientOutbox<Reliable>) {
        self.bench = Some((Traced::new(out.now()), FixedStep::new(Duration::from_secs(1) / HZ, out.now())));
    }

    fn message(&mut self, message: ToClient, out: &mut ClientOutbox<Reliable>) {
        match (message, &mut self.bench) {
            (ToClient::Datagram(datagram), Some((sender, _))) => {
                if let Err(reason) = sender.receive(&datagram, out.now(), |_| {}) {
                    out.fail(format!("the bench stopped: {reason}"));
                }
            }
            (ToClient::Datagram(_), None) => {}
            (ToClient::Report(report), _) => {
                // Without its packet's story there is no telling when this happened, so it is counted as just now.
                let at = self.history.on_report(&report, out.now()).unwrap_or(out.now());
                report.delivered.iter().for_each(|&number| self.results.on_delivered(number, at));
                self.results.settle(report.waiting_for);
            }
        }
    }

    /// `resend on`, `order off` and so on.
    fn line(&mut self, line: &str, out: &mut ClientOutbox<Reliable>) -> Result<(), String> {
        let mut switches = self.switches;
        let words: Vec<&str> = line.split_whitespace().collect();
        match (named(&mut switches).into_iter().find(|(name, _)| words.first() == Some(name)), &words[..]) {
            (_, []) => {}
            (Some((_, is_on)), [_, state @ ("on" | "off")]) => *is_on = *state == "on",
            _ => return Err("type resend, order or repeat, and then on or off".to_owned()),
        }
        self.set_switches(switches, out);
        Ok(())
    }

    fn update(&mut self, out: &mut ClientOutbox<Reliable>) -> Option<Instant> {
        let ((sender, step), now) = (self.bench.as_mut()?, out.now());
        sender.set_switches(self.switches);
        while let Some(tick) = step.tick(now) {
            if self.results.has_room() {
                sender.send(&test_message(self.results.sent));
                self.results.on_sent(now);
            }
            if self.is_watched && tick.0.is_multiple_of(HZ) {
                self.results.figures().last().into_iter().for_each(|figures| out.report(figures));
            }
        }
        while let Some(datagram) = sender.next_datagram(now) {
            self.results.on_datagram(IP_AND_UDP_HEADERS + datagram.len());
            out.send(&ToServer::Datagram(datagram));
        }
        let due = sender.deadline().min(step.next_deadline());
        sender.take_trace().into_iter().for_each(|trace| self.write_down(trace, now));
        Some(due)
    }
}
