//! Whatever decodes as a game's message is given to its real server or client, in mid-game, and then drawn.

#![no_main]

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::tz::TimeZone;
use ratatui::{Terminal, backend::TestBackend};
use socketlab::games::{chat, dungeon, frisbee, reliable, sync, tanks, tictactoe};
use socketlab::run::hello::{Control, Hello};
use socketlab::run::roles::{Screen, View};
use socketlab::run::{Client, Game, Message};
use socketlab::sim::Sim;
use socketlab::transport::TransportKind;

/// Whether each goes to the server, how many tens of milliseconds then pass, and its bytes.
type Messages = Vec<(bool, u8, Vec<u8>)>;

fn play<G: Game>(server: G::Server, client: impl Fn() -> G::Client, mut screen: impl Screen<G>, messages: Messages) {
    let decodes = |(up, _, bytes): &(bool, u8, Vec<u8>)| match up {
        true => G::ToServer::decode(bytes).is_ok(),
        false => G::ToClient::decode(bytes).is_ok(),
    };
    for (.., bytes) in &messages {
        let _ = (Hello::check::<G>(bytes), Control::decode(bytes));
    }
    if !messages.iter().any(decodes) {
        return;
    }
    let mut sim = Sim::<G>::new(server, Default::default(), 1);
    sim.join("Ann", TransportKind::Tcp, client(), None);
    sim.join("Bo", TransportKind::Tcp, client(), None);
    sim.run_for(Duration::from_millis(80));
    for (up, pause, bytes) in messages.into_iter().filter(decodes) {
        let seat = sim.seat_mut(0);
        match up {
            true => seat.out.send(&G::ToServer::decode(&bytes).unwrap()),
            false => seat.client.message(G::ToClient::decode(&bytes).unwrap(), &mut seat.out),
        }
        sim.run_for(Duration::from_millis(u64::from(pause % 8) * 10));
    }
    assert_eq!(sim.seats()[1].ending(), None, "the other player is unharmed");
    let view = View { seats: &sim.seats()[..1], now: sim.now() };
    Terminal::new(TestBackend::new(80, 16)).unwrap().draw(|frame| screen.draw(frame, frame.area(), &view)).unwrap();
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // The first byte picks the game. After it come messages: a byte of flags, a length, and that many bytes.
    let Some((game, mut rest)) = input.split_first() else { return };
    let mut messages = Messages::new();
    while let [flags, length, tail @ ..] = rest {
        let bytes;
        (bytes, rest) = tail.split_at(usize::from(*length).min(tail.len()));
        messages.push((flags & 1 == 1, flags >> 1, bytes.to_vec()));
    }
    match game % 10 {
        3 => {
            let client = || chat::client::ChatClient::new(100, TimeZone::UTC);
            play::<chat::Chat>(Default::default(), client, chat::screen::ChatScreen::default(), messages);
        }
        4 => {
            let screen = tictactoe::screen::TicTacToeScreen::default();
            play::<tictactoe::TicTacToe>(tictactoe::server::Referee::new(1), Default::default, screen, messages);
        }
        5 => {
            let (client, screen) =
                (|| reliable::client::ReliableClient::new(true), reliable::screen::ReliableScreen::default());
            play::<reliable::Reliable>(Default::default(), client, screen, messages);
        }
        6 => {
            let accounts = sync::accounts::Accounts::new("/dev/null/never-written".into(), Default::default());
            let rate = sync::protocol::TickRate(30.try_into().unwrap());
            let server = sync::server::SyncServer::new(accounts, rate, Instant::now(), 1);
            play::<sync::PositionSync>(
                server,
                Default::default,
                sync::screen::SyncScreen::new(Default::default()),
                messages,
            );
        }
        7 => {
            let (id, map) = (dungeon::map::MapId(1), dungeon::map_file::parse(b"0\n3\n0\n1\n0000\n0100\n").unwrap());
            let server = dungeon::server::DungeonServer::new([(id, Arc::new(map))].into(), id, 1);
            play::<dungeon::Dungeon>(server, Default::default, dungeon::screen::DungeonScreen::default(), messages);
        }
        8 => {
            let server = frisbee::server::FrisbeeServer::new(Arc::new(|new: &[_]| Ok(new.to_vec())), TimeZone::UTC, 1);
            play::<frisbee::FrisbeeTrial>(
                server,
                Default::default,
                frisbee::screen::FrisbeeScreen::default(),
                messages,
            );
        }
        // Chapters 9 and 10 share their protocol, server and client.
        9 => {
            use tanks::client::{TankClient, Viewer};
            use tanks::controls::Techniques;
            let server = tanks::server::TankServer::new(Default::default(), 1).unwrap();
            let client = || TankClient::new(Techniques::ALL, Viewer::You);
            play::<tanks::Tanks>(server, client, tanks::screen::TankScreen::new(None), messages);
        }
        _ => {}
    }
});
