//! One TCP connection, from the connect to the close.
//!
//! mio reports *changes* of readiness. So the connection remembers that its socket is readable or writable until a
//! call says `WouldBlock`.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use super::buffer_pool::BufferPool;
use super::framing::{Deframer, SendQueue};
use super::linger::Linger;
use super::slow_link::{CRAWL, SlowLink, Written};
use super::streams::Stream;
use crate::transport::secure::HALF_OPEN_LASTS;
use crate::transport::{Config, Delivery, DisconnectReason, Event, PeerId};

/// After this many reads the other peers get a turn, however much more this one has sent.
const READS_PER_TURN: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    /// `connect` was called, and the handshake is under way.
    Connecting,
    Open,
    /// We are leaving: write what is queued, shut down our half, and wait for the peer to close its half.
    /// Closing the socket any sooner, with bytes unread, would send a reset that can destroy our last messages.
    Closing {
        shut_down: bool,
    },
    /// The peer's stream has ended. It may still be reading, so what is queued goes out first.
    PeerClosed(DisconnectReason),
    Ended(DisconnectReason),
}

pub struct Connection<S> {
    pub id: PeerId,
    pub stream: S,
    pub state: State,
    pub readable: bool,
    pub writable: bool,
    /// It was accepted, and has not finished a secure handshake. Nobody is told of it yet.
    pub is_stranger: bool,
    pub queue: SendQueue,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    /// `disconnect` came while still connecting.
    leave_when_connected: bool,
    /// Set by `close`.
    linger: Option<Box<Linger>>,
    /// Made when there is first a reason to wonder.
    slow_link: Option<Box<SlowLink>>,
    /// A write failed, and what was queued is lost.
    has_lost_bytes: bool,
    deframer: Deframer,
    last_heard: Instant,
    last_sent: Instant,
}

impl<S: Stream> Connection<S> {
    pub fn new(id: PeerId, stream: S, state: State, now: Instant) -> Self {
        Self {
            id,
            stream,
            state,
            readable: false,
            writable: state == State::Open,
            is_stranger: false,
            queue: SendQueue::default(),
            bytes_sent: 0,
            bytes_received: 0,
            leave_when_connected: false,
            linger: None,
            slow_link: None,
            has_lost_bytes: false,
            deframer: Deframer::default(),
            last_heard: now,
            last_sent: now,
        }
    }

    #[inline]
    pub fn takes_messages(&self) -> bool {
        matches!(self.state, State::Open | State::Connecting | State::PeerClosed(_)) && !self.leave_when_connected
    }

    pub fn close(&mut self, now: Instant) {
        match self.state {
            State::Connecting if self.queue.waiting() == 0 => self.state = State::Ended(DisconnectReason::Local),
            State::Connecting => self.leave_when_connected = true,
            State::Open => {
                let stream_length = self.bytes_sent + self.queue.waiting() as u64;
                let linger = Linger::new(self.outstanding_bytes(), stream_length, now);
                self.linger = Some(Box::new(linger));
                self.state = State::Closing { shut_down: false };
            }
            _ => {}
        }
    }

    /// Gives up with a reset. A peer that is closing would take our end of stream to mean that we had read everything.
    pub fn abort(&mut self, reason: DisconnectReason) {
        self.stream.abort();
        self.state = State::Ended(reason);
    }

    /// A write that succeeds has only reached our own kernel, so this counts what waits there too.
    fn outstanding_bytes(&self) -> usize {
        self.queue.waiting() + self.stream.unacked_bytes().unwrap_or(0)
    }

