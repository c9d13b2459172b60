//! Sending in bulk through one bottleneck: does `TransportUdp` fill it alone, and leave room for TCP beside it?

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use socketlab::link::{LinkSpec, Wire, WireOptions};

use crate::measure::{in_private_networks, row, table};
use crate::reliable::{KERNEL_WIRE, OURS, TCP, connect_all};

const LINKS: [&str; 4] = [
    "rate=1mbit,delay=25ms",
    "rate=10mbit,delay=10ms",
    "rate=2mbit,delay=80ms,jitter=5ms",
    "rate=5mbit,delay=25ms,loss=1%",
];
const FLOWS: [&str; 3] = ["udp", "tcp", "udp+tcp"];
const WARM_UP: Duration = Duration::from_secs(3);
const RUN: Duration = Duration::from_secs(25);
const MESSAGE: [u8; 1024] = [7; 1024];
/// More than any of these links holds, so that the transport is what sets the pace.
const BACKLOG: usize = 500;

pub fn section() -> Result<()> {
    let runs = LINKS.iter().flat_map(|link| FLOWS.map(|flows| vec!["--fairness-child", link, flows]));
    let outputs = in_private_networks(runs)?;
    let columns = ["Link", "TransportUdp alone", "TCP alone", "Together: TransportUdp / TCP"];
    table("Bulk transfer: payload as a share of the link's rate", &columns);
    for (link, outputs) in LINKS.iter().zip(outputs.chunks(FLOWS.len())) {
        row(&format!("`{link}`"), outputs.iter().map(|output| output.lines().collect::<Vec<_>>().join(" / ")));
    }
    Ok(())
}

pub fn child(link: &str, flows: &str) -> Result<()> {
    let spec = LinkSpec { seed: Some(1), ..link.parse()? };
    let _wire = Wire::kernel_with(spec, WireOptions { shared_queues: true, ..Default::default() })?;
    let contestants: Vec<_> = flows.split('+').map(|flow| if flow == "udp" { OURS } else { TCP }).collect();
    let mut flows: Vec<_> = connect_all(&contestants, KERNEL_WIRE)?.into_iter().map(|pair| (pair.ends, 0)).collect();
    let mut run_for = |duration| -> Result<Vec<usize>> {
        let (start, mut received) = (Instant::now(), vec![0; flows.len()]);
        while start.elapsed() < duration {
            for (([sender, receiver], on_their_way), received) in flows.iter_mut().zip(&mut received) {
                (*on_their_way..BACKLOG).try_for_each(|_| sender.send(&MESSAGE))?;
                *on_their_way = BACKLOG;
                sender.service(&mut |_| {})?;
                receiver.service(&mut |_| (*received, *on_their_way) = (*received + 1, *on_their_way - 1))?;
            }
            thread::sleep(Duration::from_millis(1));
        }
        Ok(received)
    };
    run_for(WARM_UP)?;
    let rate = spec.rate.context("the link has no rate")?;
    for messages in run_for(RUN)? {
        println!("{:.0}%", rate.time_for(messages * MESSAGE.len()).div_duration_f64(RUN) * 100.0);
    }
    Ok(())
}
