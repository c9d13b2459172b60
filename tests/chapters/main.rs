//! The chapters' games and programs, with a module for each. `cargo test --test chapters ch07` runs one chapter's.

#[path = "../common/mod.rs"]
mod common;

mod ch01;
mod ch02;
mod ch03;
mod ch04;
mod ch05;
mod ch06;
mod ch07;
mod ch08;
mod ch09;
mod ch10;
mod ch11;
mod ch12;
mod ch13;
