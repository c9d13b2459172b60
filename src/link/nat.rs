//! A model of a home router. It gives what goes out a public address, and lets in only what looks like an answer.
//!
//! RFC 4787 tells routers apart by two habits: when a packet gets a new *mapping*, and whom a mapping *lets in*.
//!
//! | Kind | A mapping is for | It lets in |
//! |---|---|---|
//! | `full-cone` | one inside address | anyone |
//! | `restricted` | the same | any port of a machine that it has sent to |
//! | `port-restricted` | the same | the very addresses that it has sent to |
//! | `symmetric` | one inside address and one destination | that destination |

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;
use std::time::{Duration, Instant};

/// A mapping that has sent nothing for this long is forgotten. The RFC asks for two minutes, and many routers give this.
pub const MAPPING_LASTS: Duration = Duration::from_secs(30);
const FIRST_PORT: u16 = 50_001;

/// How a [`Router`] behaves, from the most open to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RouterKind {
    /// The machine has the public address itself.
    None,
    FullCone,
    Restricted,
    PortRestricted,
    Symmetric,
}

impl RouterKind {
    pub const ALL: [Self; 5] = [Self::None, Self::FullCone, Self::Restricted, Self::PortRestricted, Self::Symmetric];
}

impl fmt::Display for RouterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::None => "none",
            Self::FullCone => "full-cone",
            Self::Restricted => "restricted",
            Self::PortRestricted => "port-restricted",
            Self::Symmetric => "symmetric",
        })
    }
}

impl FromStr for RouterKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let kind = Self::ALL.into_iter().find(|kind| kind.to_string().eq_ignore_ascii_case(text.trim()));
        kind.ok_or_else(|| {
            let names = Self::ALL.map(|kind| kind.to_string()).join(", ");
            format!("{text:?} is no router; use {names}")
        })
    }
}

/// One row of a router's table.
#[derive(Clone, Debug, PartialEq)]
pub struct Mapping {
    pub inside: SocketAddr,
    pub port: u16,
    pub sent_to: Vec<SocketAddr>,
    last_sent: Instant,
}

/// Why a router dropped a packet from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TurnedAway {
    #[error("no such port")]
    NoMapping,
    #[error("not sent to")]
    Filtered,
}

/// A router with no I/O. [`crate::sim::Sim::add_home`] puts one in front of simulated machines.
///
/// ```
/// use socketlab::link::{Router, RouterKind, TurnedAway};
///
/// let ann = "192.168.1.2:7000".parse()?;
/// let server = "203.0.113.9:3478".parse()?;
/// let bo = "203.0.113.2:7000".parse()?;
/// let now = std::time::Instant::now();
/// let mut router = Router::new(RouterKind::Restricted, "203.0.113.1".parse()?);
/// let public = router.send(ann, server, now);
/// assert_eq!(router.receive(bo, public, now), Err(TurnedAway::Filtered));
/// router.send(ann, bo, now);
/// assert_eq!(router.receive(bo, public, now), Ok(ann));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Router {
    pub kind: RouterKind,
    pub public: IpAddr,
    table: Vec<Mapping>,
    next_port: u16,
}

impl Router {
    /// With an empty table.
    pub fn new(kind: RouterKind, public: IpAddr) -> Self {
        Self { kind, public, table: Vec::new(), next_port: FIRST_PORT }
    }

    /// A packet goes out. Returns the address that it then seems to come from.
    pub fn send(&mut self, from: SocketAddr, to: SocketAddr, now: Instant) -> SocketAddr {
        if self.kind == RouterKind::None {
            return from;
        }
        self.table.retain(|mapping| now < mapping.last_sent + MAPPING_LASTS);
        let serves_any_destination = self.kind != RouterKind::Symmetric;
        let fits = |mapping: &Mapping| mapping.inside == from && (serves_any_destination || mapping.sent_to == [to]);
        let index = match self.table.iter().position(fits) {
            Some(index) => index,
            None => self.add_mapping(from, now),
        };
        let mapping = &mut self.table[index];
        mapping.last_sent = now;
        if !mapping.sent_to.contains(&to) {
            mapping.sent_to.push(to);
        }
        SocketAddr::new(self.public, mapping.port)
    }

    /// Returns its place in the table.
    fn add_mapping(&mut self, inside: SocketAddr, now: Instant) -> usize {
        self.table.push(Mapping { inside, port: self.next_port, sent_to: Vec::new(), last_sent: now });
        self.next_port = self.next_port.checked_add(1).unwrap_or(FIRST_PORT);
        self.table.len() - 1
    }

    /// A packet comes from outside. Returns whom it is passed on to. It keeps no mapping alive.
    pub fn receive(&self, from: SocketAddr, to: SocketAddr, now: Instant) -> Result<SocketAddr, TurnedAway> {
        if self.kind == RouterKind::None {
            return Ok(to);
        }
        let mapping = self.table(now).find(|mapping| mapping.port == to.port()).ok_or(TurnedAway::NoMapping)?;
        let is_let_in = match self.kind {
            RouterKind::None | RouterKind::FullCone => true,
            RouterKind::Restricted => mapping.sent_to.iter().any(|known| known.ip() == from.ip()),
            RouterKind::PortRestricted | RouterKind::Symmetric => mapping.sent_to.contains(&from),
        };
        if is_let_in { Ok(mapping.inside) } else { Err(TurnedAway::Filtered) }
    }

    /// The mappings that hold at this time.
    pub fn table(&self, now: Instant) -> impl Iterator<Item = &Mapping> {
        self.table.iter().filter(move |mapping| now < mapping.last_sent + MAPPING_LASTS)
    }

    /// As when it restarts. The next packet out gets another port.
    pub fn forget(&mut self) {
        self.table.clear();
    }
}
