//! What the chapters' programs share, and the lab's tools, run as a user runs them.
//! `cargo test --test programs relay::` runs one module's tests.

#[path = "../common/mod.rs"]
mod common;

#[cfg(target_os = "linux")]
mod addresses;
mod advice;
mod check;
mod cli;
mod compare;
mod docs;
mod exit_status;
mod host_names;
mod ladder;
#[cfg(target_os = "linux")]
mod nat;
#[cfg(unix)]
mod pictures;
mod relay;
mod robustness;
mod screens;
mod secure;
#[cfg(target_os = "linux")]
mod shell;
mod terminal;
mod via;
