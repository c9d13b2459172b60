//! Chapter 8 is not written yet.

use crate::run::roles::ChapterInfo;

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch08-frisbee",
    lesson: "Not written yet",
    port: 7708,
    transport: crate::transport::TransportKind::Udp,
    solo_bots: 0,
    solo_has_wire: true,
    help: "",
};

pub fn main(_: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    crate::cli::exit_status(Err(anyhow::anyhow!("this chapter is not written yet")))
}
