//! However a screen ends, the terminal is put back. `Pty::finish` checks that.

use std::net::TcpListener;

use socketlab::app::ui::{Features, Terminal};

use crate::common::{self, Pty};

#[cfg(unix)]
#[test]
fn the_terminal_is_restored_after_a_signal() {
    for (words, signal) in [("ch04 solo", "TERM"), ("ch04 host --port 0", "INT"), ("ch04", "TERM"), ("", "HUP")] {
        let mut screen = Pty::start(words);
        screen.wait_for("quit");
        screen.signal(signal);
        assert_eq!(screen.finish(), 0, "{words}");
    }
}

#[test]
fn the_terminal_is_restored_after_an_error() {
    if common::skip_without_screens() {
        return;
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut screen = Pty::start(&format!("ch04 join {} --seconds 60", listener.local_addr().unwrap()));
    screen.wait_for("Joining");
    drop(listener.accept());
    assert_eq!(screen.finish(), 1);
    screen.wait_for("error: cannot join");
}

/// It runs itself again inside a terminal, and panics there.
#[test]
fn the_terminal_is_restored_after_a_panic_on_any_thread() {
    if common::skip_without_screens() {
        return;
    }
    if std::env::var_os("PANIC_IN_A_TERMINAL").is_some() {
        let mut terminal = Terminal::open(Features { mouse: true, key_releases: false }, Default::default()).unwrap();
        terminal.draw(|frame| frame.render_widget("a screen", frame.area()));
        let _ = std::thread::spawn(|| panic!("on purpose")).join();
    }
    let mut command = portable_pty::CommandBuilder::new(std::env::current_exe().unwrap());
    command.args(["--nocapture", "after_a_panic"]);
    command.env("PANIC_IN_A_TERMINAL", "1");
    command.env("RUST_BACKTRACE", "0");
    let mut screen = Pty::spawn(command);
    assert_eq!(screen.finish(), 101);
    assert!(String::from_utf8_lossy(&screen.raw).contains("screen"));
    screen.wait_for("on purpose");
}

/// Windows ends a program whose console closes, and chooses the exit status itself.
#[cfg(unix)]
#[test]
fn closing_the_terminal_ends_the_run() {
    // The pair is used bare, because the terminal closes only when every handle to it has gone.
    let pair = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let mut command = portable_pty::CommandBuilder::new(env!("CARGO_BIN_EXE_ch03-chat"));
    command.arg("solo");
    command.cwd(folder.path());
    let mut child = pair.slave.spawn_command(command).unwrap();
    std::io::Read::read_exact(&mut pair.master.try_clone_reader().unwrap(), &mut [0; 500]).unwrap();
    drop(pair);
    common::eventually(|| child.try_wait().unwrap().is_some());
    assert!(child.wait().unwrap().success());
    let log = std::fs::read_dir(folder.path().join("logs/ch03-chat")).unwrap().next().unwrap().unwrap().path();
    assert!(std::fs::read_to_string(log).unwrap().contains("run stop"));
}

#[cfg(unix)]
#[test]
fn a_screen_that_is_suspended_gives_the_shell_its_terminal_and_is_drawn_again_by_fg() {
    // With a link, the screen may belong to a child process.
    for (wire, stop) in [("model", "\x1a"), ("auto", "\x1a"), ("model", "TSTP"), ("auto", "TSTP"), ("model", "STOP")] {
        let mut command = portable_pty::CommandBuilder::new("sh");
        command.arg("-i");
        command.env("PS1", "ready> ");
        let mut shell = Pty::spawn(command);
        shell.wait_for("ready>");
        shell.press(&format!("'{}' ch03 solo --bots 0 --wire {wire}\n", env!("CARGO_BIN_EXE_socketlab")));
        shell.wait_for("you joined");
        if stop == "\x1a" {
            shell.press(stop)
        } else {
            shell.signal_foreground_job(stop)
        }
        // The shell writes wherever the cursor was, so its word may be split over two rows.
        shell.wait_until(|screen| ["topped", "uspended"].iter().any(|word| screen.replace('\n', "").contains(word)));
        assert!(stop == "STOP" || !shell.screen().alternate_screen());
        // After SIGSTOP the terminal is still raw, as nothing had the chance to put it back.
        shell.press("stty sane; printf '\\033[2J\\033[H'; echo wiped$?\n");
        assert!(!shell.wait_for("wiped0").contains("you joined"));
        shell.press("fg; exit\n");
        shell.wait_for("you joined");
        shell.press("back again");
        shell.wait_for("> back again");
        shell.press("\r");
        shell.wait_for("│ back again");
        shell.press("\x03");
        assert_eq!(shell.finish(), 0, "{stop:?}");
    }
}
