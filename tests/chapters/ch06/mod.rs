//! Chapter 6: position sync.

mod accounts;
mod positions;
mod program;
