//! From a connection to the socket. One peer's datagrams are laid end to end, so that one system call can take many.

use std::time::Instant;

use super::layer::Layer;
use super::packet::{Packet, Session};
use super::peer::Peer;

#[derive(Debug, Default)]
pub struct Outbox {
    /// Where a packet's chunks are put together.
    body: Vec<u8>,
    datagrams: Vec<u8>,
    sizes: Vec<usize>,
}

impl Outbox {
    /// Takes up to `most` datagrams from the peer, and returns whether that was all that it had.
    pub fn fill(&mut self, peer: &mut Peer, layer: &mut dyn Layer, most: usize, now: Instant) -> bool {
        self.datagrams.clear();
        self.sizes.clear();
        while self.sizes.len() < most {
            let start = self.datagrams.len();
            if !peer.connection.transmit(&mut self.body, &mut self.datagrams, now) {
                return true;
            }
            layer.wrap(peer, &mut self.datagrams, start, now);
            let size = self.datagrams.len() - start;
            if size > 0 {
                self.sizes.push(size);
                peer.bytes_sent += size as u64;
            }
        }
        false
    }

    /// What `fill` took, as runs of datagrams of one size, each with that size.
    pub fn runs(&self) -> impl Iterator<Item = (&[u8], usize)> {
        let mut rest = &self.datagrams[..];
        self.sizes.chunk_by(|a, b| a == b).map(move |run| {
            let size = run[0];
            let (datagrams, after) = rest.split_at(size * run.len());
            rest = after;
            (datagrams, size)
        })
    }

    /// One packet by itself.
    pub fn single(&mut self, packet: Packet<'_>, session: Session) -> &mut Vec<u8> {
        self.datagrams.clear();
        packet.write(session, &mut self.datagrams);
        &mut self.datagrams
    }
}
