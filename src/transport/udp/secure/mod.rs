//! All of UDP's encryption, as a [`Layer`](super::layer::Layer) between the connections and the sockets.
//!
//! | File | Its one idea |
//! |---|---|
//! | `key_exchange.rs` | how the two ends get their keys |
//! | `sealer.rs` | a packet that is sealed with them, and opens only once |
//! | `gate.rs` | only such a packet reaches a connection |

mod gate;
mod key_exchange;
mod sealer;

use super::{Sockets, TransportUdp};
use crate::transport::Code;
use crate::transport::secure::Key;

impl<S: Sockets> TransportUdp<S> {
    /// Makes every connection secure, as a server and as a client. Call it first.
    pub fn with_code(mut self, code: &Code) -> Self {
        assert!(self.ports.is_empty(), "a transport takes its code before it listens or connects");
        self.layer = Box::new(gate::Gate::new(Key::new(code)));
        self
    }
}
