//! The one way to make a [`Network`]. Its limits, its clock and its security are each a choice of their own.

use std::io;
use std::time::Instant;

use mio::Poll;

use super::network::{Clock, Network, Transports};
use super::observer::{Observer, Watcher};
#[cfg(feature = "secure")]
use crate::meet::{TransportVia, Via};
use crate::sim::Sim;
use crate::sys::Waker;
#[cfg(feature = "secure")]
use crate::transport::Code;
use crate::transport::tcp::Streams;
use crate::transport::udp::{MioSockets, Sockets};
use crate::transport::{Config, TransportTcp, TransportUdp};

const TOKENS_EACH: usize = 1 << 20;

/// Makes a [`Network`]. With no other call, that is the system's sockets and clock, in the clear, with the usual limits.
///
/// ```
/// use socketlab::multiplayer::{Config, Network};
/// use socketlab::sim::Sim;
/// use std::time::Duration;
///
/// let sim = Sim::new("mobile".parse()?, 1);
/// let impatient = Config::with_timeout(Duration::from_secs(2));
/// let network = Network::builder().config(impatient).simulated(&sim).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct NetworkBuilder {
    config: Config,
    sim: Option<Sim>,
    security: Security,
    watcher: Watcher,
}

#[derive(Default)]
enum Security {
    #[default]
    Plain,
    #[cfg(feature = "secure")]
    Code(Code),
    #[cfg(feature = "secure")]
    Via(Via),
}

impl NetworkBuilder {
    /// Other limits and timers than the usual.
    pub fn config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// The simulator's sockets and clock. On these `receive` never waits.
    pub fn simulated(self, sim: &Sim) -> Self {
        Self { sim: Some(sim.clone()), ..self }
    }

    /// Encrypts every connection. A server takes only clients with the same code, and a client only such a server.
    #[cfg(feature = "secure")]
    pub fn secure(self, code: &Code) -> Self {
        Self { security: Security::Code(code.clone()), ..self }
    }

    /// In place of [`Self::secure`]: the same with the code of `via`, and UDP goes through home routers.
    ///
    /// A server also opens its code's room at the rendezvous. A client joins that room: connect it to `via.rendezvous`,
    /// over UDP.
    #[cfg(feature = "secure")]
    pub fn via(self, via: &Via) -> Self {
        Self { security: Security::Via(via.clone()), ..self }
    }

    /// Tells `observer` of all that happens.
    pub fn observer(self, observer: impl Observer + 'static) -> Self {
        Self { watcher: Watcher(Some(Box::new(observer))), ..self }
    }

    /// It opens no socket yet. A simulated one cannot fail.
    pub fn build(mut self) -> io::Result<Network> {
        match self.sim.take() {
            Some(sim) => Ok(self.build_on(sim)),
            None => self.build_real(),
        }
    }

    fn build_real(self) -> io::Result<Network> {
        let poll = Poll::new()?;
        let tcp = TransportTcp::new(poll.registry(), 0..TOKENS_EACH, self.config)?;
        let sockets = MioSockets::new(poll.registry(), TOKENS_EACH..2 * TOKENS_EACH)?;
        let waker = Waker::new(poll.registry())?;
        Ok(self.assemble(tcp, sockets, Clock::Real { poll, now: Instant::now() }, waker))
    }

    fn build_on(self, sim: Sim) -> Network {
        let tcp = sim.tcp(self.config);
        let sockets = sim.sockets();
        self.assemble(tcp, sockets, Clock::Simulated(sim), Waker::default())
    }

    fn assemble<S, D>(self, tcp: TransportTcp<S>, sockets: D, clock: Clock, waker: Waker) -> Network
    where
        S: Streams<Stream: Send + Sync> + Send + Sync + 'static,
        D: Sockets + Send + Sync + 'static,
    {
        let transports = match &self.security {
            Security::Plain => Transports::new(tcp, TransportUdp::over(sockets, self.config)),
            #[cfg(feature = "secure")]
            Security::Code(code) => {
                let udp = TransportUdp::over(sockets, self.config);
                Transports::new(tcp.with_code(code), udp.with_code(code))
            }
            #[cfg(feature = "secure")]
            Security::Via(via) => {
                let udp = TransportVia::new(sockets, via, self.config, clock.now());
                Transports::new(tcp.with_code(&via.code), udp)
            }
        };
        Network::new(transports, clock, waker, self.watcher, self.config.idle_timeout)
    }
}

impl Network {
    /// For any mix of limits, simulation, encryption and an observer. The other constructors are short for the usual ones.
    pub fn builder() -> NetworkBuilder {
        NetworkBuilder::default()
    }

    /// The system's sockets and clock.
    pub fn open(config: Config) -> io::Result<Self> {
        Self::builder().config(config).build()
    }

    /// The simulator's sockets and clock. On these `receive` never waits.
    pub fn simulated(sim: &Sim) -> Self {
        Self::builder().build_on(sim.clone())
    }
}

#[cfg(feature = "secure")]
impl Network {
    /// As [`Self::open`], but [encrypted](NetworkBuilder::secure). Nothing else in a game changes.
    ///
    /// ```
    /// use socketlab::multiplayer::{Client, Code, Config, Message, Network, Protocol, Server, TransportKind};
    /// # #[derive(serde::Serialize, serde::Deserialize)]
    /// # struct Note;
    /// # impl Message for Note {}
    /// # struct Notes;
    /// # impl Protocol for Notes {
    /// #     const NAME: &str = "notes";
    /// #     type ToServer = Note;
    /// #     type ToClient = Note;
    /// # }
    ///
    /// let code = Code::random();
    /// let server = Server::<Notes>::listen_on(Network::secure(Config::default(), &code)?, "127.0.0.1:0")?;
    ///
    /// // The host has told a friend the code.
    /// let network = Network::secure(Config::default(), &code.to_string().parse()?)?;
    /// let client = Client::<Notes>::connect_on(network, server.address(), "Ann", TransportKind::Udp)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn secure(config: Config, code: &Code) -> io::Result<Self> {
        Self::builder().config(config).secure(code).build()
    }

    /// The same in the simulator.
    pub fn simulated_secure(sim: &Sim, code: &Code) -> Self {
        Self::builder().secure(code).build_on(sim.clone())
    }

    /// A secure network whose UDP goes [through home routers](NetworkBuilder::via).
    pub fn via(config: Config, via: &Via) -> io::Result<Self> {
        Self::builder().config(config).via(via).build()
    }

    /// The same on a machine of the simulator's. See [`Sim::add_home`].
    pub fn simulated_via(sim: &Sim, via: &Via) -> Self {
        Self::builder().via(via).build_on(sim.clone())
    }
}
