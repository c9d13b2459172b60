//! Chapter 3: a chat room. The lesson is in `games/chat/`, `multiplayer/` and `transport/tcp/`.

mod slow_reader;

use std::time::Instant;

use jiff::tz::TimeZone;

use crate::app::{self, Chapter, ChapterInfo, Kind, NoArgs, Pace, Role, Screen};
use crate::games::chat::bot::ChatBot;
use crate::games::chat::client::ChatClient;
use crate::games::chat::insides::SharedQueues;
use crate::games::chat::protocol::Chat;
use crate::games::chat::screen::ChatScreen;
use crate::games::chat::server::ChatServer;
use crate::multiplayer::{Server, TransportKind};
use slow_reader::SlowReader;

const SCROLLBACK: usize = 10_000;

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch03-chat",
    lesson: "Framing, queues and back-pressure: a chat room",
    port: 7703,
    transport: TransportKind::Tcp,
    kind: Kind::Game(Pace::Turns),
    solo_bots: 2,
    solo_has_wire: true,
    help: "Every message travels in a frame: four bytes of length, and then the message. That is how the other end \
        knows where it stops, however TCP cuts or merges the bytes. Your latest frame each way is above the prompt.\n\n\
        In solo and host, Tab brings in a member who does not read, and the server sends it filler. The kernel's \
        buffers fill, then its queue, and at 4 MiB it is dropped. Keep talking: nobody waits. Tab again wakes it.\n\n\
        Your own words appear only when the server sends them back, so add some delay and feel the round trip. Then \
        pull the cable, send a word or two and plug it back in within five seconds: they arrive, in order. Leave it \
        out and both ends give up, because no heartbeat came.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    app::main(&INFO, args, |run, _: &NoArgs, summary| {
        let shows_queues = run.has_screen && matches!(run.role, Role::Solo | Role::Host);
        app::play(ChatChapter { queues: shows_queues.then(SharedQueues::default) }, run, summary)
    })
}

#[derive(Default)]
pub(super) struct ChatChapter {
    queues: Option<SharedQueues>,
}

impl Chapter for ChatChapter {
    type Server = (ChatServer, Option<SlowReader>);
    type Client = ChatClient;
    type Bot = ChatBot;

    fn server(&self, _: u64) -> anyhow::Result<Self::Server> {
        Ok((ChatServer::default(), self.queues.clone().map(SlowReader::new)))
    }

    fn serve(
        &self,
        (game, slow_reader): &mut Self::Server,
        server: &mut Server<Chat>,
        now: Instant,
    ) -> Option<Instant> {
        game.turn(server);
        slow_reader.as_mut()?.turn(server, now)
    }

    fn client(&self, is_yours: bool) -> ChatClient {
        if is_yours { ChatClient::new(SCROLLBACK, TimeZone::system()) } else { ChatClient::new(0, TimeZone::UTC) }
    }

    fn screen(&self) -> Box<dyn Screen<ChatClient>> {
        Box::new(ChatScreen::new(self.queues.clone()))
    }
}
