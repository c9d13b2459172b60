//! From records to figures. Figures add up, so one direction, one run and all runs together are the same sum.

use std::time::Duration;

use hdrhistogram::Histogram;

use super::ends::Row;
use super::plan::Plan;
use super::record::{Record, Track};
use crate::link::Direction;

/// How often the age of the newest message is looked at. Looking only on arrivals would miss the waits between them.
const AGE_STEP: Duration = Duration::from_millis(1);

const RUN_GAP: Duration = Duration::from_millis(100);
const LONGEST_RUN: Duration = Duration::from_secs(1);

/// The latency figures that every report shows: a label, and the percentile.
pub const PERCENTILES: [(&str, f64); 4] = [("p50", 50.0), ("p95", 95.0), ("p99", 99.0), ("worst", 100.0)];

/// Many durations, kept to three significant digits.
#[derive(Clone)]
pub struct Spread(Histogram<u64>);

impl Default for Spread {
    fn default() -> Self {
        Self(Histogram::new(3).expect("three digits are within the library's range"))
    }
}

impl Spread {
    pub fn add(&mut self, duration: Duration) {
        self.0 += duration.as_micros() as u64;
    }

    /// `None` if there are no durations at all.
    pub fn percentile_ms(&self, percentile: f64) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.0.value_at_percentile(percentile) as f64 / 1000.0)
    }
}

#[derive(Clone, Default)]
pub struct Figures {
    pub sent: u64,
    pub delivered: u64,
    pub out_of_order: u64,
    /// Delivered after the deadline, or never.
    pub late: u64,
    /// How many messages each run of late ones had. See [`late_runs`].
    pub late_runs: Vec<u64>,
    pub latency: Spread,
    /// The time since the newest message held was sent.
    pub age: Spread,
    /// Spells in which the newest message held was so old that its successor was past the deadline.
    pub freezes: u64,
    /// The time in which `freezes` were counted, summed over the receivers.
    pub watched: Duration,
    pub ip_bytes: u64,
    pub drops: u64,
    pub resent: u64,
}

impl Figures {
    fn of(record: &Record, direction: Direction, plan: &Plan) -> Self {
        let track = &record.tracks[direction as usize];
        let mut figures = Self {
            ip_bytes: track.ip_bytes,
            resent: track.resent,
            drops: track.drops.len() as u64,
            watched: record.window.end - record.window.start,
            late_runs: late_runs(track, plan),
            ..Self::default()
        };
        for sample in track.measured() {
            figures.sent += 1;
            if sample.overtaken {
                figures.out_of_order += 1;
            }
            if sample.is_late(plan.deadline) {
                figures.late += 1;
            }
            if let Some(latency) = sample.latency() {
                figures.delivered += 1;
                figures.latency.add(latency);
            }
        }
        let too_old = plan.deadline + plan.traffic[direction as usize].time_of(1);
        let mut was_frozen = false;
        for age in ages(track, record, plan.link.specs[direction as usize].delay) {
            figures.age.add(age);
            let is_frozen = age > too_old;
            if is_frozen && !was_frozen {
                figures.freezes += 1;
            }
            was_frozen = is_frozen;
        }
        figures
    }

    fn add(&mut self, other: &Self) {
        self.sent += other.sent;
        self.delivered += other.delivered;
        self.out_of_order += other.out_of_order;
        self.late += other.late;
        self.late_runs.extend(&other.late_runs);
        self.latency.0 += &other.latency.0;
        self.age.0 += &other.age.0;
        self.freezes += other.freezes;
        self.watched += other.watched;
        self.ip_bytes += other.ip_bytes;
        self.drops += other.drops;
        self.resent += other.resent;
    }

    /// `count` for each message sent.
    pub fn share(&self, count: u64) -> f64 {
        count as f64 / self.sent.max(1) as f64
    }

    pub fn freezes_a_minute(&self) -> f64 {
        self.freezes as f64 * 60.0 / self.watched.as_secs_f64()
    }
}

/// Late messages within a round trip of each other have one cause, and count as one run. A run lasts a second at most.
fn late_runs(track: &Track, plan: &Plan) -> Vec<u64> {
    struct Run {
        first: Duration,
        last: Duration,
        count: u64,
    }
    let longest_gap = RUN_GAP.max(2 * plan.transit());
    let mut runs: Vec<Run> = Vec::new();
    for sample in track.measured().iter().filter(|sample| sample.is_late(plan.deadline)) {
        let sent = sample.sent;
        match runs.last_mut() {
            Some(run) if sent - run.last <= longest_gap && sent - run.first < LONGEST_RUN => {
                run.last = sent;
                run.count += 1;
            }
            _ => runs.push(Run { first: sent, last: sent, count: 1 }),
        }
    }
    runs.iter().map(|run| run.count).collect()
}

/// The age of the newest message that the receiver held, at even steps while the measured ones were arriving.
fn ages(track: &Track, record: &Record, delay: Duration) -> impl Iterator<Item = Duration> {
    // Messages that were not overtaken arrived in the order of their numbers.
    let fresh = track.samples.iter().filter(|sample| !sample.overtaken);
    let mut arrivals = fresh.filter_map(|sample| Some((sample.delivered?, sample.sent))).peekable();
    let mut newest_sent = Duration::ZERO;
    let steps = std::iter::successors(Some(record.window.start + delay), |now| Some(*now + AGE_STEP));
    steps.take_while(move |now| *now < record.window.end + delay).map(move |now| {
        while let Some((_, sent)) = arrivals.next_if(|(delivered, _)| *delivered <= now) {
            newest_sent = sent;
        }
        now - newest_sent
    })
}

