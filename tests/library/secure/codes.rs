//! Both ends have the same code, or there is no connection.

use std::time::Duration;

use socketlab::transport::DisconnectReason::*;
use socketlab::transport::TransportKind::{Tcp, Udp};
use socketlab::transport::{Code, Config, Delivery};

use crate::common::Rig;

#[test]
fn there_is_no_falling_back_and_each_client_is_told_why() {
    let ours = Code::random();
    let other = Code::random();
    for kind in [Tcp, Udp] {
        for (codes, reason) in [
            ([Some(&ours), None], CodeNeeded),
            ([Some(&ours), Some(&other)], WrongCode),
            ([None, Some(&ours)], NotSecure),
        ] {
            let mut rig = Rig::simulated_with(kind, Config::default(), codes);
            let start = rig.now();
            let server = rig.start_connecting();
            rig.client.transport.send(server, Delivery::Reliable, b"private").unwrap();
            rig.run_until(|rig| !rig.client.gone.is_empty());
            assert_eq!((rig.client.gone[0].1, rig.now() - start < Duration::from_secs(4)), (reason, true), "{kind}");
            rig.run_for(Duration::from_secs(20));
            assert!(!rig.server.payloads().contains(&&b"private"[..]));
            assert!(codes[0].is_none() || (rig.server.connected.is_empty() && rig.server.gone.is_empty()));
        }
    }
}
