//! What must not grow or allocate. These tests have a program of their own, because counting slows every allocation.

#[path = "../common/mod.rs"]
mod common;

mod heap;
mod rendezvous;
mod simulator;
mod tcp;
