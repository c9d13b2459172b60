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

    /// What `fill` took, in runs that one call can send, each with the size of its datagrams.
    pub fn runs(&self) -> impl Iterator<Item = (&[u8], usize)> {
        let mut datagrams = &self.datagrams[..];
        let mut sizes = &self.sizes[..];
        std::iter::from_fn(move || {
            let run = sizes.split_off(..run_length(sizes)?)?;
            let bytes: usize = run.iter().sum();
            Some((datagrams.split_off(..bytes)?, run[0]))
        })
    }

    /// One packet by itself.
    pub fn single(&mut self, packet: Packet<'_>, session: Session) -> &mut Vec<u8> {
        self.datagrams.clear();
        packet.write(session, &mut self.datagrams);
        &mut self.datagrams
    }
}

/// How many of these datagrams make the first run: those of one size, and then a shorter one such as a message's end.
fn run_length(sizes: &[usize]) -> Option<usize> {
    let first = sizes.first()?;
    let equal = sizes.iter().take_while(|&size| size == first).count();
    let has_shorter_end = sizes.get(equal).is_some_and(|next| next < first);
    Some(equal + usize::from(has_shorter_end))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn cutting_each_run_at_its_size_gives_the_datagrams_back(sizes in prop::collection::vec(1..4usize, 0..12)) {
            let datagrams: Vec<Vec<u8>> = (0..).zip(&sizes).map(|(mark, &size)| vec![mark; size]).collect();
            let outbox = Outbox { body: Vec::new(), datagrams: datagrams.concat(), sizes };
            let cut: Vec<&[u8]> = outbox.runs().flat_map(|(run, size)| run.chunks(size)).collect();
            prop_assert_eq!(cut, datagrams);
        }
    }
}
