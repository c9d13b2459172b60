//! The handle to a wire, and the one thread behind it, which sleeps until a packet comes in or one is due out.

use std::fmt;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mio::Registry;

use super::medium::Medium;
use super::model::Relay;
use super::observer::Observer;
use super::{Change, ClientStats, Direction, Link, LinkSpec, Schedule, Tap, WireStats};
use crate::sys::{Reactor, Waker, earliest, timer_resolution};

/// The longest that dropping a [`Wire`] waits for what is still in flight.
const LINGER: Duration = Duration::from_secs(3);

/// How a [`Wire`] makes its trouble. Every report says which it used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WireKind {
    /// Real IP packets are dropped, and the kernel's TCP resends them.
    Kernel,
    /// Datagrams are really dropped; TCP's loss is modelled.
    Model,
}

impl fmt::Display for WireKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Kernel => "kernel",
            Self::Model => "model",
        })
    }
}

/// What a measurement needs of a wire and a game does not.
#[derive(Default)]
pub struct WireOptions {
    /// Kernel wire: all connections share one pair of queues, and so compete for one `rate`.
    pub shared_queues: bool,
    /// Model wire: models senders that leave Nagle's algorithm on. A relay cannot see that option on their sockets.
    pub nagle: bool,
    pub tap: Option<Tap>,
}

/// A running bad network. Each connection has two queues of its own, one for each direction.
///
/// Dropping it delivers what is in flight, waiting three seconds at most, and stops its thread.
pub struct Wire {
    address: Option<SocketAddr>,
    /// Whoever needs both locks takes this one first.
    schedule: Arc<Mutex<Schedule>>,
    stats: Arc<Mutex<WireStats>>,
    medium: Arc<Mutex<dyn Medium>>,
    stop_by: Arc<OnceLock<Instant>>,
    waker: Waker,
    thread: Option<JoinHandle<()>>,
}

impl Wire {
    /// Takes TCP and UDP on `listen`, and relays both to `to`. Port 0 picks a number: see [`Self::address`].
    pub fn model(listen: SocketAddr, to: SocketAddr, spec: LinkSpec) -> io::Result<Self> {
        Self::model_with(listen, to, spec, WireOptions::default())
    }

    pub fn model_with(listen: SocketAddr, to: SocketAddr, spec: LinkSpec, options: WireOptions) -> io::Result<Self> {
        Self::model_to_any(listen, &[to], spec, options)
    }

    /// For a server whose name has several addresses. Each client is relayed to the first of them that does not refuse.
    pub fn model_to_any(
        listen: SocketAddr,
        to: &[SocketAddr],
        spec: LinkSpec,
        options: WireOptions,
    ) -> io::Result<Self> {
        Self::start(spec, options.tap, |registry, observer| {
            let relay = Relay::new(registry, listen, to, spec, options.nagle, observer)?;
            Ok((Some(relay.address()), Arc::new(Mutex::new(relay))))
        })
    }

    pub(super) fn start(
        spec: LinkSpec,
        tap: Option<Tap>,
        open: impl FnOnce(&Registry, Observer) -> io::Result<(Option<SocketAddr>, Arc<Mutex<dyn Medium>>)>,
    ) -> io::Result<Self> {
        timer_resolution::ask_for_milliseconds();
        let reactor = Reactor::new()?;
        let waker = reactor.waker.clone();
        let stats = Arc::default();
        let observer = Observer::new(Arc::clone(&stats), tap);
        let (address, medium) = open(reactor.poll.registry(), observer)?;
        let schedule = Arc::new(Mutex::new(Schedule::new(&spec.into(), Instant::now())));
        let stop_by = Arc::new(OnceLock::new());
        let thread = thread::Builder::new().spawn({
            let schedule = Arc::clone(&schedule);
            let medium = Arc::clone(&medium);
            let stop_by = Arc::clone(&stop_by);
            move || {
                if let Err(error) = carry(reactor, &schedule, &medium, &stop_by) {
                    log::error!(target: "link", error:%; "failed");
                }
            }
        })?;
        Ok(Self { address, schedule, stats, medium, stop_by, waker, thread: Some(thread) })
    }

    pub fn kind(&self) -> WireKind {
        if self.address.is_some() { WireKind::Model } else { WireKind::Kernel }
    }

    /// Where the model wire listens.
    pub fn address(&self) -> Option<SocketAddr> {
        self.address
    }

    /// The link towards the server, as it is now.
    pub fn spec(&self) -> LinkSpec {
        self.specs()[Direction::Up as usize]
    }

    /// Up, and then down.
    pub fn specs(&self) -> [LinkSpec; 2] {
        self.schedule.lock().unwrap().specs()
    }

    /// Applies to every packet sent after this returns. The seed stays the one that the wire started with.
    pub fn set_spec(&self, spec: LinkSpec) {
        self.change(Change { direction: None, spec });
    }

    /// The same for one direction or both. A trace goes on, and so does a script.
    pub fn change(&self, change: Change) {
        self.update(|schedule| schedule.apply(change));
    }

    /// Becomes `link`, whose script and traces start now.
    pub fn follow(&self, link: &Link) {
        self.update(|schedule| *schedule = Schedule::new(link, Instant::now()));
    }

    fn update(&self, update: impl FnOnce(&mut Schedule)) {
        let mut schedule = self.schedule.lock().unwrap();
        update(&mut schedule);
        self.medium.lock().unwrap().set_conditions(&schedule.ways);
        self.waker.wake();
    }

    /// Those whom the model wire is carrying now. The kernel wire lists none.
    pub fn clients(&self) -> Vec<ClientStats> {
        self.medium.lock().unwrap().clients()
    }

    /// Tells the model wire whether its clients leave Nagle's algorithm on, which a relay cannot see for itself.
    pub fn set_client_nagle(&self, nagle: bool) {
        self.medium.lock().unwrap().set_client_nagle(nagle);
    }

    pub fn stats(&self) -> WireStats {
        *self.stats.lock().unwrap()
    }
}

impl fmt::Debug for Wire {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} wire ({})", self.kind(), self.spec())
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        // With the cable pulled there is nothing to wait for.
        let linger = if self.specs().iter().any(|spec| spec.loss < 1.0) { LINGER } else { Duration::ZERO };
        self.stop_by.get_or_init(|| Instant::now() + linger);
        self.waker.wake();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn carry(
    mut reactor: Reactor,
    schedule: &Mutex<Schedule>,
    medium: &Mutex<dyn Medium>,
    stop_by: &OnceLock<Instant>,
) -> io::Result<()> {
    let mut deadline: Option<Instant> = None;
    let mut stopping: Option<Instant> = None;
    loop {
        reactor.wait(deadline)?;
        let mut schedule = schedule.lock().unwrap();
        let mut medium = medium.lock().unwrap();
        let now = Instant::now();
        if schedule.advance(now) {
            medium.set_conditions(&schedule.ways);
            log::info!(target: "link", link:% = Link::of(schedule.specs()); "changed");
        }
        let next_change = schedule.next_change();
        drop(schedule);
        medium.turn(&reactor.ready, now);
        if let Some(by) = stopping {
            let is_delivered = medium.wind_down();
            if is_delivered || now >= by {
                return Ok(());
            }
        }
        deadline = earliest([medium.next_deadline(), next_change, stopping]);
        // One more poll comes first, so that whatever was sent just before the stop is taken in.
        if stopping.is_none()
            && let Some(&by) = stop_by.get()
        {
            deadline = Some(now);
            stopping = Some(by);
        }
    }
}
