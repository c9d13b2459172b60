//! The measuring loop: connect without loss, warm up, measure, and keep sending until the measured messages are in.
//!
//! Both ends of every row run on this one thread, so one clock times a message from its send call to its delivery.

use std::io;
use std::time::{Duration, Instant};

use anyhow::ensure;
use mio::Events;

use super::bench::{Bench, Lane};
use super::capture::Capture;
use super::ends::Row;
use super::figures::Spread;
use super::plan::{Batch, Plan, WARM_UP};
use super::record::{Record, Sample, Track};
use crate::app::signals::stop_requested;
use crate::link::Direction;
use crate::sys::Reactor;
use crate::transport::{TransportKind, earliest};

/// The longest that a request to stop goes unnoticed.
const LONGEST_WAIT: Duration = Duration::from_millis(100);
/// How long to wait for the last messages after such a request.
const SHORT_TAIL: Duration = Duration::from_secs(1);
/// A loop that is this late for a send is measuring itself.
const HOPELESS: Duration = Duration::from_secs(3);
/// A datagram is lost for good once one that was sent this much later has arrived.
const REORDER_MARGIN: Duration = Duration::from_millis(50);

/// News for whoever is watching.
pub enum Progress {
    /// The traffic of batch `number` has started, on a link with this share of loss.
    Batch { number: usize, loss: f64, started: Instant },
    /// A message of the batch's first run has reached the client.
    Arrival { row: Row, sent: Duration, latency: Duration },
}

pub type Watch<'a> = &'a mut dyn FnMut(Progress);

#[derive(Default)]
pub struct Outcome {
    pub records: Vec<Record>,
    /// How late this loop was for its sends. It is about as late to notice an arrival.
    pub timing_error: Spread,
    pub missed_packets: u64,
}

pub struct Measurement<'a> {
    pub plan: &'a Plan,
    pub capture: Option<&'a mut Capture>,
}

