//! A few sentences on what happened. Each is worked out from the figures, so TCP gets its due when it did well.

use super::ends::Row;
use super::figures::{Figures, RowFigures, ms, share};
use super::plan::Plan;
use crate::link::units::{millis, percent};
use crate::link::{Direction, WireKind};

const TCP_HEADERS: usize = 52;
/// A player could tell a latency from another that is more than a fifth less, and less by more than timing noise.
const NOTICEABLE_RATIO: f64 = 1.2;
const NOISE_MS: f64 = 5.0;

/// One paragraph for each row. Of a sweep, it is the highest loss that is described.
pub fn sentences(plan: &Plan, rows: &[RowFigures]) -> Vec<String> {
    let Some(loss) = rows.last().map(|row| row.loss) else { return Vec::new() };
    let find = |row| RowFigures::pooled(rows, row, loss);
    let tcp = find(Row::Tcp);
    let udp = find(Row::Udp);
    let mut paragraphs = Vec::new();
    if plan.sweep {
        paragraphs.push(format!("At {}% loss:", percent(loss)));
    }
    let delay = plan.link.specs[0].delay.max(plan.link.specs[1].delay);
    if plan.deadline <= delay {
        paragraphs.push(format!("The link's own delay is {} ms, so the deadline is out of reach.", millis(delay)));
    }
    if let Some(warning) = Direction::BOTH.into_iter().find_map(|direction| about_overload(plan, direction)) {
        paragraphs.push(warning);
    }
    for row in [Row::Udp, Row::Tcp, Row::TcpNagle, Row::UdpReliable] {
        let Some(figures) = find(row) else { continue };
        let paragraph = match row {
            _ if figures.delivered == 0 => Some(format!("Nothing arrived over {row}.")),
            Row::Udp => Some(about_udp(figures)),
            Row::Tcp => Some(about_tcp(plan, figures, udp)),
            Row::TcpNagle => tcp.and_then(|tcp| about_nagle(figures, tcp)),
            Row::UdpReliable => Some(about_reliable(figures, tcp)),
        };
        paragraphs.extend(paragraph);
    }
    paragraphs
}

fn about_overload(plan: &Plan, direction: Direction) -> Option<String> {
    let way = direction as usize;
    let needed = (plan.traffic[way].bytes + TCP_HEADERS) as f64 * plan.traffic[way].per_second * 8.0;
    let is_over_rate = plan.link.specs[way].rate.is_some_and(|rate| needed > rate.bits_per_second() as f64);
    let is_over_trace = plan.link.traces[way].as_ref().is_some_and(|trace| needed > trace.mean_bits_per_second());
    if !is_over_rate && !is_over_trace {
        return None;
    }
    Some(format!(
        "With its headers this traffic needs about {:.0}kbit, which is more than the link's rate. Queues then \
         grow, and the figures depend on how long the run is.",
        needed / 1000.0
    ))
}

fn at(figures: &Figures, percentile: f64) -> f64 {
    figures.latency.percentile_ms(percentile).unwrap_or(f64::INFINITY)
}

fn clearly_slower(slow: f64, fast: f64) -> bool {
    slow > fast * NOTICEABLE_RATIO + NOISE_MS
}

fn delivered(figures: &Figures) -> String {
    match figures.sent - figures.delivered {
        0 => "delivered every message".into(),
        missing => format!("still had {} of its messages undelivered at the end", share(figures, missing)),
    }
}

fn about_udp(udp: &Figures) -> String {
    let p99 = ms(Some(at(udp, 99.0)));
    match udp.sent - udp.delivered {
        0 => format!("UDP lost nothing, and 99% of its messages arrived within {p99} ms."),
        lost => format!(
            "UDP lost {} of its messages for good. The rest did not wait for them: 99% arrived within {p99} ms.",
            share(udp, lost)
        ),
    }
}

