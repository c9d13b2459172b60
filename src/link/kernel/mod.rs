//! The kernel wire: a private Linux network in which real IP packets are dropped, with no need for root.
//!
//! ```text
//! client ── to 192.0.2.2 ──┐                    ┌── the wire's thread reads each packet, swaps its two
//!                          ├─ lab0 ═══ wire0 ───┤   addresses, and writes it back when it is due
//! server ── on 192.0.2.1 ──┘   (a veth pair)    └──
//! ```
//!
//! No one has 192.0.2.2. Each end sends to it and seems to hear from it, so one network stack plays both machines.
//!
//! A process that has entered cannot reach the real network again, so a program runs itself as a child:
//!
//! ```no_run
//! use socketlab::link::{Wire, kernel};
//!
//! if kernel::start_up()? {
//!     let _wire = Wire::kernel("delay=50ms,loss=5%".parse()?)?;
//!     // Serve on kernel::SERVER_IP, and connect to kernel::CLIENT_TARGET_IP.
//! } else {
//!     kernel::probe()?;
//!     kernel::child_command()?.status()?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(target_os = "linux")]
mod headers;
#[cfg(target_os = "linux")]
mod mirror;
#[cfg(target_os = "linux")]
mod netlink;
mod network;
#[cfg(target_os = "linux")]
mod os;
#[cfg(not(target_os = "linux"))]
#[path = "unsupported.rs"]
mod os;
mod process;
mod wire;

#[cfg(target_os = "linux")]
use mirror::open_medium;
pub use network::{CLIENT_TARGET_IP, SERVER_IP, Unavailable};
#[cfg(not(target_os = "linux"))]
use os::open_medium;
pub use process::{child_command, enter, has_entered, probe, start_up};
