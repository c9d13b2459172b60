//! Logs a socket call with its result, and hands the result back unchanged.

use std::fmt::Display;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use log::kv::Value;
use log::{Level, Record};
use mio::Events;
use mio::net::TcpStream;

use crate::multiplayer::text::Quoted;
use crate::sys::Waker;
use crate::transport::{Stats, socket};

/// A clone shares the totals, and keeps its own place in a stream.
#[derive(Clone)]
pub struct CallLog {
    who: &'static str,
    /// The client's port, which names the connection in the logs of both ends.
    conn: Option<u16>,
    /// Bytes of a stream so far, or datagrams.
    sent: u64,
    received: u64,
    totals: Arc<Mutex<Totals>>,
}

#[derive(Default, serde::Serialize)]
struct Totals {
    sends: u64,
    receives: u64,
    bytes_out: u64,
    bytes_in: u64,
    no_reply: u64,
    #[serde(skip)]
    waiting_since: Option<Instant>,
    #[serde(skip)]
    round_trip: Option<Duration>,
}

/// How many calls have sent something, and how many have received something.
#[derive(Clone, Copy, Default)]
pub(super) struct Calls {
    pub sends: u64,
    pub receives: u64,
}

impl CallLog {
    pub(super) fn new(who: &'static str) -> Self {
        Self { who, conn: None, sent: 0, received: 0, totals: Arc::default() }
    }

    pub fn name_connection(&mut self, client: SocketAddr) {
        self.conn = Some(client.port());
    }

    pub fn call<T>(&self, name: &str, argument: impl Display, result: io::Result<T>) -> io::Result<T> {
        let outcome = result.as_ref().map_or_else(describe, |_| "ok".to_owned());
        self.line(name, self.conn, &[("arg", Value::from_display(&argument)), ("result", outcome.as_str().into())]);
        result
    }

    pub fn note(&self, name: &str) {
        self.line(name, self.conn, &[]);
    }

    pub fn granted(&self, option: &str, value: usize) {
        self.line("getsockopt", self.conn, &[("arg", option.into()), ("granted", value.into())]);
    }

    /// A poll that only another thread ended is left out. Logging wakes the screen, so it would never stop.
    pub fn poll(&self, events: &Events) {
        for event in events.iter().filter(|event| event.token() != Waker::TOKEN) {
            let ready = match (event.is_readable(), event.is_writable()) {
                (true, true) => "read+write",
                (true, false) => "read",
                (false, true) => "write",
                (false, false) => "error",
            };
            self.line("poll", None, &[("token", event.token().0.into()), ("ready", ready.into())]);
        }
    }

    /// Returns the stream with a log of its own.
    pub fn accept(&self, result: io::Result<(TcpStream, SocketAddr)>) -> io::Result<(TcpStream, Self)> {
        let (stream, from) = self.failure("accept", result)?;
        let log = Self { conn: Some(from.port()), ..self.clone() };
        log.line("accept", log.conn, &[("from", Value::from_display(&socket::canonical(from)))]);
        Ok((stream, log))
    }

    pub fn write(&mut self, bytes: &[u8], call: impl FnOnce(&[u8]) -> io::Result<usize>) -> io::Result<usize> {
        let count = self.failure("write", call(bytes))?;
        self.traffic("write", self.conn, ("offset", self.sent), &bytes[..count]);
        self.sent += count as u64;
        self.count_sent(count);
        Ok(count)
    }

    pub fn read(&mut self, buffer: &mut [u8], call: impl FnOnce(&mut [u8]) -> io::Result<usize>) -> io::Result<usize> {
        let count = self.failure("read", call(buffer))?;
        self.traffic("read", self.conn, ("offset", self.received), &buffer[..count]);
        self.received += count as u64;
        if count > 0 {
            self.count_received(count);
        }
        Ok(count)
    }

    pub fn send_to(
        &mut self,
        bytes: &[u8],
        to: SocketAddr,
        call: impl FnOnce(&[u8], SocketAddr) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let count = self.failure("send_to", call(bytes, to))?;
        self.sent += 1;
        self.traffic("send_to", self.conn.or(Some(to.port())), ("n", self.sent), bytes);
        self.count_sent(count);
        Ok(count)
    }

    pub fn recv_from(
        &mut self,
        buffer: &mut [u8],
        call: impl FnOnce(&mut [u8]) -> io::Result<(usize, SocketAddr)>,
    ) -> io::Result<(usize, SocketAddr)> {
        let (count, from) = self.failure("recv_from", call(buffer))?;
        self.received += 1;
        self.traffic("recv_from", self.conn.or(Some(from.port())), ("n", self.received), &buffer[..count]);
        self.count_received(count);
        Ok((count, from))
    }

    pub fn no_reply(&self, bytes: &[u8]) {
        self.line("no_reply", self.conn, &[("data", Value::from_display(&Quoted::preview(bytes)))]);
        let mut totals = self.totals.lock().unwrap();
        totals.no_reply += 1;
        totals.waiting_since = None;
    }

    /// A client's round trip runs from a send to the next thing received.
    pub(super) fn stats(&self) -> Stats {
        let totals = self.totals.lock().unwrap();
        let round_trip = totals.round_trip.filter(|_| self.who == "client");
        Stats { round_trip, bytes_sent: totals.bytes_out, bytes_received: totals.bytes_in, ..Stats::default() }
    }

    pub(super) fn calls(&self) -> Calls {
        let totals = self.totals.lock().unwrap();
        Calls { sends: totals.sends, receives: totals.receives }
    }

    pub(super) fn summary(&self) -> serde_json::Value {
        serde_json::json!(*self.totals.lock().unwrap())
    }

    fn count_sent(&self, bytes: usize) {
        let mut totals = self.totals.lock().unwrap();
        totals.sends += 1;
        totals.bytes_out += bytes as u64;
        totals.waiting_since.get_or_insert_with(Instant::now);
    }

    fn count_received(&self, bytes: usize) {
        let mut totals = self.totals.lock().unwrap();
        totals.receives += 1;
        totals.bytes_in += bytes as u64;
        if let Some(since) = totals.waiting_since.take() {
            totals.round_trip = Some(since.elapsed());
        }
    }

    fn failure<T>(&self, name: &str, result: io::Result<T>) -> io::Result<T> {
        if let Err(error) = &result {
            self.line(name, self.conn, &[("result", describe(error).as_str().into())]);
        }
        result
    }

    fn traffic(&self, name: &str, conn: Option<u16>, (key, place): (&str, u64), bytes: &[u8]) {
        let data = Quoted::preview(bytes);
        let pairs = [(key, place.into()), ("len", bytes.len().into()), ("data", Value::from_display(&data))];
        self.line(name, conn, &pairs);
    }

    fn line(&self, name: &str, conn: Option<u16>, pairs: &[(&str, Value)]) {
        let mut all = Vec::new();
        if let Some(conn) = conn {
            all.push(("conn", Value::from(conn)));
        }
        all.extend_from_slice(pairs);
        let mut record = Record::builder();
        record.level(Level::Info).target(self.who).key_values(&all);
        log::logger().log(&record.args(format_args!("{name}")).build());
    }
}

fn describe(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::WouldBlock => "WouldBlock".to_owned(),
        _ if socket::is_in_progress(error) => "InProgress".to_owned(),
        _ => error.to_string(),
    }
}
