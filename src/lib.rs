//! A course in game networking that you run.

pub mod link;
pub mod transport;

/// Property tests try the same cases on every run, so that a failure is never a surprise.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