/// One row at one share of loss.
pub struct RowFigures {
    pub row: Row,
    pub loss: f64,
    /// All runs and both directions, pooled.
    pub all: Figures,
    pub directions: [Figures; 2],
    /// Each run's [`PERCENTILES`] in milliseconds, over both directions.
    pub runs: Vec<[Option<f64>; 4]>,
}

impl RowFigures {
    /// In the order of measuring: by loss, then by row.
    pub fn of(records: &[Record], plan: &Plan) -> Vec<Self> {
        let mut rows: Vec<Self> = Vec::new();
        for record in records {
            let known = rows.iter().position(|known| known.row == record.row && known.loss == record.loss);
            let place = known.unwrap_or(rows.len());
            if known.is_none() {
                rows.push(Self::empty(record.row, record.loss));
            }
            rows[place].add_run(record, plan);
        }
        rows
    }

    fn empty(row: Row, loss: f64) -> Self {
        Self { row, loss, all: Figures::default(), directions: Default::default(), runs: Vec::new() }
    }

    fn add_run(&mut self, record: &Record, plan: &Plan) {
        let mut run = Figures::default();
        for direction in Direction::BOTH {
            let figures = Figures::of(record, direction, plan);
            self.directions[direction as usize].add(&figures);
            run.add(&figures);
        }
        self.all.add(&run);
        self.runs.push(PERCENTILES.map(|(_, percentile)| run.latency.percentile_ms(percentile)));
    }

    /// All of one row's figures at one share of loss, if it was measured.
    pub fn pooled(rows: &[Self], row: Row, loss: f64) -> Option<&Figures> {
        let found = rows.iter().find(|known| known.row == row && known.loss == loss)?;
        Some(&found.all)
    }

    /// The least, the median and the most of `PERCENTILES[column]` over the runs.
    pub fn over_runs(&self, column: usize) -> Option<[f64; 3]> {
        let mut values: Vec<f64> = self.runs.iter().filter_map(|run| run[column]).collect();
        values.sort_by(f64::total_cmp);
        let last = values.len().checked_sub(1)?;
        let median = values[last / 2].midpoint(values[last.div_ceil(2)]);
        Some([values[0], median, values[last]])
    }
}

/// One decimal, but never a round 0% or 100% that is not quite true.
pub fn share(figures: &Figures, count: u64) -> String {
    let percent = 100.0 * figures.share(count);
    if count == 0 || count == figures.sent {
        format!("{percent}%")
    } else {
        format!("{:.1}%", percent.clamp(0.1, 99.9))
    }
}

pub fn ms(value: Option<f64>) -> String {
    match value {
        Some(ms) if ms < 10.0 => format!("{ms:.1}"),
        Some(ms) => format!("{ms:.0}"),
        None => "-".into(),
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::super::record::Sample;
    use super::super::traffic::Traffic;
    use super::*;
    use crate::link::{LinkSpec, WireKind};

    const MS: Duration = Duration::from_millis(1);

    /// Ten messages a second for one second, with a deadline of 100 ms.
    pub fn plan() -> Plan {
        Plan {
            wire: WireKind::Kernel,
            link: "delay=50ms,loss=5%".parse::<LinkSpec>().unwrap().into(),
            seed: 1,
            rows: vec![],
            traffic: [Traffic { bytes: 64, per_second: 10.0 }; 2],
            length: 1000 * MS,
            deadline: 100 * MS,
            runs: 1,
            sweep: false,
        }
    }

    /// A run in which each message takes this many milliseconds in both directions, where 0 is never.
    pub fn record(row: Row, latencies: [u32; 10]) -> Record {
        let samples = (0..10).map(|n| Sample { sent: n * 100 * MS, delivered: None, overtaken: false }).collect();
        let mut track = Track { samples, measured: 0..10, ..Track::default() };
        let mut arrivals: Vec<_> =
            (0..10).filter(|&n| latencies[n] > 0).map(|n| (n as u32 * 100 + latencies[n], n)).collect();
        arrivals.sort();
        for (at, number) in arrivals {
            track.deliver(number, at * MS);
            assert_eq!(track.deliver(number, (at + 1) * MS), None, "a duplicate was counted");
        }
        Record {
            row,
            run: 0,
            loss: 0.05,
            window: Duration::ZERO..1000 * MS,
            tracks: [track.clone(), track],
            ended: None,
        }
    }

    #[test]
    fn a_lost_and_an_overtaken_message_are_late_and_each_freezes_the_view() {
        let rows = RowFigures::of(&[record(Row::Udp, [50, 50, 0, 50, 50, 200, 50, 50, 50, 50])], &plan());
        let up = &rows[0].directions[0];
        assert_eq!((up.sent, up.delivered, up.out_of_order, up.late, up.freezes), (10, 9, 1, 2, 2));
        assert_eq!(up.latency.percentile_ms(50.0).map(f64::round), Some(50.0));
        assert_eq!(up.age.percentile_ms(100.0).map(f64::round), Some(249.0));
        assert_eq!((rows[0].all.sent, rows[0].all.freezes_a_minute()), (20, 120.0));
    }

    #[test]
    fn runs_give_their_median_and_range() {
        let rows = RowFigures::of(&[10, 40, 20, 90].map(|ms| record(Row::Tcp, [ms; 10])), &plan());
        assert_eq!(rows[0].over_runs(0).unwrap().map(f64::round), [10.0, 30.0, 90.0]);
    }
}
