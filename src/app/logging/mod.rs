//! The log: one event a line, in one new file for each run.
//!
//! ```text
//! 2027-01-02T09:07:59.123456Z INFO  client write conn=40312 offset=0 len=22 data="Hello, this is client."
//! time                        level who    what  key=value …
//! ```
//!
//! Write one with `log::info!(target: "client", conn = 40312, len = 22; "write")`. The target is who, and the message
//! is one word. The key `data` takes a `Quoted` preview.

mod conversation;
mod entry;
mod file;
mod flood;
pub mod followed;
mod journal;
mod logger;
pub mod tail;

pub use entry::Entry;
pub use file::LogFile;
pub use journal::{End, Journal, Pace};
