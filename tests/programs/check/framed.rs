//! A server of framed JSON, written from the wire pages as a learner might: two threads for each client, and one for the
//! game. It can make any one mistake.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::{sleep, spawn};
use std::time::Duration;

use serde_json::{Value, json};
use unicode_normalization::char::is_combining_mark;

use super::mistakes::Mistake::{self, *};
use super::servers::serve_tcp;

/// Counts connections, and is never reused.
pub type Conn = u64;

pub trait Game: Default + 'static {
    const CHAPTER: &str;

    fn join(&mut self, hub: &Hub, conn: Conn);
    /// `None` if it is not one of the chapter's messages.
    fn message(&mut self, hub: &Hub, conn: Conn, message: &Value) -> Option<()>;
    fn leave(&mut self, hub: &Hub, conn: Conn, member: &Client, how: End);
    fn tick(&mut self, _: &Hub) {}
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Closed,
    Reset,
    Silent,
    Dismissed,
}

/// Hands a message to the thread that writes to one client.
type Queue = Box<dyn Fn(Value) + Send>;

fn new_queue(mistake: Option<Mistake>) -> (Queue, mpsc::Receiver<Value>) {
    if mistake == Some(WaitsForWrites) {
        let (sender, queued) = mpsc::sync_channel(0);
        (Box::new(move |message| drop(sender.send(message))), queued)
    } else {
        // A large bounded channel fills in all its slots at once, which would hold up every accept.
        let (sender, queued) = mpsc::channel();
        (Box::new(move |message| drop(sender.send(message))), queued)
    }
}

enum Event {
    Open(Queue),
    Frame(Vec<u8>),
    End(End),
}

pub struct Client {
    /// Dropping it closes the connection, once all that is queued has gone.
    queue: Queue,
    /// `None` until the welcome.
    pub name: Option<String>,
    pub id: u64,
}

pub struct Hub {
    mistake: Option<Mistake>,
    pub clients: BTreeMap<Conn, Client>,
}

impl Hub {
    pub fn does(&self, mistake: Mistake) -> bool {
        self.mistake == Some(mistake)
    }

    pub fn send(&self, to: Conn, message: Value) {
        if let Some(client) = self.clients.get(&to) {
            (client.queue)(message);
        }
    }

    fn is_name(&self, name: &str) -> bool {
        let length = if self.does(CountsNameBytes) { name.len() } else { name.chars().count() };
        let is_letter = |c: char| c.is_alphanumeric() && (c.is_ascii() || !self.does(AsciiNames));
        let may_follow = |c| is_letter(c) || is_combining_mark(c) || " _-.".contains(c);
        let starts_well = name.starts_with(is_letter) || (self.does(AnyFirstCharacter) && length > 0);
        starts_well && name.chars().all(may_follow) && (length <= 16 || self.does(LongNames))
    }

    fn greet(&mut self, game: &mut impl Game, chapter: &str, conn: Conn, hello: &Value) -> Option<()> {
        let name = hello["name"].as_str().filter(|name| self.is_name(name));
        let makes_one_up = self.does(AnyFirstMessage) && !hello["name"].is_string();
        let name = name.or(makes_one_up.then_some("guest"))?;
        let is_known = |key: &String| ["chapter", "version", "name", "bot"].contains(&key.as_str());
        let is_right = (hello["chapter"] == chapter && (hello["version"] == 1 || self.does(IgnoresVersion)))
            && (hello["bot"].is_boolean() || !self.does(NeedsBot))
            && (hello.as_object()?.keys().all(is_known) || !self.does(RefusesUnknownFields));
        is_right.then_some(())?;
        let id = match self.mistake {
            Some(IdFromRoomSize) => self.clients.values().filter(|client| client.name.is_some()).count() as u64,
            Some(HugeIds) => conn << 32,
            _ => conn,
        };
        self.clients.entry(conn).and_modify(|client| {
            client.name = Some(name.to_owned());
            client.id = id;
        });
        self.send(conn, json!({"type": "welcome", "player": id, "ping": !self.does(OffersNoPings)}));
        game.join(self, conn);
        Some(())
    }

    fn on_frame<G: Game>(&mut self, game: &mut G, conn: Conn, bytes: &[u8]) {
        let Some(client) = self.clients.get(&conn) else { return };
        let handled = match serde_json::from_slice::<Value>(bytes) {
            Err(_) if self.does(DiesOfNonsense) => std::panic::resume_unwind(Box::new(())),
            Err(_) => self.does(IgnoresNonsense).then_some(()),
            Ok(hello) if client.name.is_none() => self.greet(game, G::CHAPTER, conn, &hello),
            Ok(ping) if ping["type"] == "ping" => {
                let number = if self.does(WrongPong) { &json!(0) } else { &ping["number"] };
                self.send(conn, json!({"type": "pong", "number": number}));
                Some(())
            }
            Ok(message) => game.message(self, conn, &message).or(self.does(IgnoresUnknownTypes).then_some(())),
        };
        if handled.is_none() {
            let reason = (!self.does(GoodbyeWithoutReason)).then_some("no");
            self.send(conn, json!({"type": "goodbye", "reason": reason}));
            if !self.does(StaysOpenAfterGoodbye) {
                self.remove(game, conn, End::Dismissed);
            }
        }
    }

