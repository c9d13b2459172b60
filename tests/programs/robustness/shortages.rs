//! A server with no descriptors left, or nowhere to write.

use super::{all_chapters, assert_serves_newcomers};
use crate::common::Program;

/// Starts a server from a shell that has first run `limits`.
#[cfg(unix)]
fn limited_server(limits: &str, chapter: &str) -> (Program, std::net::SocketAddr) {
    let script = format!("{limits}; exec \"$0\" {chapter} server --port 0");
    let mut server =
        Program::spawn(std::process::Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_socketlab")]));
    let address = server.address();
    (server, address)
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_that_runs_out_of_descriptors_does_not_spin_and_recovers() {
    use std::net::TcpStream;
    use std::time::{Duration, Instant};

    use super::usage::{descriptors, processor_time};
    use crate::common;

    let servers = all_chapters().filter(|&chapter| chapter != "ch02").map(|chapter| {
        let (server, address) = limited_server("ulimit -n 40", chapter);
        let crowd: Vec<_> = (0..60).map(|_| TcpStream::connect(address).unwrap()).collect();
        common::eventually(|| descriptors(&server) >= 40);
        let used = processor_time(&server);
        (chapter, server, address, crowd, used, Instant::now())
    });
    let servers: Vec<_> = servers.collect();
    // Spinning is the absence of waiting, so there is no event to wait for.
    std::thread::sleep(Duration::from_secs(1));
    for (chapter, server, address, crowd, used, since) in servers {
        assert!(descriptors(&server) >= 40, "{chapter} has ended");
        assert!(processor_time(&server) - used < since.elapsed() / 20, "{chapter} spins");
        drop(crowd);
        assert_serves_newcomers(chapter, address);
    }
}

#[cfg(unix)]
#[test]
fn a_server_goes_on_when_its_disk_is_full() {
    for chapter in all_chapters() {
        let (server, address) = limited_server("trap '' XFSZ; ulimit -f 0", chapter);
        assert_serves_newcomers(chapter, address);
        assert!(server.terminate().assert_ok().stdout.contains("cut short"), "{chapter}");
    }
}

#[test]
fn a_server_goes_on_when_its_folders_cannot_be_written() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let nowhere = file.path().join("nowhere");
    for chapter in all_chapters() {
        let (server, address) =
            Program::server(&format!("{chapter} --log-dir \"{0}\" --data-dir \"{0}\"", nowhere.display()));
        assert_serves_newcomers(chapter, address);
        assert!(server.terminate().assert_ok().stdout.contains("no log: cannot write"), "{chapter}");
    }
}
