//! A course in game networking that you run. `CHAPTERS.md` is the way in; this page is a map of the code.
//!
//! Each layer uses only those below it:
//!
//! | Module | What it holds | First read in |
//! |---|---|---|
//! | `lab` | the `socketlab` command: menu, tour, compare, logs, relay and check | |
//! | `chapters` | one file for each binary; chapters 1 and 2 make their own socket calls | chapter 1 |
//! | `games` | each game's protocol, server and client, with no I/O in them | chapter 3 |
//! | `sim` | the same games on virtual time, for tests | chapter 5 |
//! | `run` | the loop that drives a game, and the hello that starts one | chapter 3 |
//! | `cli`, `ui` | options, logs and the terminal | never, unless you are curious |
//! | [`transport`] | messages over TCP and over UDP, behind one trait | chapters 3 and 5 |
//! | [`netcode`] | fixed steps, interpolation, prediction, deltas and interest | chapters 6, 9 and 10 |
//! | [`link`] | a bad network, to test all that on | |
//!
//! The last three are a library for your own game. They build alone with `default-features = false`.

pub mod link;
pub mod netcode;
pub mod transport;

#[cfg(feature = "course")]
pub mod chapters;
#[cfg(feature = "course")]
pub mod cli;
#[cfg(feature = "course")]
pub mod games;
#[cfg(feature = "course")]
pub mod lab;
#[cfg(feature = "course")]
pub mod run;
#[cfg(feature = "course")]
pub mod sim;
#[cfg(feature = "course")]
pub mod ui;

/// Property tests try the same cases on every run, so that a failure is never a surprise.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
