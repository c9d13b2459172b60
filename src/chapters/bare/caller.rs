//! One client from start to close, with the bot's script if it has one.

use std::collections::VecDeque;
use std::fmt;
use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use mio::{Registry, Token};

use super::{CallLog, EchoClient, Report};
use crate::cli::text::Quoted;
use crate::run::roles::{Route, Run, failed_join};
use crate::transport::earliest;

const GREETING: &str = "Hello, this is client.";
const BURST: usize = 10;
/// The pause between the greeting and the burst.
const PAUSE: Duration = Duration::from_millis(300);

pub struct Caller<C> {
    pub token: Token,
    server: SocketAddr,
    targets: Vec<SocketAddr>,
    /// How many of the targets have been tried.
    tried: usize,
    client: Option<C>,
    /// Messages for a client that has not started yet.
    early: VecDeque<Vec<u8>>,
    script: Script,
    finishing: bool,
    closed: bool,
    was_heard: bool,
    has_sent: bool,
    due: Option<Instant>,
    /// Something was asked of the client since its last turn.
    stirred: bool,
    log: CallLog,
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Greet,
    BurstAt(Instant),
    Over,
}

impl<C: EchoClient> Caller<C> {
    pub fn new(route: &Route, token: Token, log: CallLog, scripted: bool) -> Self {
        Self {
            token,
            server: route.public,
            targets: route.targets.clone(),
            tried: 0,
            client: None,
            early: VecDeque::new(),
            script: if scripted { Script::Greet } else { Script::Over },
            finishing: false,
            closed: false,
            was_heard: false,
            has_sent: false,
            due: None,
            stirred: true,
            log,
        }
    }

    /// On a screen, a message after the close starts a new client.
    pub fn reopen(&mut self) -> &mut Self {
        if self.closed {
            (self.closed, self.finishing, self.tried) = (false, false, self.tried - 1);
        }
        self
    }

    pub fn send(&mut self, message: &[u8]) -> Result<(), String> {
        self.stirred = true;
        match &mut self.client {
            _ if self.finishing => Err("this half of the stream is shut down; wait for the close".to_owned()),
            Some(client) => client.send(message),
            None => {
                self.early.push_back(message.to_vec());
                Ok(())
            }
        }
    }

    pub fn send_burst(&mut self) {
        for number in 1..=BURST {
            let _ = self.send(format!("burst {number}").as_bytes());
        }
    }

    pub fn finish(&mut self) {
        (self.finishing, self.stirred, self.script) = (true, true, Script::Over);
    }

    pub fn has_room(&self) -> bool {
        self.client.as_ref().is_some_and(C::has_room)
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    pub fn never_reached_server(&self) -> bool {
        !self.was_heard && (C::CONNECTS || self.has_sent)
    }

    /// `is_named` is whether the last poll named its socket. Returns its next deadline.
    pub fn turn(
        &mut self,
        registry: &Registry,
        is_named: bool,
        say: &mut dyn FnMut(fmt::Arguments),
    ) -> io::Result<Option<Instant>> {
        loop {
            match self.try_turn(registry, is_named, say) {
                // A name may have several addresses, and the server may be at any one of them.
                Err(_) if !self.was_heard && self.tried < self.targets.len() => self.client = None,
                result => return result,
            }
        }
    }

    fn try_turn(
        &mut self,
        registry: &Registry,
        is_named: bool,
        say: &mut dyn FnMut(fmt::Arguments),
    ) -> io::Result<Option<Instant>> {
        if self.closed {
            return Ok(None);
        }
        if self.client.is_none() {
            (self.tried, self.stirred) = (self.tried + 1, true);
            let client =
                self.client.insert(C::start(self.targets[self.tried - 1], registry, self.token, self.log.clone())?);
            self.early.drain(..).for_each(|message| drop(client.send(&message)));
        }
        let now = Instant::now();
        self.follow_script(now);
        let is_ready = is_named || self.due.is_some_and(|due| due <= now);
        if let Some(client) = self.client.as_mut().filter(|_| is_ready || self.stirred) {
            let mut lost = false;
            self.stirred = false;
            self.due = client.turn(is_ready, self.finishing, &mut |report| {
                self.was_heard |= matches!(report, Report::Connected | Report::Received(_));
                self.has_sent |= matches!(report, Report::Sent(_));
                match report {
                    Report::Connected => say(format_args!("connected to {}", self.server)),
                    Report::Sent(bytes) => say(format_args!("sent {} bytes: {}", bytes.len(), Quoted(bytes))),
                    Report::Received(bytes) => say(format_args!("received {} bytes: {}", bytes.len(), Quoted(bytes))),
                    Report::NoReply(bytes) => say(format_args!("no reply to {}", Quoted::preview(bytes))),
                    Report::Closed { by_us } => (self.closed, lost) = (true, !by_us),
                }
            })?;
            if lost {
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it closed the connection"));
            }
        }
        if self.closed {
            (self.client, self.due) = (None, None);
        }
        let script_due = match self.script {
            Script::Greet => self.has_room().then_some(now),
            Script::BurstAt(at) => Some(at),
            Script::Over => None,
        };
        Ok(earliest([self.due, script_due]))
    }

    fn follow_script(&mut self, now: Instant) {
        match self.script {
            Script::Greet if self.has_room() => {
                let _ = self.send(GREETING.as_bytes());
                self.script = Script::BurstAt(now + PAUSE);
            }
            Script::BurstAt(at) if now >= at => {
                self.send_burst();
                self.finish();
            }
            _ => {}
        }
    }

    pub fn explain(&self, run: &Run, error: io::Error) -> anyhow::Error {
        match self.was_heard {
            true => anyhow!("lost the server at {}: {error}. Check that it still runs, and join again.", self.server),
            false => failed_join(run, self.server, error),
        }
    }
}
