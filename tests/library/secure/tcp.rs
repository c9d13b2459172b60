//! Secure TCP against someone who changes or cuts the stream.

use socketlab::transport::DisconnectReason::{self, *};
use socketlab::transport::TransportKind::Tcp;
use socketlab::transport::{Code, Config, Delivery};

use crate::common::Rig;
use crate::common::through;

/// The offer and the empty record that come before any message.
const HANDSHAKE_BYTES: usize = 56 + 18;

/// How the server's end ends, and whether it got the message.
fn ending(meddle: impl FnMut(usize, &mut Vec<u8>) -> bool + Send + 'static) -> (DisconnectReason, bool) {
    let mut rig = Rig::real_with(Tcp, Config::default(), [Some(&Code::random()); 2]);
    rig.address = through(rig.address, meddle);
    let (server, _) = rig.connect();
    rig.client.transport.send(server, Delivery::Reliable, b"hello").unwrap();
    rig.client.transport.disconnect(server, std::time::Instant::now());
    rig.run_until(|rig| !rig.server.gone.is_empty());
    assert!(rig.server.messages.len() <= 1 && rig.server.payloads().iter().all(|bytes| bytes == b"hello"));
    (rig.server.gone[0].1, !rig.server.messages.is_empty())
}

#[test]
fn over_tcp_any_changed_byte_ends_the_connection_and_a_cut_is_no_clean_close() {
    // A record of the 9 bytes of the frame, and then the goodbye.
    let message = 2 + 9 + 16;
    let goodbye = 2 + 16;
    assert_eq!(ending(|_, _| true), (ClosedByPeer, true));
    for at in 0..message + goodbye {
        let place = HANDSHAKE_BYTES + at;
        let flipped = ending(move |offset, piece| {
            if let Some(byte) = place.checked_sub(offset).and_then(|at| piece.get_mut(at)) {
                *byte ^= 4;
            }
            true
        });
        let cut = ending(move |offset, piece| {
            piece.truncate(place.saturating_sub(offset));
            offset + piece.len() < place
        });
        assert!(
            matches!(flipped.0, Tampered | Cut | Io(_)) && matches!(cut.0, Cut | Io(_)),
            "{at}: {flipped:?} {cut:?}"
        );
        assert!(at >= message || !(flipped.1 || cut.1), "{at}");
    }
}
