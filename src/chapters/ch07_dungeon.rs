//! Chapter 7 is not written yet.

use crate::run::roles::ChapterInfo;

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch07-dungeon",
    lesson: "Not written yet",
    port: 7707,
    transport: crate::transport::TransportKind::Tcp,
    solo_bots: 0,
    solo_has_wire: true,
    help: "",
};

pub fn main(_: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    crate::cli::exit_status(Err(anyhow::anyhow!("this chapter is not written yet")))
}
