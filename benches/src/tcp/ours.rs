//! `TransportTcp`, with its default settings.

use std::hint::black_box;
use std::net::SocketAddr;
use std::sync::mpsc::Sender;
use std::time::Instant;

use anyhow::Result;
use mio::{Events, Poll};
use socketlab::transport::{Config, Delivery, Event, PeerId, Transport, TransportTcp};

use super::{ANY_PORT, Contestant, Job, PING, Run, four_byte_header};

pub const CONTESTANT: Contestant = Contestant { name: "TransportTcp", serve, stream, ping, header: four_byte_header };

struct End {
    poll: Poll,
    ready: Events,
    tcp: TransportTcp,
    now: Instant,
}

impl End {
    fn new() -> Result<Self> {
        let poll = Poll::new()?;
        let tcp = TransportTcp::new(poll.registry(), 0..10_000, Config::default())?;
        Ok(Self { poll, ready: Events::with_capacity(64), tcp, now: Instant::now() })
    }

    fn connected(server: SocketAddr) -> Result<(Self, PeerId)> {
        let mut end = Self::new()?;
        let peer = end.tcp.connect(server, end.now)?;
        end.wait_for(|event| matches!(event, Event::Connected { .. }))?;
        Ok((end, peer))
    }

    fn turn(&mut self, mut on_event: impl FnMut(Event<'_>)) -> Result<()> {
        self.tcp.flush(self.now);
        self.poll.poll(&mut self.ready, self.tcp.next_deadline().map(|at| at - self.now))?;
        self.now = Instant::now();
        self.tcp.receive(&self.ready, self.now, &mut on_event);
        Ok(())
    }

    fn wait_for(&mut self, wanted: impl Fn(Event<'_>) -> bool) -> Result<()> {
        let mut found = false;
        while !found {
            self.turn(|event| found |= wanted(event))?;
        }
        Ok(())
    }

    fn leave(mut self, peer: PeerId) -> Result<()> {
        self.tcp.disconnect(peer, self.now);
        self.wait_for(|event| matches!(event, Event::Disconnected { .. }))
    }
}

fn serve(job: Job, announce: Sender<SocketAddr>) -> Result<usize> {
    let mut end = End::new()?;
    announce.send(end.tcp.listen(ANY_PORT)?)?;
    let (mut received, mut is_over) = (0, false);
    // Messages are only lent, so the echoes wait here until `receive` is done.
    let (mut echoes, mut echo_bytes) = (Vec::new(), Vec::new());
    while !is_over {
        end.turn(|event| match event {
            Event::Message { peer, bytes, .. } => {
                received += black_box(bytes).len();
                if job == Job::Echo {
                    echoes.push((peer, echo_bytes.len()..echo_bytes.len() + bytes.len()));
                    echo_bytes.extend_from_slice(bytes);
                }
            }
            Event::Disconnected { .. } => is_over = true,
            Event::Connected { .. } => {}
        })?;
        for (peer, place) in echoes.drain(..) {
            end.tcp.send(peer, Delivery::Reliable, &echo_bytes[place])?;
        }
        echo_bytes.clear();
    }
    Ok(received)
}

fn stream(server: SocketAddr, message: &[u8], batch: usize, run: &mut Run) -> Result<()> {
    let (mut end, peer) = End::connected(server)?;
    // Back-pressure: asking costs a system call, so ask only as often as the queue's cap requires.
    let (ask_every, mut unasked) = (256 << 10, 0);
    while run.another_lap() {
        for _ in 0..batch {
            end.tcp.send(peer, Delivery::Reliable, black_box(message))?;
            unasked += message.len();
            if unasked >= ask_every {
                unasked = 0;
                end.tcp.flush(end.now);
                while end.tcp.stats(peer).is_some_and(|stats| stats.queued_bytes > 0) {
                    end.turn(|_| {})?;
                    end.tcp.flush(end.now);
                }
            }
        }
        end.tcp.flush(end.now);
    }
    end.leave(peer)
}

fn ping(server: SocketAddr, run: &mut Run) -> Result<()> {
    let (mut end, peer) = End::connected(server)?;
    while run.another_lap() {
        end.tcp.send(peer, Delivery::Reliable, PING)?;
        end.wait_for(|event| matches!(event, Event::Message { bytes: PING, .. }))?;
    }
    end.leave(peer)
}