    /// Asks how the connect went, and returns the `Connected` event if it is done.
    pub fn finish_connect(&mut self, now: Instant) -> Option<Event<'static>> {
        match self.stream.addresses() {
            Ok(None) => {
                self.writable = false;
                None
            }
            Ok(Some((local, remote))) => {
                self.state = State::Open;
                self.last_heard = now;
                if self.leave_when_connected {
                    self.close(now);
                }
                let client = if self.is_stranger { remote } else { local };
                self.is_stranger = false;
                Some(Event::Connected { peer: self.id, client_port: client.port(), remote })
            }
            Err(error) => {
                self.state = State::Ended(error.into());
                None
            }
        }
    }

    /// Reads into the shared `buffer` and reports each whole message. `readable` stays set if there may be more.
    pub fn read(&mut self, buffer: &mut [u8], pool: &mut BufferPool, now: Instant, on_event: &mut dyn FnMut(Event)) {
        for _ in 0..READS_PER_TURN {
            if !self.readable || !matches!(self.state, State::Open | State::Closing { .. }) {
                self.readable = false;
                return;
            }
            let unreadable = self.stream.unreadable_bytes();
            let outcome = self.stream.read(buffer);
            if matches!(outcome, Ok(1..)) || self.stream.unreadable_bytes() > unreadable {
                let was_mid_frame = unreadable > 0 || self.deframer.is_mid_frame();
                self.hear(was_mid_frame, now);
            }
            match outcome {
                Ok(0) => self.end_of_stream(),
                Ok(count) => {
                    self.bytes_received += count as u64;
                    if self.state == State::Open {
                        self.deliver(&buffer[..count], pool, on_event);
                    }
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.readable = false,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => self.abort(error.into()),
            }
        }
    }

    fn hear(&mut self, was_mid_frame: bool, now: Instant) {
        if was_mid_frame && now >= self.last_heard + CRAWL {
            self.slow_link.get_or_insert_default().on_sign(now);
        }
        self.last_heard = now;
    }

    fn deliver(&mut self, bytes: &[u8], pool: &mut BufferPool, on_event: &mut dyn FnMut(Event)) {
        let peer = self.id;
        let result = self.deframer.feed(bytes, pool, |payload| {
            // A heartbeat has done its job by arriving.
            if !payload.is_empty() {
                on_event(Event::Message { peer, delivery: Delivery::Reliable, bytes: payload });
            }
        });
        if let Err(reason) = result {
            self.abort(reason);
        }
    }

    fn end_of_stream(&mut self) {
        self.state = match self.state {
            // Only a peer that closes in answer to our own end of stream has seen all that came before it.
            State::Closing { shut_down: true } if !self.has_lost_bytes && self.outstanding_bytes() == 0 => {
                State::PeerClosed(DisconnectReason::Local)
            }
            State::Closing { .. } => State::PeerClosed(DisconnectReason::ClosedByPeer),
            _ if self.deframer.is_mid_frame() => State::PeerClosed(DisconnectReason::ClosedMidMessage),
            _ => State::PeerClosed(DisconnectReason::ClosedByPeer),
        };
    }

    /// Writes until the queue is empty or the kernel is full, and then takes the next step of a close.
    pub fn write(&mut self, pool: &mut BufferPool, now: Instant) {
        if self.write_queue(pool) {
            self.last_sent = now;
        }
        match self.state {
            _ if self.queue.waiting() > 0 => {}
            State::PeerClosed(reason) => self.state = State::Ended(reason),
            State::Closing { shut_down: false } => {
                self.stream.shut_down();
                self.state = State::Closing { shut_down: true };
            }
            _ => {}
        }
    }

    /// Returns whether the kernel took anything.
    pub fn write_queue(&mut self, pool: &mut BufferPool) -> bool {
        let before = self.bytes_sent;
        while self.writable && self.queue.waiting() > 0 && self.state != State::Connecting {
            match self.queue.write_to(&mut self.stream, pool) {
                Ok(count) => self.bytes_sent += count as u64,
                // The kernel's buffer is full. Do not wait and do not retry: mio says when there is room.
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.writable = false,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                // The peer is gone, but its last messages may still be unread. Reading ends the connection.
                Err(_) => {
                    self.queue = SendQueue::default();
                    self.has_lost_bytes = true;
                    self.readable = true;
                }
            }
        }
        self.bytes_sent > before
    }

    /// When the connection ends unless something happens, and why.
    fn gives_up(&self, config: &Config) -> (Instant, DisconnectReason) {
        let wait_from = |since: Instant| {
            let on_a_slow_link = self.slow_link.as_ref().and_then(|link| link.gives_up(since, config.idle_timeout));
            on_a_slow_link.unwrap_or(since + config.idle_timeout)
        };
        match (self.state, &self.linger) {
            (State::Connecting, _) if self.is_stranger => {
                (self.last_heard + config.connect_timeout.min(HALF_OPEN_LASTS), DisconnectReason::NoAnswer)
            }
            (State::Connecting, _) => (self.last_heard + config.connect_timeout, DisconnectReason::NoAnswer),
            (State::Closing { .. }, Some(linger)) => {
                let still_talks = self.last_heard > linger.last_progress + config.heartbeat;
                let reason = if still_talks { DisconnectReason::Stalled } else { DisconnectReason::TimedOut };
                (wait_from(linger.last_progress), reason)
            }
            (State::PeerClosed(reason), _) => (wait_from(self.last_sent.max(self.last_heard)), reason),
            _ => (wait_from(self.last_heard), DisconnectReason::TimedOut),
        }
    }

    /// Our own loop has stood still, which is no silence of the peer's.
    pub fn excuse(&mut self, pause: Duration, now: Instant) {
        self.last_heard = now.min(self.last_heard + pause);
        if let Some(linger) = &mut self.linger {
            linger.last_progress = now;
        }
    }

    /// Sees how far our bytes have got, which is what a closing connection and a slow link are judged by.
    fn note_progress(&mut self, now: Instant) {
        if let Some(mut linger) = self.linger.take() {
            linger.update(self.outstanding_bytes(), self.last_heard, now);
            self.linger = Some(linger);
        }
        let unacked = self.stream.unacked_bytes().unwrap_or(0);
        if unacked > 0 {
            let acked = self.bytes_sent.saturating_sub(unacked as u64);
            let written = Written { at: now, taken: self.bytes_sent, acked };
            self.slow_link.get_or_insert_default().look_at(written);
        }
    }

    /// Gives up on a silent peer or queues a heartbeat, if it is time. Returns when to call again.
    pub fn run_timers(&mut self, config: &Config, pool: &mut BufferPool, now: Instant) -> Instant {
        self.note_progress(now);
        let (give_up_at, reason) = self.gives_up(config);
        match self.state {
            State::Ended(_) => {}
            State::Open if now >= give_up_at => self.abort(reason),
            _ if now >= give_up_at => self.state = State::Ended(reason),
            State::Open if now >= self.last_sent + config.heartbeat => {
                if self.queue.waiting() == 0 {
                    self.queue.push(&[], pool);
                }
                self.last_sent = now;
            }
            _ => {}
        }
        match self.state {
            State::Open => give_up_at.min(self.last_sent + config.heartbeat),
            _ => give_up_at.min(now + config.heartbeat),
        }
    }
}
