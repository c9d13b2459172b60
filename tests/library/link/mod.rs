//! The link: how it is described, what it does on virtual time, and the model wire with real sockets.

mod addresses;
mod files;
mod queue;
mod router;
mod schedules;
mod spec;
mod stream;
mod wire;

use std::net::SocketAddr;
use std::time::Duration;

use socketlab::link::LinkSpec;

const MS: Duration = Duration::from_millis(1);

fn spec(text: &str) -> LinkSpec {
    text.parse().unwrap()
}

#[track_caller]
fn assert_near(measured: f64, expected: f64, tolerance: f64) {
    assert!((measured / expected - 1.0).abs() <= tolerance, "{measured} is not within {tolerance} of {expected}");
}

fn any_port() -> SocketAddr {
    "127.0.0.1:0".parse().unwrap()
}
