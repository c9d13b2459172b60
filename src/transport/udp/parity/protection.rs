//! How much parity to send. A clean link gets none, and one that loses packets in bursts gets the most.

use std::time::Duration;

use crate::transport::udp::estimate::{Loss, RoundTrip};

/// How much the measured loss calls for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Protection {
    /// How many later packets should each be able to stand in for a lost one.
    pub repeats: u8,
    /// How many sums each packet earns. With none, there are only plain repeats.
    pub sums: u8,
    /// How long an ack takes to come, without its wait for a ride.
    pub round_trip: Duration,
}

impl Protection {
    pub(in crate::transport::udp) fn for_link(round_trip: &RoundTrip, loss: &Loss) -> Self {
        // On a full link, repairs would cause the very loss that they are meant to hide.
        if round_trip.is_queueing() {
            return Self::default();
        }
        let repeats = loss.repeats();
        // A sum serves for whichever packet was lost, so about half as many do as well as copies.
        let sums = match repeats {
            0 => 0,
            1..=2 => 1,
            3..=5 => 2,
            6..=7 => 3,
            // More would shorten a burst by next to nothing, as none arrives until it is over.
            _ => 4,
        };
        Self { repeats, sums, round_trip: round_trip.longest() }
    }
}
