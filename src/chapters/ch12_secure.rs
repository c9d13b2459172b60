//! Chapter 12: what someone on the path can do. The lesson is in `games/eavesdropper/eve.rs` and `transport/secure/`.

mod detour;

use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use jiff::tz::TimeZone;

use crate::app::logging::tail;
use crate::app::{self, Chapter, ChapterInfo, Exit, Kind, NoArgs, Pace, Role, Route, Run, Screen, Summary, signals};
use crate::games::chat::client::ChatClient;
use crate::games::chat::protocol::Chat;
use crate::games::chat::server::ChatServer;
use crate::games::eavesdropper::lines::{TappedBot, TappedClient};
use crate::games::eavesdropper::screen::EveScreen;
use crate::games::eavesdropper::wiretap::{SharedWiretap, Wiretap};
use crate::multiplayer::{Code, Server, TransportKind};

const SCROLLBACK: usize = 100;

pub const INFO: ChapterInfo = ChapterInfo {
    binary: "ch12-secure",
    lesson: "What someone on the path can do, and what stops them",
    port: 7712,
    transport: TransportKind::Udp,
    kind: Kind::Game(Pace::Turns),
    solo_bots: 1,
    solo_has_wire: false,
    help: "Everything between you and the server goes through Eve, and her pane shows the real bytes. She is inside \
        this program, and on your own link alone.\n\n\
        F1, or /read, asks what she has read. After F2 or /alter, she changes your next message. After F3 or /replay, \
        she sends it twice. F4 or /goodbye has her say goodbye in your name. A ! marks what she has made or changed.\n\n\
        Then, in solo, press Tab to start again with security on, and try all four. The log says which check stopped \
        each. See what she can still tell from the sizes.",
};

pub fn main(args: Vec<std::ffi::OsString>) -> std::process::ExitCode {
    app::main(&INFO, args, |run, _: &NoArgs, summary| play(run.clone(), summary))
}

/// On a screen, `solo` starts again when you switch security or Eve has ended your connection.
fn play(mut run: Run, summary: &mut Summary) -> anyhow::Result<Exit> {
    let mut note = "Say something, and look for it in Eve's pane.".to_owned();
    loop {
        let wiretap = Wiretap::new(run.transport, note);
        let result = app::play(SecureChapter { run: run.clone(), wiretap: wiretap.clone() }, &run, summary);
        let wiretap = wiretap.lock().unwrap();
        if !can_restart(&run) || signals::stop_requested() {
            return result;
        }
        if wiretap.wants_switch {
            run.code = if run.code.is_some() { None } else { Some(Code::random()) };
            let setting = if run.code.is_some() { "on" } else { "off" };
            note = format!("Security is {setting} now. Try the same again.");
        } else if result.is_err() && wiretap.has_attacked {
            let why = why_the_server_lost_you();
            note = format!("This is a new connection. Of the last, the server's log says: {why}.");
        } else {
            return result;
        }
    }
}

/// The others leave after you, and so the first such line is yours.
fn why_the_server_lost_you() -> String {
    let entries = tail::all();
    let left = entries.iter().find(|entry| entry.is("server", "left"));
    match left.and_then(|entry| entry.value("reason")) {
        Some(reason) => format!("\"{reason}\""),
        None => "nothing".to_owned(),
    }
}

fn can_restart(run: &Run) -> bool {
    run.has_screen && run.role == Role::Solo
}

struct SecureChapter {
    run: Run,
    wiretap: SharedWiretap,
}

impl Chapter for SecureChapter {
    type Server = ChatServer;
    type Client = TappedClient;
    type Bot = TappedBot;

    fn server(&self, _: u64) -> anyhow::Result<ChatServer> {
        Ok(ChatServer::default())
    }

    fn serve(&self, game: &mut ChatServer, server: &mut Server<Chat>, _: Instant) -> Option<Instant> {
        game.turn(server);
        None
    }

    fn client(&self, is_yours: bool) -> TappedClient {
        let chat = ChatClient::new(if is_yours { SCROLLBACK } else { 0 }, TimeZone::system());
        TappedClient { chat, wiretap: is_yours.then(|| self.wiretap.clone()) }
    }

    fn screen(&self) -> Box<dyn Screen<TappedClient>> {
        Box::new(EveScreen::new(self.run.code.is_some(), can_restart(&self.run)))
    }

    fn targets(&self, route: &Route, _: bool) -> io::Result<Vec<SocketAddr>> {
        route.targets.iter().map(|&server| detour::open(self.run.transport, server, &self.wiretap)).collect()
    }
}
