//! Chapter 3: a chat room. The lesson is in `transport/tcp/`, `run/game_loop.rs` and `games/chat/`.

use jiff::tz::TimeZone;

use crate::cli::options::{NoArgs, NoCommands};
use crate::games::chat::Chat;
use crate::games::chat::bot::ChatBot;
use crate::games::chat::client::ChatClient;
use crate::games::chat::screen::ChatScreen;
use crate::games::chat::server::ChatServer;
use crate::run::Bot;
use crate::run::roles::{self, Chapter, ChapterInfo, Run, Screen};
use crate::transport::TransportKind;

const SCROLLBACK: usize = 10_000;

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch03-chat",
    lesson: "Framing, queues and back-pressure: a chat room",
    port: 7703,
    transport: TransportKind::Tcp,
    solo_bots: 2,
    solo_has_wire: true,
    help: "Every message travels in a frame: four bytes of length, and then the message. That is how the other end \
        knows where it stops, however TCP cuts or merges the bytes.\n\n\
        Your own words appear only when the server sends them back, so add some delay and feel the round trip. Then \
        pull the cable, send a word or two and plug it back in within five seconds: they arrive, in order. Leave it \
        out and both ends give up, because no heartbeat came.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    roles::main::<ChatChapter>(args)
}

struct ChatChapter;

impl Chapter for ChatChapter {
    const INFO: &ChapterInfo = &INFO;
    type Game = Chat;
    type Args = NoArgs;
    type Command = NoCommands;

    fn new(_: &Run, _: &NoArgs) -> anyhow::Result<Self> {
        Ok(Self)
    }

    fn server(&self, _: u64) -> anyhow::Result<ChatServer> {
        Ok(ChatServer::default())
    }

    fn client(&self) -> ChatClient {
        ChatClient::new(0, TimeZone::UTC)
    }

    fn your_client(&self) -> ChatClient {
        ChatClient::new(SCROLLBACK, TimeZone::system())
    }

    fn bot(&self, seed: u64) -> Box<dyn Bot<Chat>> {
        Box::new(ChatBot::new(seed))
    }

    fn screen(&self) -> Box<dyn Screen<Chat>> {
        Box::<ChatScreen>::default()
    }
}
