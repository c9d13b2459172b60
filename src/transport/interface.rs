//! The [`Transport`] trait, with its settings and figures.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::event::Event;
use super::message::{Delivery, MAX_MESSAGE, SendError, check_length};
use super::peer::PeerId;

/// A server, a client, or both at once, with any number of peers.
pub trait Transport {
    /// Starts a server and returns the address that it got, which matters when the port is 0.
    fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr>;

    /// Takes no more newcomers. Peers that are in stay in.
    fn stop_listening(&mut self);

    /// Starts connecting, on a socket of its own. `Connected` or `Disconnected` tells you later how it went.
    fn connect(&mut self, server: SocketAddr, now: Instant) -> io::Result<PeerId>;

    /// Delivers what is queued and says goodbye. No more messages come from the peer, and one `Disconnected` does.
    ///
    /// It keeps trying for as long as it makes progress. Only [`Local`](super::DisconnectReason::Local) means that it succeeded.
    fn disconnect(&mut self, peer: PeerId, now: Instant);

    /// Queues a message for a peer that is connected or still connecting. It leaves at the next `flush` at the latest.
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError>;

    /// Reads what has arrived, runs the timers that are due, and reports what happened.
    ///
    /// `ready` is what the last poll returned. Tokens that belong to others are skipped.
    fn receive(&mut self, ready: &mio::Events, now: Instant, on_event: &mut dyn FnMut(Event<'_>));

    /// Hands the queued messages to the kernel. Call it once a turn, after the sends.
    fn flush(&mut self, now: Instant);

    /// When `receive` and `flush` must next run, even if no socket is ready. It may be in the past.
    fn next_deadline(&self) -> Option<Instant>;

    /// The peers that are connected now.
    fn peers(&self) -> Vec<PeerId>;

    /// A peer's figures, until its `Disconnected` event.
    fn stats(&self, peer: PeerId) -> Option<Stats>;

    /// Queues a message for every connected peer. One peer's full queue is that peer's `Disconnected` event.
    fn broadcast(&mut self, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        check_length(message)?;
        for peer in self.peers() {
            let _ = self.send(peer, delivery, message);
        }
        Ok(())
    }
}

/// Limits and timers. The defaults suit a game.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// A server turns away newcomers past this many peers.
    pub max_peers: usize,
    /// A peer with more than this waiting to be sent to it is dropped.
    pub max_queued_bytes: usize,
    /// How long a connect may take.
    pub connect_timeout: Duration,
    /// After this long with nothing to say, a heartbeat is sent.
    pub heartbeat: Duration,
    /// A peer that is silent for this long is gone.
    pub idle_timeout: Duration,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_peers: 10_000,
            max_queued_bytes: 4 * MAX_MESSAGE,
            connect_timeout: Duration::from_secs(5),
            heartbeat: Duration::from_secs(2),
            idle_timeout: Duration::from_secs(10),
        }
    }
}

impl Config {
    /// The defaults, but a silent peer is kept for `timeout`. Zero is for ever, for work in a debugger.
    pub fn with_timeout(timeout: Duration) -> Self {
        const FOR_EVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
        const HEARTBEATS_A_TIMEOUT: u32 = 5;
        let usual = Self::default();
        let idle_timeout = if timeout.is_zero() { FOR_EVER } else { timeout.min(FOR_EVER) };
        Self {
            idle_timeout,
            connect_timeout: idle_timeout / 2,
            heartbeat: usual.heartbeat.min(idle_timeout / HEARTBEATS_A_TIMEOUT),
            ..usual
        }
    }
}

/// One connection's figures. `None` means that this transport cannot know, on this system or yet.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stats {
    pub round_trip: Option<Duration>,
    /// The share of recent packets that were lost on the way to the peer, from 0 to 1.
    pub loss: Option<f32>,
    /// Segments or messages that were sent again because they seemed lost.
    pub resent: Option<u64>,
    /// Bytes handed to the socket, with the transport's own headers but without those of TCP, UDP and IP.
    pub bytes_sent: u64,
    pub bytes_received: u64,
    /// Bytes that count against [`Config::max_queued_bytes`].
    pub queued_bytes: usize,
    /// Reliable messages that the peer has not acknowledged yet. TCP's acks are of bytes, so it does not know.
    pub unacked_messages: Option<u64>,
}
