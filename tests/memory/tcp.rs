//! `TransportTcp` keeps its buffers, so that a message costs no allocation.

use std::time::Instant;

use socketlab::transport::Delivery::Reliable;
use socketlab::transport::{Config, Event, Transport, TransportTcp};

use crate::heap;

#[test]
fn messages_are_sent_and_received_without_allocating() {
    let mut poll = mio::Poll::new().unwrap();
    let mut ready = mio::Events::with_capacity(8);
    let mut tcp = TransportTcp::new(poll.registry(), 0..8, Config::default()).unwrap();
    let address = tcp.listen("127.0.0.1:0".parse().unwrap()).unwrap();
    let server = tcp.connect(address, Instant::now()).unwrap();
    let mut allocations_for = |batches| {
        let before = heap::allocations();
        for _ in 0..batches {
            let mut awaited = (0..100).map(|_| tcp.send(server, Reliable, &[7; 1_000]).unwrap()).count();
            while awaited > 0 {
                tcp.flush(Instant::now());
                poll.poll(&mut ready, tcp.next_deadline().map(|at| at - Instant::now())).unwrap();
                tcp.receive(&ready, Instant::now(), &mut |event| {
                    awaited -= usize::from(matches!(event, Event::Message { .. }))
                });
            }
        }
        heap::allocations() - before
    };
    allocations_for(20);
    assert!(allocations_for(200) < 20, "20,000 messages may grow a buffer now and then, and no more");
}