    fn remove(&mut self, game: &mut impl Game, conn: Conn, how: End) {
        let Some(client) = self.clients.remove(&conn) else { return };
        if (client.name.is_some() || self.does(AnnouncesStrangers))
            && !(how == End::Silent && self.does(DropsInSilence))
        {
            game.leave(self, conn, &client, how);
        }
        if self.does(NeverCloses) {
            std::mem::forget(client);
        }
    }
}

pub fn serve<G: Game>(mistake: Option<Mistake>) -> SocketAddr {
    let (events, inbox) = mpsc::channel();
    spawn(move || {
        let mut hub = Hub { mistake, clients: BTreeMap::new() };
        let mut game = G::default();
        loop {
            match inbox.recv_timeout(Duration::from_millis(100)) {
                Ok((conn, Event::Open(queue))) => drop(hub.clients.insert(conn, Client { queue, name: None, id: 0 })),
                Ok((conn, Event::Frame(bytes))) => hub.on_frame(&mut game, conn, &bytes),
                Ok((conn, Event::End(how))) => hub.remove(&mut game, conn, how),
                Err(_) => {}
            }
            game.tick(&hub);
        }
    });
    serve_tcp(move |listener| {
        let one_reader = Arc::new(Mutex::new(()));
        for (conn, mut stream) in (1..).zip(listener.incoming().flatten()) {
            let (queue, queued) = new_queue(mistake);
            let events = events.clone();
            let one_reader = one_reader.clone();
            let writer = stream.try_clone().unwrap();
            let _ = stream.set_nodelay(true);
            let _ = events.send((conn, Event::Open(queue)));
            spawn(move || write_frames(writer, queued, mistake));
            if mistake == Some(HelloInAcceptLoop) {
                let _ = stream.peek(&mut [0]);
            }
            spawn(move || {
                let mut is_first = true;
                let how = loop {
                    match read_frame(&mut stream, is_first, &one_reader, mistake) {
                        Ok(bytes) => drop(events.send((conn, Event::Frame(bytes)))),
                        Err(how) => break how,
                    }
                    is_first = false;
                };
                let _ = events.send((conn, Event::End(how)));
            });
        }
    })
}

fn write_frames(mut stream: TcpStream, queued: mpsc::Receiver<Value>, mistake: Option<Mistake>) {
    let mut heartbeats = 0;
    loop {
        let text = match queued.recv_timeout(Duration::from_secs(2)) {
            Ok(message) => message.to_string(),
            Err(RecvTimeoutError::Disconnected) => break,
            Err(_) if mistake == Some(NoHeartbeats) || (mistake == Some(OneHeartbeat) && heartbeats > 0) => continue,
            Err(_) => String::new(),
        };
        heartbeats += u32::from(text.is_empty());
        let length = if mistake == Some(CountsCharacters) { text.chars().count() } else { text.len() } as u32;
        let header = if mistake == Some(LittleEndian) { length.to_le_bytes() } else { length.to_be_bytes() };
        let _ = stream.write_all(&[&header, text.as_bytes()].concat());
    }
    let _ = stream.shutdown(Shutdown::Both);
}

fn read_frame(
    stream: &mut TcpStream,
    is_first: bool,
    one_reader: &Mutex<()>,
    mistake: Option<Mistake>,
) -> Result<Vec<u8>, End> {
    let does = |this| mistake == Some(this);
    let how = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::UnexpectedEof => End::Closed,
        std::io::ErrorKind::WouldBlock | std::io::ErrorKind::TimedOut => End::Silent,
        _ => End::Reset,
    };
    let waits_for_ever = does(KeepsSilentPeers) || (does(TimesOnlyMembers) && is_first);
    let timeout = Duration::from_secs(if does(ShortTimeout) { 7 } else { 10 });
    let _ = stream.set_read_timeout((!waits_for_ever).then_some(timeout));
    if does(ReadIsMessage) || (does(OneFramePerRead) && !is_first) {
        let mut buffer = [0; 4096];
        let count = stream.read(&mut buffer).map_err(how)?;
        let length = u32::from_be_bytes(*buffer.first_chunk().unwrap()) as usize;
        return Ok(buffer[..count].get(4..4 + length).ok_or(End::Closed)?.to_vec());
    }
    for heartbeats in 0.. {
        let mut header = [0; 4];
        stream.read_exact(&mut header).map_err(how)?;
        let mut payload = match u32::from_be_bytes(header) as usize {
            0 if does(TakesEmptyForEnd) || (does(NoHeartbeatBeforeHello) && is_first) => break,
            0 if does(HeartbeatsDoNotCount) && heartbeats == 5 => break,
            0 => continue,
            length if length > 1 << 16 && does(SmallLimit) => break,
            length if length > i32::MAX as usize && does(SignedLength) => continue,
            length if length > 1 << 20 && does(GoodbyeToOversized) => return Ok(b"?".to_vec()),
            length if length > 1 << 20 && !does(TrustsLength) => break,
            length => vec![0; length],
        };
        let _everyone_waits = does(WaitsForWholeFrame).then(|| one_reader.lock());
        stream.read_exact(&mut payload).map_err(how)?;
        // The wait is for a close that is on its way. Long messages come in floods, which it would slow down.
        if does(DropsLastMessage) && payload.len() < 1000 {
            sleep(Duration::from_millis(20));
            let _ = stream.set_read_timeout(Some(Duration::from_millis(1)));
            if stream.peek(&mut [0]).ok() == Some(0) {
                break;
            }
        }
        return Ok(payload);
    }
    Err(End::Closed)
}
