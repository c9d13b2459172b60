//! Checks for chapter 1: a TCP echo server.

use super::probe::{Tcp, pattern, show};
use super::verdict::{Check, TIMEOUT, Target, Verdict};

const PAGE: &str = "docs/chapters/01-tcp.md";
/// More than the buffers between two sockets hold.
const FLOOD: usize = 24 << 20;

pub fn checks() -> Vec<Check> {
    vec![
        Check::new(
            "echo",
            "sends back what it is sent",
            (PAGE, "accept, read, and write those bytes back"),
            |target| exchange(&mut Tcp::connect(target)?, b"Hello, this is client."),
        ),
        Check::new(
            "any-bytes",
            "echoes bytes that are not text",
            (PAGE, "a stream is bytes; do not decode them"),
            |target| exchange(&mut Tcp::connect(target)?, &(0..=255).collect::<Vec<u8>>()),
        ),
        Check::new(
            "split-writes",
            "keeps reading after the first read",
            (PAGE, "one read is not the whole stream"),
            split_writes,
        ),
        Check::new(
            "merged-writes",
            "echoes more than one read can hold",
            (PAGE, "read until there is no more"),
            |target| exchange(&mut Tcp::connect(target)?, &pattern(60_000)),
        ),
        Check::new(
            "half-close",
            "finishes the echo and closes at the end of the stream",
            (PAGE, "a read of 0 bytes is the end"),
            half_close,
        ),
        Check::new(
            "several-clients",
            "serves clients at the same time",
            (PAGE, "never wait on one socket alone"),
            several_clients,
        ),
        Check::new(
            "slow-reader",
            "loses nothing to a slow reader, and serves others meanwhile",
            (PAGE, "keep what a write did not take, and stop reading until it has gone"),
            slow_reader,
        )
        .within_seconds(20),
        Check::new(
            "reset",
            "outlives a client that is killed",
            (PAGE, "one client's error must end only that client"),
            reset,
        )
        .within_seconds(10),
    ]
}

fn exchange(client: &mut Tcp, bytes: &[u8]) -> Verdict {
    client.write(bytes)?;
    expect_echo(client, bytes)
}

fn expect_echo(client: &mut Tcp, sent: &[u8]) -> Verdict {
    let mut echo = Vec::new();
    let ending = client.fill(&mut echo, sent.len());
    match echo.iter().zip(sent).position(|(came, wanted)| came != wanted) {
        Some(at) => Err(client.failure(format!("from byte {at}: {}", show(&sent[at..])), show(&echo[at..]))),
        None => ending.map_err(|came| client.failure(format!("the same {} bytes", sent.len()), came)),
    }
}

/// The first echo is awaited, or a server that is slow to start could find all the bytes in its one read.
fn split_writes(target: Target) -> Verdict {
    let mut client = Tcp::connect(target)?;
    exchange(&mut client, b">")?;
    let bytes = "one by one: é".as_bytes();
    client.write_byte_by_byte(bytes)?;
    expect_echo(&mut client, bytes)
}

fn half_close(target: Target) -> Verdict {
    let mut client = Tcp::connect(target)?;
    let bytes = pattern(10_000);
    client.write(&bytes)?;
    client.half_close();
    expect_echo(&mut client, &bytes)?;
    match client.expect_end()? {
        0 => Ok(()),
        extra => Err(client.failure("the echo and no more", format!("{extra} more bytes"))),
    }
}

fn several_clients(target: Target) -> Verdict {
    let mut clients = (0..4).map(|_| Tcp::connect(target)).collect::<Verdict<Vec<_>>>()?;
    for (index, client) in clients.iter_mut().enumerate().rev() {
        exchange(client, format!("client {} of 4", index + 1).as_bytes())?;
    }
    Ok(())
}

fn slow_reader(target: Target) -> Verdict {
    let mut slow = Tcp::connect(target)?;
    let bytes = pattern(FLOOD);
    let sent = slow.flood(&bytes);
    let mut other = Tcp::connect(target.within(TIMEOUT))?;
    exchange(&mut other, b"while another client is not reading")?;
    slow.half_close();
    expect_echo(&mut slow, &bytes[..sent])
}

/// The server meets one reset in a read, and one in a write.
fn reset(target: Target) -> Verdict {
    let mut killed = Tcp::connect(target)?;
    exchange(&mut killed, b"hello")?;
    killed.write(b"never read")?;
    killed.reset();
    let mut killed = Tcp::connect(target)?;
    killed.flood(&pattern(FLOOD));
    killed.reset();
    // A server that dies of it may still serve one more before it does.
    for _ in 0..3 {
        exchange(&mut Tcp::connect(target)?, b"after another client's reset")?;
    }
    Ok(())
}
