//! TCP or UDP, said only when the sample supports it.
//!
//! One stall makes many messages late, so a thousand messages may hold only three pieces of evidence. The margin is
//! therefore worked out from the *runs* of late messages: if runs come at random, the variance of their total is the sum
//! of their squares.

use std::fmt;
use std::time::Duration;

use super::ends::Row;
use super::figures::{Figures, RowFigures, share};
use super::plan::Plan;

/// TCP will do if it is late with a smaller share of the messages than this.
const TOLERATED: f64 = 0.01;
/// The margin, in standard deviations. It is also how many runs a sample may have missed altogether, by luck.
const MARGIN: f64 = 3.0;
/// Linux waits at least this long, beside the round trip, before it resends a lone segment.
const RETRANSMIT_TIMEOUT: Duration = Duration::from_millis(200);
/// How many times as long the next measurement may be advised to be, and what is advised if none would settle it.
const LONGER: [f64; 8] = [3.0, 4.0, 6.0, 8.0, 12.0, 18.0, 30.0, 60.0];
const LONGER_IF_TOO_NEAR: f64 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Tcp,
    Udp,
    Unsure,
}

impl Choice {
    pub fn word(self) -> &'static str {
        match self {
            Self::Tcp => "tcp",
            Self::Udp => "udp",
            Self::Unsure => "unsure",
        }
    }
}

pub struct Verdict {
    pub choice: Choice,
    reason: String,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = match self.choice {
            Choice::Tcp => "TCP will do",
            Choice::Udp => "use UDP",
            Choice::Unsure => "unsure",
        };
        let rule = "The rule: TCP will do if under 1% of its messages miss the deadline. Use UDP if more do, and UDP \
            misses at most half as many.";
        write!(f, "Verdict: {heading}. {} {rule}", self.reason)
    }
}

/// Of a sweep, it is the highest loss that is judged.
pub fn judge(plan: &Plan, rows: &[RowFigures]) -> Verdict {
    let verdict = |choice, reason| Verdict { choice, reason };
    let loss = rows.last().map_or(0.0, |row| row.loss);
    let find = |row| RowFigures::pooled(rows, row, loss);
    let Some(tcp) = find(Row::Tcp).filter(|tcp| tcp.sent > 0) else {
        return verdict(Choice::Unsure, "The tcp row was not measured.".to_owned());
    };
    let stall = usual_stall(plan, loss);
    let runs = tcp.late_runs.len();
    let [least, most] = late_share(tcp, stall, 1.0).map(|share| 100.0 * share);
    let facts = format!(
        "TCP was late with {} of its messages, in {runs} run{}; allowing for luck, that is {least:.1} to {most:.1}%.",
        share(tcp, tcp.late),
        if runs == 1 { "" } else { "s" },
    );
    if most < 100.0 * TOLERATED {
        return verdict(Choice::Tcp, facts);
    }
    if !is_settled(tcp, stall, 1.0) {
        let advice = advise_longer(plan, tcp, stall);
        return verdict(Choice::Unsure, format!("{facts} {advice}"));
    }
    let udp_rows = [Row::UdpReliable, Row::Udp].into_iter().filter_map(|row| Some((row, find(row)?)));
    match udp_rows.min_by_key(|(_, udp)| udp.late) {
        Some((row, udp)) if 2 * udp.late <= tcp.late => {
            verdict(Choice::Udp, format!("{facts} The {row} row missed {}.", share(udp, udp.late)))
        }
        Some((_, udp)) => {
            let rest = format!("But UDP missed {}, so the trouble is the link or the deadline.", share(udp, udp.late));
            verdict(Choice::Unsure, format!("{facts} {rest}"))
        }
        None => verdict(Choice::Unsure, format!("{facts} Measure a UDP row too, to see whether it does better.")),
    }
}

/// Whether a sample `times` as long would be wholly on one side of what is tolerated.
fn is_settled(tcp: &Figures, stall: f64, times: f64) -> bool {
    let [least, most] = late_share(tcp, stall, times);
    most < TOLERATED || least > TOLERATED
}

fn advise_longer(plan: &Plan, tcp: &Figures, stall: f64) -> String {
    let seconds = |times: f64| (plan.length.as_secs_f64() * times).ceil();
    // The next sample will differ, so it should be twice as long as this one would need to be.
    match LONGER.into_iter().find(|times| is_settled(tcp, stall, times / 2.0)) {
        Some(times) => format!("Measure with --seconds {:.0}.", seconds(times)),
        None => format!("That may be too near 1% to tell; try --seconds {:.0}.", seconds(LONGER_IF_TOO_NEAR)),
    }
}

