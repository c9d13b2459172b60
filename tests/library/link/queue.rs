//! Each fault comes as often, and is as large, as the spec says.

use std::time::{Duration, Instant};

use socketlab::link::{Fate, LinkQueue};

use super::{MS, assert_near, spec};

/// Pushes `count` packets, `gap` apart. Returns their fates, and each arrival's number and delay.
fn cross(link: &str, count: u32, gap: Duration, ip_bytes: usize) -> (Vec<Fate>, Vec<(u32, Duration)>) {
    let start = Instant::now();
    let mut queue = LinkQueue::new(spec(link), 1);
    let mut arrivals = Vec::new();
    let fates = (0..count).map(|n| queue.push(start + gap * n, ip_bytes, n)).collect();
    while let Some(at) = queue.next_deadline() {
        arrivals.extend(queue.pop(at).map(|n| (n, at - start - gap * n)));
    }
    (fates, arrivals)
}

#[test]
fn loss_and_burst_length_match_the_spec() {
    for (link, gap, loss, burst) in [
        ("loss=5%", MS, 0.05, 1.0 / 0.95),
        ("loss=5%,burst=3", MS, 0.05, 3.0),
        ("loss=90%,burst=2", MS, 0.9, 10.0),
        ("loss=5%,burst=3", 150 * MS, 0.05, 1.0 / 0.95),
        ("loss=100%,burst=3", MS, 1.0, 100_000.0),
    ] {
        let (fates, _) = cross(link, 100_000, gap, 100);
        let runs: Vec<_> = fates.chunk_by(|a, b| a == b).filter(|run| run[0] == Fate::Lost).map(<[_]>::len).collect();
        let lost = runs.iter().sum::<usize>() as f64;
        // Three standard deviations of the burstiest case.
        assert_near(lost / 100_000.0, loss, 0.09);
        assert_near(lost / runs.len() as f64, burst, 0.06);
    }
}

#[test]
fn delay_stays_as_set_and_jitter_keeps_order_at_any_packet_rate() {
    for gap in [MS / 5, MS, 100 * MS] {
        let (_, arrivals) = cross("delay=50ms,jitter=5ms", 100_000, gap, 100);
        assert!(arrivals.iter().map(|(n, _)| *n).eq(0..100_000));
        let delays = || arrivals.iter().map(|(_, delay)| delay.as_secs_f64());
        assert_near(delays().sum::<f64>() / 100_000.0, 0.050, 0.03);
        assert_near(delays().fold(1.0, f64::min), 0.045, 0.002);
        assert_near(delays().fold(0.0, f64::max), 0.055, 0.002);
    }
}

#[test]
fn a_rate_passes_what_it_says_and_drops_the_rest_after_a_short_buffer() {
    let (fates, arrivals) = cross("rate=1mbit", 20_000, MS, 1000);
    assert_near(arrivals.len() as f64 * 8000.0 / 20.0, 1e6, 0.01);
    assert!(fates.contains(&Fate::Overflowed) && arrivals.iter().all(|(_, delay)| *delay < 110 * MS));
}

#[test]
fn duplicates_and_reordering_match_the_spec() {
    assert_near(cross("duplicate=10%", 50_000, MS, 100).1.len() as f64, 55_000.0, 0.005);
    let (_, arrivals) = cross("reorder=2%", 50_000, 16 * MS, 100);
    assert_near(arrivals.windows(2).filter(|pair| pair[0].0 > pair[1].0).count() as f64, 1000.0, 0.1);
}

#[test]
fn a_queue_that_is_never_emptied_overflows() {
    assert!(cross("delay=60s", 1000, MS, 65_535).0.contains(&Fate::Overflowed));
}
