//! The handshake of a secure TCP connection. To the transport it is simply a connect that takes longer.
//!
//! ```text
//! client                                   server
//!   00 00 00 34 "SLBN" offer:48     ──▶
//!                                   ◀──    the same with the answer; or "NOPE", or "CODE" if that was no offer
//!   an empty record                 ──▶    only the offer's maker could seal this, so now there is a peer
//! ```
//!
//! An offer is framed as a message, so a server that is not secure answers it, and the client can tell.

use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;

use super::framing::CODE_NEEDED;
use super::sealed::{Buffered, Records};
use super::streams::{Ready, Stream, Streams};
use crate::transport::secure::{HandshakeMessage, Initiator, Key};
use crate::transport::{DisconnectReason, Stats};

const CONTEXT: &[u8] = b"socketlab tcp";
const HEADING: &[u8] = b"\0\0\0\x34SLBN";
const WRONG_CODE: &[u8] = b"NOPE";
const HANDSHAKE_READ: usize = 1024;
/// What a refused client sends is read only to be thrown away, and a flood of it gets no further turn.
const MAX_AFTER_REFUSAL: usize = 1 << 16;

/// Streams that are sealed under a code. See [`super::TransportTcp::with_code`].
pub struct SecureStreams<S> {
    pub(super) streams: S,
    pub(super) key: Key,
}

/// One of [`SecureStreams`].
pub struct SecureStream<S> {
    io: Buffered<S>,
    phase: Phase,
    /// Our half is to end as soon as `outgoing` has gone.
    owes_shutdown: bool,
}

enum Phase {
    Offered(Initiator),
    AwaitsOffer(Key),
    Answered(Records),
    /// Closing with bytes unread would send a reset, which can destroy the refusal. So the client closes first.
    Refusing,
    Open(Records),
}

/// What the first bytes of a stream have turned out to be.
enum Opening {
    Unfinished,
    Handshake(HandshakeMessage),
    SomethingElse,
}

impl<S: Streams> Streams for SecureStreams<S> {
    type Stream = SecureStream<S::Stream>;

    fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        self.streams.listen(address)
    }

    fn stop_listening(&mut self) {
        self.streams.stop_listening();
    }

    fn accept(&mut self, slot: usize) -> io::Result<(Self::Stream, SocketAddr)> {
        let (stream, remote) = self.streams.accept(slot)?;
        let phase = Phase::AwaitsOffer(self.key.clone());
        Ok((SecureStream::new(stream, phase, Vec::new()), remote))
    }

    fn connect(&mut self, slot: usize, server: SocketAddr) -> io::Result<Self::Stream> {
        let (initiator, offer) = self.key.offer(CONTEXT);
        let stream = self.streams.connect(slot, server)?;
        let outgoing = [HEADING, &offer].concat();
        Ok(SecureStream::new(stream, Phase::Offered(initiator), outgoing))
    }

    fn close(&mut self, mut stream: Self::Stream) {
        // A goodbye is answered with one, which tells the leaver that everything arrived.
        if matches!(&stream.phase, Phase::Open(records) if records.has_heard_goodbye) {
            stream.shut_down();
        }
        self.streams.close(stream.io.stream);
    }

    fn ready(&mut self, events: &mio::Events, found: &mut dyn FnMut(Ready)) {
        // A handshake moves on when bytes come, and a goodbye that is held up goes out during a read.
        self.streams.ready(events, &mut |ready| match ready {
            Ready::Stream { slot, readable, writable } => {
                let either = readable || writable;
                found(Ready::Stream { slot, readable: either, writable: either });
            }
            Ready::Listener => found(ready),
        });
    }
}

impl<S: Stream> SecureStream<S> {
    fn new(stream: S, phase: Phase, outgoing: Vec<u8>) -> Self {
        Self { io: Buffered { stream, incoming: Vec::new(), outgoing }, phase, owes_shutdown: false }
    }

    /// Ends in `WouldBlock` unless the handshake is over.
    fn shake_hands(&mut self) -> io::Result<()> {
        loop {
            self.phase = match std::mem::replace(&mut self.phase, Phase::Refusing) {
                Phase::Offered(initiator) => self.take_answer(initiator)?,
                Phase::AwaitsOffer(key) => self.take_offer(key),
                Phase::Answered(records) => self.take_first_record(records)?,
                phase => phase,
            };
            self.send_what_waits()?;
            match self.phase {
                Phase::Open(_) => return Ok(()),
                Phase::Refusing if self.io.incoming.len() > MAX_AFTER_REFUSAL => {
                    return Err(ErrorKind::InvalidData.into());
                }
                _ => self.io.fill(&mut [0; HANDSHAKE_READ])?,
            }
        }
    }

