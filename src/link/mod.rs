//! A bad network to put between two programs, because on localhost nothing is ever late or lost.
//!
//! A [`LinkSpec`] says how bad, and a [`Link`] has one for each direction, perhaps with a [`Script`] or a [`Trace`]. One
//! seeded [`LinkQueue`], which does no I/O, decides each packet's fate. A [`Wire`] attaches such queues to real sockets,
//! in one of two ways:
//!
//! - [`Wire::kernel`] drops real IP packets inside a private Linux network, and the kernel's own TCP recovers.
//! - [`Wire::model`] is a relay that works everywhere. A relay cannot drop part of a TCP stream without corrupting
//!   it, so it holds the bytes up for as long as TCP would have: see [`StreamModel`].
//!
//! ```
//! use std::net::UdpSocket;
//! use socketlab::link::Wire;
//!
//! let server = UdpSocket::bind("127.0.0.1:0")?;
//! let wire = Wire::model("127.0.0.1:0".parse()?, server.local_addr()?, "delay=20ms".parse()?)?;
//! let client = UdpSocket::bind("127.0.0.1:0")?;
//! client.send_to(b"late", wire.address().unwrap())?;
//! assert_eq!(server.recv(&mut [0; 16])?, 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod conditions;
pub mod kernel;
mod lines;
mod medium;
mod model;
mod nat;
mod observer;
mod queue;
mod schedule;
mod script;
mod spec;
mod stream;
mod trace;
pub mod units;
mod wire;

pub(crate) use conditions::Conditions;
pub use lines::FileError;
pub use nat::{MAPPING_LASTS, Mapping, Router, RouterKind, TurnedAway};
pub use observer::{ClientStats, Direction, Packet, Tap, WireStats};
pub use queue::{Fate, LinkQueue};
pub use schedule::Link;
pub(crate) use schedule::Schedule;
pub use script::{Change, Script};
pub use spec::{LinkSpec, PRESETS, SpecError};
pub use stream::{StreamModel, Transmission};
pub use trace::Trace;
pub use units::BitRate;
pub use wire::{Wire, WireKind, WireOptions};