impl Measurement<'_> {
    /// Measures the whole plan, or as much as there was time for before a request to stop.
    pub fn run(mut self, watch: Watch<'_>) -> anyhow::Result<Outcome> {
        let mut outcome = Outcome::default();
        for (number, batch) in self.plan.batches().iter().enumerate() {
            if !stop_requested() {
                self.run_batch(number, batch, &mut outcome, watch)?;
            }
        }
        Ok(outcome)
    }

    fn run_batch(
        &mut self,
        number: usize,
        batch: &Batch,
        outcome: &mut Outcome,
        watch: Watch<'_>,
    ) -> anyhow::Result<()> {
        let mut reactor = Reactor::new()?;
        let mut bench = Bench::new(self.plan, batch, reactor.poll.registry())?;
        self.connect(&mut reactor, &mut bench)?;
        bench.set_link(&batch.link);

        let start = Instant::now();
        watch(Progress::Batch { number, loss: batch.loss, started: start });
        let mut end = WARM_UP + self.plan.length;
        let mut tail = self.plan.tail();
        let mut next_numbers = [0; 2];
        while start.elapsed() < end + self.plan.transit() + tail
            && !bench.lanes.iter().all(|lane| is_complete(&lane.record, start))
        {
            let due = |direction: Direction, numbers: [usize; 2]| {
                start + self.plan.traffic[direction as usize].time_of(numbers[direction as usize])
            };
            let next_send = due(Direction::Up, next_numbers).min(due(Direction::Down, next_numbers));
            wait(&mut reactor, &bench, Some(next_send))?;
            for lane in &mut bench.lanes {
                receive(lane, &reactor.ready, start, batch.runs.start, watch);
            }
            for direction in Direction::BOTH {
                // One message a turn, so that a loop that has fallen behind still receives.
                if let Some(late) = Instant::now().checked_duration_since(due(direction, next_numbers)) {
                    ensure!(
                        late < HOPELESS,
                        "this machine cannot keep up, or was paused: it fell {} s behind its sends, so any figure would \
                         be its own and not the link's. Try lower rates in --up and --down, fewer --runs, or --only.",
                        late.as_secs()
                    );
                    outcome.timing_error.add(late);
                    for lane in &mut bench.lanes {
                        self.send(lane, direction, start);
                    }
                    next_numbers[direction as usize] += 1;
                }
            }
            for lane in &mut bench.lanes {
                lane.ends.flush(Instant::now());
            }
            self.count_packets(&mut bench, start)?;

            if stop_requested() && tail != SHORT_TAIL {
                // What is still crossing the link would count as lost.
                end = end.min(start.elapsed().saturating_sub(self.plan.transit()));
                tail = SHORT_TAIL;
                if end <= WARM_UP {
                    return Ok(());
                }
                for lane in &mut bench.lanes {
                    cut_short(&mut lane.record, end);
                }
            }
        }
        outcome.missed_packets += bench.missed_packets();
        outcome.records.extend(bench.lanes.drain(..).map(|lane| lane.record));
        Ok(())
    }

    fn connect(&self, reactor: &mut Reactor, bench: &mut Bench) -> anyhow::Result<()> {
        let give_up = Instant::now() + self.plan.tail();
        while !stop_requested()
            && let Some(lane) = bench.lanes.iter().find(|lane| !lane.ends.is_connected())
        {
            ensure!(Instant::now() < give_up, "the {} row could not connect across the wire", lane.record.row);
            wait(reactor, bench, None)?;
            for lane in &mut bench.lanes {
                lane.ends.receive(&reactor.ready, Instant::now(), |_, _| {});
                lane.ends.flush(Instant::now());
            }
        }
        Ok(())
    }

    fn send(&self, lane: &mut Lane, direction: Direction, start: Instant) {
        let track = &mut lane.record.tracks[direction as usize];
        let number = track.samples.len();
        // TCP's resends are counted on the wire. Those of a protocol on top of UDP only its sender can tell.
        if lane.server.protocol == TransportKind::Udp && number <= track.measured.end {
            let before = lane.resent_before[direction as usize];
            let total = lane.ends.resent(direction).unwrap_or(before);
            lane.resent_before[direction as usize] = total;
            if number > track.measured.start {
                track.resent += total - before;
            }
        }
        // With the number first, Wireshark would take the stream for SMPP and call it malformed.
        let mut message = vec![b'.'; self.plan.traffic[direction as usize].bytes - size_of::<u32>()];
        message.extend((number as u32).to_be_bytes());
        track.samples.push(Sample { sent: start.elapsed(), delivered: None, overtaken: false });
        lane.ends.send(direction, &message);
        lane.ends.flush(Instant::now());
    }

    fn count_packets(&mut self, bench: &mut Bench, start: Instant) -> anyhow::Result<()> {
        for seen in bench.seen.try_iter() {
            // The batch before this one may still be saying goodbye.
            let Some(Lane { record, .. }) = bench.lanes.iter_mut().find(|lane| lane.server == seen.server) else {
                continue;
            };
            if let (Some(capture), Some(packet)) = (&mut self.capture, &seen.captured) {
                capture.write(seen.at, packet)?;
            }
            let at = seen.at - start;
            if record.window.contains(&at) {
                let track = &mut record.tracks[seen.direction as usize];
                track.ip_bytes += seen.ip_bytes as u64;
                if seen.resent {
                    track.resent += 1;
                }
                if seen.dropped {
                    track.drops.push(at);
                }
            }
        }
        Ok(())
    }
}

fn receive(lane: &mut Lane, ready: &Events, start: Instant, watched_run: usize, watch: Watch<'_>) {
    let Record { row, run, tracks, ended, .. } = &mut lane.record;
    let reason = lane.ends.receive(ready, Instant::now(), |direction, message| {
        let Some(&number) = message.last_chunk() else { return };
        let number = u32::from_be_bytes(number) as usize;
        let at = start.elapsed();
        let Some(latency) = tracks[direction as usize].deliver(number, at) else { return };
        if *run == watched_run && direction == Direction::Down {
            watch(Progress::Arrival { row: *row, sent: at - latency, latency });
        }
    });
    *ended = ended.or(reason);
}

fn wait(reactor: &mut Reactor, bench: &Bench, next_send: Option<Instant>) -> io::Result<Instant> {
    let deadlines = bench.lanes.iter().map(|lane| lane.ends.next_deadline());
    let latest = Instant::now() + LONGEST_WAIT;
    reactor.wait(earliest([earliest(deadlines), next_send, Some(latest)]))
}

/// Whether every measured message has arrived or never will.
fn is_complete(record: &Record, start: Instant) -> bool {
    let settled = |track: &Track| match (record.row, track.newest) {
        (Row::Udp, Some(newest)) => track.samples[newest].sent >= record.window.end + REORDER_MARGIN,
        (_, newest) => newest.map_or(0, |newest| newest + 1) >= track.measured.end,
    };
    start.elapsed() >= record.window.end && (record.ended.is_some() || record.tracks.iter().all(settled))
}

fn cut_short(record: &mut Record, end: Duration) {
    record.window.end = end;
    for track in &mut record.tracks {
        track.measured.end = track.measured.end.min(track.samples.len());
    }
}
