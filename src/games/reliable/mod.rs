//! Chapter 5: a test bench for the reliable protocol. You send 60 numbered messages a second, and watch them cross.
//!
//! The lesson is `transport/udp/`. The bench runs one more exchange of that protocol, whose datagrams travel as
//! unreliable messages of the connection. So the link loses them as it would any datagram, and you can switch the
//! bench's parts off without breaking the connection that you are watching it through.

pub mod bot;
pub mod client;
pub mod history;
mod lines;
mod picture;
pub mod protocol;
pub mod results;
pub mod screen;
pub mod server;
mod words;
