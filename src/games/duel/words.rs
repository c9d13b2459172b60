//! Each message in a few words, for the log.

use std::fmt;

use super::protocol::{Checksum, Mode, ToClient, ToPeer, ToServer};

impl fmt::Display for ToPeer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Inputs(inputs, _) => write!(f, "inputs {}..{} ack={}", inputs.first.0, inputs.end().0, inputs.ack.0),
            Self::Checksum(frame, checksum) => write!(f, "checksum frame={} {checksum}", frame.0),
            Self::Checksums(first, all) => write!(f, "checksums {}..{}", first.0, first.plus(all.len() as u32).0),
            Self::State(frame, _) => write!(f, "state frame={}", frame.0),
        }
    }
}

impl fmt::Display for ToServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Opponent { message, .. } => message.fmt(f),
            Self::Mode(mode) => write!(f, "mode {mode}"),
            Self::WalkOut(_) => f.write_str("walk out"),
        }
    }
}

impl fmt::Display for ToClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Opponent { message, .. } => message.fmt(f),
            Self::Mode(mode) => write!(f, "mode {mode}"),
            Self::Paired { opponent, .. } => write!(f, "paired with {opponent}"),
            Self::Unpaired(_) => f.write_str("unpaired"),
        }
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Lockstep => "lockstep",
            Self::Delay => "delay",
            Self::Rollback => "rollback",
        })
    }
}

impl std::str::FromStr for Mode {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let mode = Self::ALL.into_iter().find(|mode| mode.to_string().eq_ignore_ascii_case(word));
        mode.ok_or("the modes are lockstep, delay and rollback")
    }
}
