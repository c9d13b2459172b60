//! What a TCP server keeps for a connection that is doing nothing: its growth in resident memory, over 5,000 of them.

use std::io::{Read, Write};
use std::net::TcpStream;

use anyhow::{Context, Result, ensure};

use crate::measure::{in_child, proc_field, row, table};
use crate::tcp::{CONTESTANTS, Job};

const CONNECTIONS: usize = 5000;

pub fn section() -> Result<()> {
    let columns = ["Server", "After a 64 B echo", "After a 64 KiB echo"];
    table("Framed TCP: bytes of memory for an idle connection (lower is better)", &columns);
    for name in ["TransportTcp", "tokio", "message-io"] {
        row(name, in_child(&["--memory-child", name])?.lines().map(str::to_owned));
    }
    Ok(())
}

/// The clients are in this process too, but are bare sockets, which take four bytes each.
pub fn child(name: &str) -> Result<()> {
    let needed = 2 * CONNECTIONS as u64 + 100;
    ensure!(rlimit::increase_nofile_limit(needed)? >= needed, "too few descriptors: set `ulimit -n {needed}`");
    let contestant = CONTESTANTS.iter().find(|contestant| contestant.name == name).context("no such contestant")?;
    let (address, _server) = contestant.start_server(Job::Echo)?;
    let frames = [64, 64 << 10].map(|size| [(contestant.header)(size), vec![7; size]].concat());
    let (before, mut echo, mut clients) = (resident_bytes()?, vec![1; frames[1].len()], Vec::new());
    for frame in &frames {
        for index in 0..CONNECTIONS {
            if index == clients.len() {
                clients.push(TcpStream::connect(address)?);
            }
            clients[index].write_all(frame)?;
            clients[index].read_exact(&mut echo[..frame.len()])?;
        }
        println!("{}", resident_bytes()?.saturating_sub(before) / CONNECTIONS);
    }
    Ok(())
}

fn resident_bytes() -> Result<usize> {
    Ok(proc_field("/proc/self/status", "VmRSS")?.trim_end_matches(" kB").parse::<usize>()? * 1024)
}
