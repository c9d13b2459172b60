//! Ways to use the product as people do: through pipes, through a terminal, and over a bare socket.

#![allow(dead_code, unused_imports, reason = "each test program uses its own part")]

#[cfg(target_os = "linux")]
pub mod homes;
mod meddler;
mod program;
mod pty;
mod raw;
pub mod rendezvous;
mod rig;
pub mod udp_world;
#[cfg(windows)]
mod windows;
pub mod wire_checks;

use std::net::{SocketAddr, TcpListener};
use std::time::Duration;

pub use meddler::through;
pub use program::{Finished, Program};
pub use pty::Pty;
pub use raw::{RawClient, frame};
pub use rig::Rig;
use socketlab::app::{Screen, View};
pub use socketlab::games::playtest::{Game, Playtest};

/// How long a test waits for something that should come at once. It is only ever reached by a failure.
pub const TIMEOUT: Duration = Duration::from_secs(60);

/// For the few states that no event announces.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let give_up = std::time::Instant::now() + TIMEOUT;
    while !holds() {
        assert!(std::time::Instant::now() < give_up, "it never came to hold");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Gives each case a thread, so that their waits overlap.
pub fn side_by_side<T: Send>(cases: impl IntoIterator<Item = T>, test: impl Fn(T) + Sync) {
    let name = std::thread::current().name().unwrap_or_default().to_owned();
    std::thread::scope(|scope| {
        for case in cases {
            // With the test's name, a panic or a skip says whose it is.
            let thread = std::thread::Builder::new().name(name.clone());
            thread.spawn_scoped(scope, || test(case)).unwrap();
        }
    });
}

/// Property tests try the same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Draws the first seat's screen in memory, and returns its text.
pub fn draw<G: Game>(screen: &mut dyn Screen<G::Client>, sim: &Playtest<G>, width: u16, height: u16) -> String {
    let mut terminal = ratatui::Terminal::new(ratatui::backend::TestBackend::new(width, height)).unwrap();
    let view = View { players: sim.seats(), now: sim.now() };
    terminal.draw(|frame| screen.draw(frame, frame.area(), &view)).unwrap();
    if width == 0 { String::new() } else { terminal.backend().to_string() }
}

/// Panics if the screen does, in any window from none to huge.
pub fn draw_at_every_size<G: Game>(screen: &mut dyn Screen<G::Client>, sim: &Playtest<G>) {
    for width in [0, 1, 2, 3, 5, 9, 20, 41, 79, 80, 300] {
        for height in [0, 1, 2, 3, 6, 15, 16, 90] {
            draw(screen, sim, width, height);
        }
    }
}

/// A TCP port that refuses connections, and that no other test can take while the sockets live. It is the client's end
/// of a connection: at a port that is merely bound, macOS lets a connect time out.
pub fn closed_port() -> (impl Sized, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let socket = socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    socket.connect(&listener.local_addr().unwrap().into()).unwrap();
    let address = socket.local_addr().unwrap().as_socket().unwrap();
    ((listener, socket), address)
}

/// Cuts a command line at spaces, except inside double quotes. A chapter keeps its data in its own current folder
/// unless told, because on Windows no variable moves the user's real one.
fn split_words(line: &str) -> Vec<&str> {
    let parts = line.split('"').enumerate();
    let mut words: Vec<_> = parts
        .flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() })
        .collect();
    let is_chapter = words.first().is_some_and(|word| socketlab::chapters::find(word).is_some());
    if is_chapter && !words.contains(&"--data-dir") {
        words.extend(["--data-dir", "data"]);
    }
    words
}

/// Skips a test, and returns true, where Wine stands in for Windows and cannot judge it.
pub fn skip_under_wine(because: &str) -> bool {
    let is_wine = std::env::var_os("SOCKETLAB_UNDER_WINE").is_some();
    if is_wine {
        skip(because);
    }
    is_wine
}

/// The same for a test that reads a screen.
pub fn skip_without_screens() -> bool {
    skip_under_wine("Wine's console garbles escape sequences")
}

/// Skips a test of the kernel wire where there is none, unless Linux is required to have one.
pub fn skip_kernel_wire(because: &str) {
    assert!(!cfg!(target_os = "linux") || std::env::var_os("SOCKETLAB_REQUIRE_KERNEL_WIRE").is_none(), "{because}");
    skip(because);
}

/// Says that a test could not run here. It goes straight to stderr, as the test runner hides `eprintln!`.
pub fn skip(because: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    std::io::Write::write_all(&mut std::io::stderr(), format!("SKIPPED {test}: {because}\n").as_bytes()).unwrap();
}
