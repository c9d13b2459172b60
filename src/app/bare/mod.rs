//! The shell for chapters 1 and 2, which have no `multiplayer` under them: it runs their own loops, each on a thread.

mod call_log;
mod caller;
mod play;
mod screen;
mod session;
mod user;

pub use call_log::CallLog;
pub use play::{Echo, play};
pub use user::{Report, User};
