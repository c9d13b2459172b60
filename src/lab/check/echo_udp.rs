//! Checks for chapter 2: a UDP echo server. They assume a network that loses nothing, such as loopback.

use super::probe::{Udp, pattern};
use super::verdict::{Check, Target, Verdict};

const PAGE: &str = "docs/chapters/02-udp.md";
const LARGEST_DATAGRAM: usize = 65_507;
const LARGEST_ON_MACOS: usize = 9_216;

pub fn checks() -> Vec<Check> {
    vec![
        Check::new("echo", "sends each datagram back", (PAGE, "reply to the address that recv_from gives"), |target| {
            exchange(target, b"Hello, this is client.")
        }),
        Check::new(
            "any-bytes",
            "echoes bytes that are not text",
            (PAGE, "a datagram is bytes; do not decode them"),
            |target| exchange(target, &(0..=255).collect::<Vec<u8>>()),
        ),
        Check::new(
            "boundaries",
            "answers a burst one datagram for one",
            (PAGE, "one recv_from is one datagram"),
            |target| {
                let mut client = Udp::open(target)?;
                let burst: Vec<_> = (1..=10).rev().map(|size| pattern(size * 3)).collect();
                for datagram in &burst {
                    client.send(datagram)?;
                }
                client.sent = "ten datagrams in a row, each shorter than the last".to_owned();
                for datagram in &burst {
                    client.expect(datagram)?;
                }
                Ok(())
            },
        ),
        Check::new(
            "several-clients",
            "answers each client at its own address",
            (PAGE, "one socket serves everyone"),
            |target| {
                let mut clients = (0..4).map(|_| Udp::open(target)).collect::<Verdict<Vec<_>>>()?;
                for (client, letter) in clients.iter_mut().zip(b'a'..) {
                    client.send(&[letter])?;
                }
                for (client, letter) in clients.iter().zip(b'a'..) {
                    client.expect(&[letter])?;
                }
                Ok(())
            },
        ),
        Check::new(
            "largest",
            "echoes a large datagram whole",
            (PAGE, "what does not fit your buffer is thrown away"),
            |target| exchange(target, &pattern(largest(target))),
        ),
        Check::new(
            "vanished-client",
            "outlives a client that has gone",
            (PAGE, "a failed receive is not the end"),
            |target| {
                for _ in 0..5 {
                    Udp::open(target)?.send(b"nobody will read the echo")?;
                }
                exchange(target, b"after a client vanished")
            },
        ),
        Check::new("empty", "echoes an empty datagram", (PAGE, "0 bytes is a datagram, and not an end"), |target| {
            exchange(target, b"")
        }),
    ]
}

/// The most that UDP allows, unless the server may be on macOS, which sends less until `SO_SNDBUF` is raised.
fn largest(target: Target) -> usize {
    if cfg!(target_os = "macos") || !target.address.ip().is_loopback() { LARGEST_ON_MACOS } else { LARGEST_DATAGRAM }
}

fn exchange(target: Target, datagram: &[u8]) -> Verdict {
    let mut client = Udp::open(target)?;
    client.send(datagram)?;
    client.expect(datagram)
}
