//! Framed messages over TCP: how many a second, and how long one takes there and back.
//!
//! Each contestant is a server and a client in its own idiom, on two threads that share one core.

mod bare_mio;
mod ours;
mod with_message_io;
mod with_tokio;

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, TcpListener, TcpStream};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use socketlab::transport::socket;

use crate::measure::{interleaved, median, on_one_core, row_of_ratios, size_name, table};

const ANY_PORT: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0));
const RUN: Duration = Duration::from_millis(200);
const ROUNDS: usize = 9;
/// A message's size, and how many a sender queues before it flushes.
const LOADS: [(usize, usize); 6] = [(16, 64), (16, 1024), (64, 64), (64, 1024), (1 << 10, 64), (64 << 10, 64)];
const PING: &[u8] = &[7; 64];

#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Count,
    Echo,
}

pub struct Contestant {
    pub name: &'static str,
    /// Announces its address, serves until a client leaves, and returns how many payload bytes it received.
    serve: fn(Job, Sender<SocketAddr>) -> Result<usize>,
    /// Sends the message this many times and flushes, for each lap, and leaves.
    stream: fn(SocketAddr, &[u8], usize, &mut Run) -> Result<()>,
    /// Sends [`PING`] and waits for its echo, once for each lap.
    ping: fn(SocketAddr, &mut Run) -> Result<()>,
    /// The header that goes before a message of this length.
    pub header: fn(usize) -> Vec<u8>,
}

pub const CONTESTANTS: [Contestant; 4] =
    [ours::CONTESTANT, bare_mio::CONTESTANT, with_tokio::CONTESTANT, with_message_io::CONTESTANT];

fn four_byte_header(length: usize) -> Vec<u8> {
    (length as u32).to_be_bytes().to_vec()
}

/// The peers get sockets that are opened as `TransportTcp` opens its own, so that only the code above the kernel
/// differs. The congestion control must be chosen before the connection is made, or the old one's pacing stays on.
fn listener() -> Result<TcpListener> {
    Ok(socket::tcp_listener(ANY_PORT)?.into())
}

fn connect(server: SocketAddr) -> Result<TcpStream> {
    let socket = socket::open(server, socket2::Type::STREAM)?;
    socket.set_nonblocking(false)?;
    socket.connect(&server.into())?;
    socket.set_nonblocking(true)?;
    Ok(socket.into())
}

impl Contestant {
    pub fn start_server(&self, job: Job) -> Result<(SocketAddr, JoinHandle<Result<usize>>)> {
        let ((announce, address), serve) = (mpsc::channel(), self.serve);
        let server = thread::spawn(move || serve(job, announce));
        Ok((address.recv()?, server))
    }
}

/// Times the laps of a loop, and ends it after [`RUN`].
#[derive(Default)]
struct Run {
    marks: Vec<Instant>,
}

impl Run {
    fn another_lap(&mut self) -> bool {
        let now = Instant::now();
        self.marks.push(now);
        now < self.marks[0] + RUN
    }
}

fn columns(first: &'static str) -> Vec<&'static str> {
    [first].into_iter().chain(CONTESTANTS.iter().map(|contestant| contestant.name)).collect()
}

pub fn throughput() -> Result<()> {
    table("Framed TCP: thousands of messages a second (higher is better)", &columns("Message"));
    for (size, batch) in LOADS {
        let message = vec![7; size];
        let run = |index: usize| {
            let (address, server) = CONTESTANTS[index].start_server(Job::Count)?;
            let (start, mut run) = (ProcessTime::now(), Run::default());
            (CONTESTANTS[index].stream)(address, &message, batch, &mut run)?;
            let received = server.join().expect("the server panicked")?;
            let (seconds, sent) = (start.elapsed().as_secs_f64(), (run.marks.len() - 1) * batch);
            ensure!(received == sent * size, "{} lost messages", CONTESTANTS[index].name);
            Ok(sent as f64 / seconds / 1e3)
        };
        let name = format!("{}, {batch} to a flush", size_name(size));
        row_of_ratios(&name, &on_one_core(|| interleaved(ROUNDS, CONTESTANTS.len(), run))?, 0);
    }
    Ok(())
}

pub fn round_trip() -> Result<()> {
    table("Framed TCP: median round trip in µs (lower is better)", &columns("Message"));
    let run = |index: usize| {
        let ((address, server), mut run) = (CONTESTANTS[index].start_server(Job::Echo)?, Run::default());
        (CONTESTANTS[index].ping)(address, &mut run)?;
        server.join().expect("the server panicked")?;
        Ok(median(&run.marks.windows(2).map(|lap| (lap[1] - lap[0]).as_secs_f64() * 1e6).collect::<Vec<_>>()))
    };
    row_of_ratios(&size_name(PING.len()), &on_one_core(|| interleaved(ROUNDS, CONTESTANTS.len(), run))?, 1);
    Ok(())
}