    fn take_opening(&mut self) -> Opening {
        let incoming = &mut self.io.incoming;
        if incoming.iter().zip(HEADING).any(|(came, wanted)| came != wanted) {
            return Opening::SomethingElse;
        }
        let Some(body) = incoming.strip_prefix(HEADING) else { return Opening::Unfinished };
        let Some(&message) = body.first_chunk() else { return Opening::Unfinished };
        incoming.drain(..HEADING.len() + size_of::<HandshakeMessage>());
        Opening::Handshake(message)
    }

    fn take_offer(&mut self, key: Key) -> Phase {
        let offer = match self.take_opening() {
            Opening::Unfinished => return Phase::AwaitsOffer(key),
            Opening::Handshake(offer) => offer,
            Opening::SomethingElse => return self.refuse(&CODE_NEEDED),
        };
        let Some((cipher, answer)) = key.answer(CONTEXT, &offer) else { return self.refuse(WRONG_CODE) };
        self.io.outgoing = [HEADING, &answer].concat();
        Phase::Answered(Records::new(cipher))
    }

    fn refuse(&mut self, refusal: &[u8]) -> Phase {
        self.io.outgoing = refusal.to_vec();
        self.owes_shutdown = true;
        Phase::Refusing
    }

    fn take_answer(&mut self, initiator: Initiator) -> io::Result<Phase> {
        let answer = match self.take_opening() {
            Opening::Unfinished => return Ok(Phase::Offered(initiator)),
            Opening::Handshake(answer) => answer,
            Opening::SomethingElse => {
                let is_refusal = self.io.incoming[0] == WRONG_CODE[0];
                let reason = if is_refusal { DisconnectReason::WrongCode } else { DisconnectReason::NotSecure };
                return Err(io::Error::other(reason));
            }
        };
        let cipher = initiator.finish(&answer).map_err(|_| io::Error::other(DisconnectReason::Tampered))?;
        let mut records = Records::new(cipher);
        records.seal(&[], &mut self.io.outgoing);
        Ok(Phase::Open(records))
    }

    fn take_first_record(&mut self, mut records: Records) -> io::Result<Phase> {
        let mut rest = &self.io.incoming[..];
        if records.open(&mut rest, &mut [])?.is_none() {
            return Ok(Phase::Answered(records));
        }
        self.io.incoming = rest.to_vec();
        Ok(Phase::Open(records))
    }

    fn send_what_waits(&mut self) -> io::Result<()> {
        self.io.drain()?;
        if self.owes_shutdown {
            self.owes_shutdown = false;
            self.io.stream.shut_down();
        }
        Ok(())
    }
}

impl<S: Stream> Read for SecureStream<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.owes_shutdown {
            let _ = self.send_what_waits();
        }
        let Phase::Open(records) = &mut self.phase else { return Err(ErrorKind::NotConnected.into()) };
        records.read(&mut self.io, buffer)
    }
}

impl<S: Stream> Write for SecureStream<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Phase::Open(records) = &mut self.phase else { return Err(ErrorKind::NotConnected.into()) };
        records.write(&mut self.io, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.io.drain()
    }
}

impl<S: Stream> Stream for SecureStream<S> {
    const HAS_HANDSHAKE: bool = true;

    fn addresses(&mut self) -> io::Result<Option<(SocketAddr, SocketAddr)>> {
        let Some(addresses) = self.io.stream.addresses()? else { return Ok(None) };
        match self.shake_hands() {
            Ok(()) => Ok(Some(addresses)),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn shut_down(&mut self) {
        if let Phase::Open(records) = &mut self.phase
            && !records.has_said_goodbye
        {
            records.has_said_goodbye = true;
            records.seal(&[], &mut self.io.outgoing);
            self.owes_shutdown = true;
        }
        let _ = self.send_what_waits();
    }

    fn abort(&mut self) {
        self.io.stream.abort();
    }

    fn unacked_bytes(&self) -> Option<usize> {
        Some(self.io.stream.unacked_bytes()? + self.io.outgoing.len())
    }

    fn unreadable_bytes(&self) -> usize {
        self.io.incoming.len()
    }

    fn stats(&self) -> Stats {
        self.io.stream.stats()
    }
}
