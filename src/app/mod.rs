//! The shell that turns a game into a program: options, roles, threads, plain mode, the log and the terminal.
//!
//! No lesson depends on reading it. A chapter describes itself (`chapter.rs`), and calls [`main`] and [`play`].

pub mod address;
mod advice;
pub mod bare;
mod bots;
mod chapter;
pub mod child;
mod console;
pub mod exit;
pub mod lan;
mod launch;
mod launcher;
pub mod link_keys;
pub mod link_options;
mod local_player;
pub mod logging;
pub mod options;
pub mod output_file;
pub mod plain;
mod play;
mod printer;
mod route;
mod run;
mod server_thread;
pub mod signals;
pub mod stored_file;
pub mod text_file;
pub mod ui;
pub mod via;
mod window;
mod worker;
mod your_player;

pub use advice::failed_listen;
pub use chapter::{Chapter, Companion, Screen, View};
pub use console::Console;
pub use launch::{main, main_with_commands};
pub use local_player::{Bot, GameClient, LocalPlayer};
pub use logging::Pace;
pub use options::{NoArgs, Options, Role};
pub use play::play;
pub use route::Route;
pub use run::{ChapterInfo, Exit, Kind, Run, Summary};
pub use window::{Action, ScreenStyle};
