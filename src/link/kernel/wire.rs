//! Opening a [`Wire`] inside the private network.

use std::io;

use super::open_medium;
use crate::link::{LinkSpec, Wire, WireOptions};

impl Wire {
    /// Carries what is sent to [`CLIENT_TARGET_IP`](super::CLIENT_TARGET_IP) to the same port of [`SERVER_IP`](super::SERVER_IP), and back.
    ///
    /// The process must have entered the private network (see [`kernel`](super)), which has room for one wire at a time.
    pub fn kernel(spec: LinkSpec) -> io::Result<Self> {
        Self::kernel_with(spec, WireOptions::default())
    }

    pub fn kernel_with(spec: LinkSpec, options: WireOptions) -> io::Result<Self> {
        Self::start(spec, options.tap, |registry, observer| {
            let medium = open_medium(registry, spec, options.shared_queues, observer)?;
            Ok((None, medium))
        })
    }
}
