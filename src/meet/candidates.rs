//! The addresses at which a peer may be, and so the only ones that are probed or answered.
//!
//! Two are what the peer told us. Others are where its probes came from, but anyone who has seen a probe can send it
//! again from any address. So that counts only if the probe is newer than all before it, and came from the peer's own
//! public machine or from a private network.
//!
//! One hole is left. The peer has its public address from the rendezvous, which can lie. The address that it names
//! then gets small probes, of which `meeting.rs` allows 40 a second.

use std::net::{IpAddr, SocketAddr};

use super::notes::Stamp;

/// The two that the peer told us, and two that its probes came from.
const MAX_CANDIDATES: usize = 4;

#[derive(Default)]
pub struct Candidates {
    /// Newest first.
    pub addresses: Vec<SocketAddr>,
    /// Where its probes have come from, and so where its game's packets may.
    pub sources: Vec<SocketAddr>,
    public_ip: Option<IpAddr>,
    newest_probe: Option<Stamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// It gets no answer, and changes nothing.
    Doubtful,
    /// A late one, from an address that we have already.
    Old,
    Fresh,
    FreshFromNewAddress,
}

impl Candidates {
    /// The private one is for two players behind the same router.
    pub fn on_told(&mut self, public: SocketAddr, private: SocketAddr) {
        self.public_ip = Some(public.ip());
        for address in [public, private].into_iter().filter(|address| !address.ip().is_unspecified()) {
            remember(&mut self.addresses, address);
        }
    }

    /// Behind a symmetric router, the port that the rendezvous saw is for the rendezvous alone. Where a probe really
    /// came from is then the only address that is any use.
    pub fn on_probe(&mut self, from: SocketAddr, stamp: Stamp) -> Provenance {
        let is_fresh = self.newest_probe < Some(stamp);
        let may_be_theirs = self.public_ip.is_some_and(|public| from.ip() == public || is_private(from.ip()));
        let provenance = match (self.addresses.contains(&from), is_fresh) {
            (true, true) => Provenance::Fresh,
            (true, false) => Provenance::Old,
            (false, true) if may_be_theirs => Provenance::FreshFromNewAddress,
            (false, _) => return Provenance::Doubtful,
        };
        self.newest_probe = self.newest_probe.max(Some(stamp));
        remember(&mut self.addresses, from);
        remember(&mut self.sources, from);
        provenance
    }
}

fn is_private(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => ip.is_private(),
        IpAddr::V6(ip) => ip.is_unique_local(),
    }
}

fn remember(addresses: &mut Vec<SocketAddr>, address: SocketAddr) {
    if !addresses.contains(&address) {
        addresses.truncate(MAX_CANDIDATES - 1);
        addresses.insert(0, address);
    }
}
