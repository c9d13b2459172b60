//! Chapter 4: tic-tac-toe.

mod program;
mod referee;
mod rules;
