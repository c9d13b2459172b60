//! Hole punching, towards one peer. A router lets in what looks like an answer, so both ends send at once.
//!
//! ```text
//! Ann ──probe──▶ her router ─────────✗ Bo's router      dropped, but hers now takes packets from Bo
//! Ann ◀───────── her router ◀──────── Bo's router ◀──probe── Bo
//! Ann ──ack────────────────────────────────────────────────▶ Bo       so Bo has a way, and Ann's next probe finds it too
//! ```
//!
//! Probes go on along the way that was found. They keep both mappings alive, and show when it has closed and when it
//! has opened again.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::candidates::{Candidates, Provenance};
use super::notes::{Size, Stamp};
use super::size_check::SizeCheck;
use super::via::PeerPath;

const PROBE_EVERY: Duration = Duration::from_millis(100);
const ATTEMPT_LASTS: Duration = Duration::from_secs(2);
const KEEP_ALIVE: Duration = Duration::from_millis(400);
/// How often to probe while the network seems to be down, and along a way that has closed.
const RETRY: Duration = Duration::from_secs(1);
/// A way that has not answered for this long has closed.
const SILENCE: Duration = Duration::from_secs(2);
/// With nothing through the relay either for this long, lost probes say nothing of the routers.
const RELAY_SILENCE: Duration = Duration::from_secs(1);
/// An answer to an older probe than this may be a recording.
const OLDEST_ANSWER_MS: u64 = 8_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    /// There are no addresses yet, or none worked.
    Idle,
    Probing {
        until: Instant,
    },
    Direct {
        address: SocketAddr,
        last_ack: Instant,
    },
}

pub struct Probe {
    pub to: SocketAddr,
    pub size: Size,
}

pub struct Puncher {
    state: State,
    pub candidates: Candidates,
    /// The latest way that answered, even if it no longer does.
    pub last_way: Option<SocketAddr>,
    pub size_check: SizeCheck,
    /// Where a probe of theirs came from while we were idle. It gets one of ours.
    owed_probe: Option<SocketAddr>,
    relay_heard: Instant,
    last_probe: Option<Instant>,
}

impl Puncher {
    pub fn new(now: Instant) -> Self {
        Self {
            state: State::Idle,
            candidates: Candidates::default(),
            last_way: None,
            size_check: SizeCheck::new(now),
            owed_probe: None,
            relay_heard: now,
            last_probe: None,
        }
    }

    /// Something has changed, such as either end's address.
    pub fn try_again(&mut self, now: Instant) {
        if !matches!(self.state, State::Direct { .. }) && !self.candidates.addresses.is_empty() {
            self.state = State::Probing { until: now + ATTEMPT_LASTS };
        }
    }

    /// A note has come through the relay. If that ends a silence, the probes so far never had a chance.
    pub fn on_relayed_note(&mut self, now: Instant) {
        if self.is_probing() && self.seems_offline(now) {
            self.try_again(now);
        }
        self.relay_heard = now;
    }

    pub fn on_probe(&mut self, from: SocketAddr, stamp: Stamp, now: Instant) -> Provenance {
        let provenance = self.candidates.on_probe(from, stamp);
        match provenance {
            Provenance::FreshFromNewAddress => self.try_again(now),
            Provenance::Fresh if self.state == State::Idle => self.owed_probe = Some(from),
            Provenance::Fresh | Provenance::Old | Provenance::Doubtful => {}
        }
        provenance
    }

    /// Only an answer shows that a way is open in both directions. A probe of theirs shows one.
    pub fn on_ack(&mut self, from: SocketAddr, stamp: Stamp, size: Size, clock: Stamp, now: Instant) {
        let is_fresh = clock.0.checked_sub(stamp.0).is_some_and(|age| age < OLDEST_ANSWER_MS);
        let is_known = self.candidates.addresses.contains(&from) || self.last_way == Some(from);
        let is_another_way = self.open_way().is_some_and(|address| address != from);
        if !is_fresh || !is_known || is_another_way {
            return;
        }
        self.state = State::Direct { address: from, last_ack: now };
        if self.last_way != Some(from) {
            self.last_way = Some(from);
            self.size_check = SizeCheck::new(now);
        }
        match size {
            Size::Small => self.size_check.on_small_ack(stamp, now),
            Size::Full => self.size_check.on_full_ack(now),
        }
    }

    /// The probes to send now, which get the stamp `clock`.
    pub fn poll(&mut self, clock: Stamp, now: Instant) -> Vec<Probe> {
        if self.deadline(now).is_none_or(|due| now < due) {
            return Vec::new();
        }
        self.last_probe = Some(now);
        match self.state {
            State::Probing { until } if now >= until && !self.seems_offline(now) => self.state = State::Idle,
            State::Direct { last_ack, .. } if now >= last_ack + SILENCE => {
                self.state = State::Probing { until: now + ATTEMPT_LASTS };
            }
            _ => {}
        }
        let small = |to| Probe { to, size: Size::Small };
        match self.state {
            State::Idle => match self.owed_probe.take().or(self.last_way) {
                Some(address) => vec![small(address)],
                None => Vec::new(),
            },
            State::Probing { .. } => self.candidates.addresses.iter().copied().map(small).collect(),
            State::Direct { address, .. } if self.size_check.take_probe(clock, now) => {
                vec![small(address), Probe { to: address, size: Size::Full }]
            }
            State::Direct { address, .. } => vec![small(address)],
        }
    }

    pub fn deadline(&self, now: Instant) -> Option<Instant> {
        let pause = match self.state {
            State::Idle if self.owed_probe.is_some() => PROBE_EVERY,
            State::Idle if self.last_way.is_some() => RETRY,
            State::Idle => return None,
            State::Probing { .. } if self.seems_offline(now) => RETRY,
            State::Probing { .. } => PROBE_EVERY,
            State::Direct { .. } if self.size_check.is_in_doubt() => PROBE_EVERY,
            State::Direct { .. } => KEEP_ALIVE,
        };
        Some(self.last_probe.map_or(now, |last| last + pause))
    }

    pub fn is_probing(&self) -> bool {
        matches!(self.state, State::Probing { .. })
    }

    /// The way that answers now, whatever size it carries.
    pub fn open_way(&self) -> Option<SocketAddr> {
        if let State::Direct { address, .. } = self.state { Some(address) } else { None }
    }

    pub fn path(&self) -> PeerPath {
        match self.state {
            State::Direct { .. } if self.size_check.is_too_narrow() => PeerPath::TooNarrow,
            State::Direct { address, .. } => PeerPath::Direct(address),
            State::Idle if self.last_way.is_some() => PeerPath::Lost,
            State::Idle if !self.candidates.addresses.is_empty() => PeerPath::Relay,
            State::Idle | State::Probing { .. } => PeerPath::Punching,
        }
    }

    fn seems_offline(&self, now: Instant) -> bool {
        now >= self.relay_heard + RELAY_SILENCE
    }
}