/// How many messages one of TCP's timeouts would make late. On a link that never loses or holds a packet, one.
fn usual_stall(plan: &Plan, loss: f64) -> f64 {
    let link = plan.link_at(loss);
    let is_steady =
        link.specs.iter().all(|spec| spec.loss == 0.0) && link.traces == [None, None] && link.script.is_empty();
    if is_steady {
        return 1.0;
    }
    let overdue = (3 * plan.transit() + RETRANSMIT_TIMEOUT).saturating_sub(plan.deadline);
    let per_second = plan.traffic[0].per_second.max(plan.traffic[1].per_second);
    let burst = link.specs[0].burst.max(link.specs[1].burst);
    overdue.as_secs_f64() * per_second + burst
}

/// The least and the most that the true share may be, had the sample been `times` as long and otherwise alike.
fn late_share(tcp: &Figures, stall: f64, times: f64) -> [f64; 2] {
    let total_and_margin = |longest: f64| {
        let runs = || tcp.late_runs.iter().map(|&run| longest.min(run as f64));
        let total = times * runs().sum::<f64>();
        let variance = times * runs().map(|run| run * run).sum::<f64>();
        (total, MARGIN * variance.sqrt())
    };
    let (total, margin) = total_and_margin(f64::INFINITY);
    // For the least, long runs are cut short. One of them would widen the margin, and it is no evidence for TCP.
    let (cut_total, cut_margin) = total_and_margin(stall);
    let least = (cut_total - cut_margin).max(total - margin);
    let most = total + margin + MARGIN * stall;
    let sent = times * tcp.sent as f64;
    [least, most].map(|late| (late / sent).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::super::figures::tests::plan;
    use super::super::traffic::Traffic;
    use super::*;
    use crate::link::LinkSpec;

    /// The usual 1,200 messages in each row, of which TCP was late with these runs, and UDP with this many.
    fn verdict(link: &str, late_runs: &[u64], udp_late: u64) -> Verdict {
        let link = link.parse::<LinkSpec>().unwrap().into();
        let length = Duration::from_secs(10);
        let plan = Plan { link, length, traffic: [Traffic::default(); 2], ..plan() };
        let rows = [(Row::Tcp, late_runs.iter().sum()), (Row::Udp, udp_late)].map(|(row, late)| {
            let all = Figures { sent: 1200, late, late_runs: late_runs.to_vec(), ..Figures::default() };
            RowFigures { row, loss: plan.loss(), all, directions: Default::default(), runs: Vec::new() }
        });
        judge(&plan, &rows)
    }

    #[test]
    fn a_verdict_needs_evidence_and_one_long_stall_is_one_piece() {
        assert_eq!(verdict("lan", &[], 0).choice, Choice::Tcp);
        assert_eq!(verdict("delay=50ms,loss=5%", &[6; 40], 60).choice, Choice::Udp);
        assert_eq!(verdict("delay=50ms,loss=5%", &[6; 40], 200).choice, Choice::Unsure);
        assert_eq!(verdict("wifi", &[60], 0).choice, Choice::Unsure);
        let lucky = verdict("wifi", &[], 0).to_string();
        assert!(lucky.contains("unsure") && lucky.contains("--seconds 80"), "{lucky}");
    }

    #[test]
    fn no_rate_of_stalls_gets_both_verdicts_in_a_hundred_samples() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for case in 0..90 {
            let link = ["lan", "wifi"][case % 2];
            let longest_run = [1, 4, 30][case % 3];
            let usual_runs = case / 6;
            let mut sample = || {
                let count = (0..1200).filter(|_| random.random_ratio(usual_runs as u32, 1200)).count();
                let late_runs: Vec<u64> = (0..count).map(|_| random.random_range(1..=longest_run)).collect();
                verdict(link, &late_runs, 0).choice
            };
            let choices = Vec::from_iter((0..100).map(|_| sample()));
            assert!(
                !(choices.contains(&Choice::Tcp) && choices.contains(&Choice::Udp)),
                "{link} {longest_run} {usual_runs}"
            );
        }
    }
}
