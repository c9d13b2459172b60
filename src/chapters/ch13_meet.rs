//! Chapter 13: finding each other. The lesson is in `meet/` and `link/nat.rs`.
//!
//! `solo` is a model. The other roles are chapter 3's chat on real sockets, to try `--via` with.

mod solo;

use super::ch03_chat::ChatChapter;
use crate::app::{self, ChapterInfo, Kind, Role};
use crate::link::RouterKind;
use crate::multiplayer::TransportKind;

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch13-meet",
    lesson: "Finding each other: NAT, hole punching and a relay",
    port: 7713,
    transport: TransportKind::Udp,
    kind: Kind::GameWithModelSolo,
    solo_bots: 0,
    solo_has_wire: false,
    help: "In solo, Ann hosts in one home and you join from another. The routers and the network are a model, and the \
        protocol on them is the real one, slowed down until it has found its way.\n\n\
        Each of you first asks the rendezvous for your own public address. You swap those, and then both probe the other. \
        An X is a packet that a router turned away. It has still done its work, in the table of the router that it left.\n\n\
        F1 and F2, or /routers A,B, change the routers and start again. Guess first which pairs need the relay. F3 or \
        /forget makes your router forget its table, and F4 or /down stops the rendezvous.\n\n\
        host, server and join are a chat on real sockets: try them with --via.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    app::main(&INFO, args, |run, args: &Args, summary| match run.role {
        Role::Solo => solo::play(run, args.routers, summary),
        _ => app::play(ChatChapter::default(), run, summary),
    })
}

#[derive(clap::Args)]
struct Args {
    /// In solo, the host's router and yours: none, full-cone, restricted, port-restricted or symmetric
    #[arg(long, value_name = "A,B", default_value = "port-restricted,port-restricted", value_parser = solo::parse_routers)]
    routers: [RouterKind; 2],
}