fn about_tcp(plan: &Plan, tcp: &Figures, udp: Option<&Figures>) -> String {
    let name = if plan.wire == WireKind::Model { "Modelled TCP" } else { "TCP" };
    let p99 = at(tcp, 99.0);
    let best = udp.map_or(millis(plan.transit()), |udp| at(udp, 99.0));
    let facts = format!("{name} {}, and its p99 was {} ms", delivered(tcp), ms(Some(p99)));
    if !clearly_slower(p99, best) && tcp.delivered == tcp.sent {
        return format!("{facts}, which is about as good as this link allows.");
    }
    let ratio = if udp.is_some() && clearly_slower(p99, best) {
        format!(", {:.1} times UDP's", p99 / best)
    } else {
        String::new()
    };
    let cause = match tcp.resent {
        0 => "Nothing was resent, so the messages waited for their turn to be sent.".into(),
        resent => format!("It resent {resent} segments, and whatever was behind a lost one had to wait for it."),
    };
    let late = match tcp.late {
        0 => "Even so it met the deadline every time in this sample.".into(),
        late => format!("{} of its messages missed the deadline.", share(tcp, late)),
    };
    format!("{facts}{ratio}. {cause} {late}")
}

fn about_nagle(nagle: &Figures, tcp: &Figures) -> Option<String> {
    let with = at(nagle, 50.0);
    let without = at(tcp, 50.0);
    if !without.is_finite() {
        return None;
    }
    if !clearly_slower(with, without) {
        return Some(
            "Nagle's algorithm added little or nothing to TCP's median with this traffic on this link.".into(),
        );
    }
    Some(format!(
        "Nagle's algorithm, which is on unless you set TCP_NODELAY, added {:.0} ms to TCP's median: it holds a \
         small write until the one before is acknowledged.",
        with - without
    ))
}

fn about_reliable(reliable: &Figures, tcp: Option<&Figures>) -> String {
    let p99 = at(reliable, 99.0);
    let facts = format!("Reliable UDP {}, and its p99 was {} ms", delivered(reliable), ms(Some(p99)));
    // A percentile leaves out what never arrived, so it flatters a row that is not complete.
    let complete = |figures: &Figures| figures.delivered == figures.sent;
    let Some(tcp) = tcp.filter(|tcp| complete(tcp) && complete(reliable)) else { return format!("{facts}.") };
    let standing = match at(tcp, 99.0) {
        tcp_p99 if clearly_slower(tcp_p99, p99) => format!("TCP's was {:.1} times that", tcp_p99 / p99),
        tcp_p99 if clearly_slower(p99, tcp_p99) => "TCP was faster".into(),
        _ => "TCP's was about the same".into(),
    };
    let bytes = reliable.share(reliable.ip_bytes);
    let tcp_bytes = tcp.share(tcp.ip_bytes);
    format!("{facts}; {standing}. It spent {bytes:.0} bytes on a message, and TCP {tcp_bytes:.0}.")
}

#[cfg(test)]
mod tests {
    use super::super::figures::tests::{plan, record};
    use super::*;

    fn commentary(tcp: [u32; 10], udp: [u32; 10], reliable: [u32; 10]) -> String {
        let records = [record(Row::Tcp, tcp), record(Row::Udp, udp), record(Row::UdpReliable, reliable)];
        sentences(&plan(), &RowFigures::of(&records, &plan())).join(" ")
    }

    #[test]
    fn the_sentences_follow_the_figures_whoever_wins() {
        let quick = [50; 10];
        let stalled = [50, 50, 200, 101, 50, 50, 50, 50, 50, 50];
        let lossy = commentary(stalled, [50, 50, 0, 50, 50, 50, 50, 50, 50, 50], quick);
        for expected in ["UDP lost 10.0%", "4.0 times UDP's", "20.0% of its messages missed", "4.0 times that"] {
            assert!(lossy.contains(expected), "{lossy}");
        }
        let clean = commentary(quick, quick, stalled);
        assert!(clean.contains("as good as this link allows") && clean.contains("TCP was faster"), "{clean}");
        assert!(!commentary(stalled, quick, [50, 50, 0, 0, 0, 0, 0, 0, 0, 0]).contains("times that"));
        assert_eq!(commentary([0; 10], [0; 10], [0; 10]).matches("Nothing arrived").count(), 3);
    }
}
