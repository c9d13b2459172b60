//! Small blocking servers, each of which can make one classic mistake. They run until the test process ends.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::spawn;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::{RawClient, frame};
use Mistake::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mistake {
    ReadsOnce,
    DecodesText,
    OneAtATime,
    DropsShortWrites,
    NeverCloses,
    DiesOfAnError,
    SmallBuffer,
    TakesEmptyForEnd,
    ReadIsMessage,
    CountsCharacters,
    BelievesClients,
    WaitsForWrites,
    DropsLastMessage,
    WrapsCells,
    QueuesMoves,
    NeverResends,
    Restarts,
}

fn serve_tcp(work: impl FnOnce(TcpListener) + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    spawn(move || work(listener));
    address
}

fn serve_udp(work: impl FnOnce(UdpSocket) + Send + 'static) -> SocketAddr {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket2::SockRef::from(&socket).set_send_buffer_size(1 << 17).unwrap();
    let address = socket.local_addr().unwrap();
    spawn(move || work(socket));
    address
}

pub fn tcp_echo(mistake: Option<Mistake>) -> SocketAddr {
    let echo = move |mut stream: TcpStream| -> io::Result<()> {
        let mut buffer = [0; 4096];
        while let count @ 1.. = stream.read(&mut buffer)? {
            let bytes = &buffer[..count];
            match mistake {
                Some(ReadsOnce) => return stream.write_all(bytes),
                Some(DecodesText) => stream.write_all(String::from_utf8_lossy(bytes).as_bytes())?,
                Some(DropsShortWrites) => {
                    stream.set_nonblocking(true)?;
                    let _ = stream.write(bytes);
                    stream.set_nonblocking(false)?;
                }
                _ => stream.write_all(bytes)?,
            }
        }
        if mistake == Some(NeverCloses) {
            std::mem::forget(stream);
        }
        Ok(())
    };
    serve_tcp(move |listener| {
        for stream in listener.incoming().flatten() {
            match mistake {
                Some(OneAtATime) => drop(echo(stream)),
                Some(DiesOfAnError) if echo(stream.try_clone().unwrap()).is_err() => return,
                _ => drop(spawn(move || echo(stream))),
            }
        }
    })
}

pub fn udp_echo(mistake: Option<Mistake>) -> SocketAddr {
    serve_udp(move |socket| {
        let (mut buffer, mut first) = (vec![0; if mistake == Some(SmallBuffer) { 1024 } else { 1 << 16 }], None);
        while let Ok((length, from)) = socket.recv_from(&mut buffer) {
            let _ = match mistake {
                Some(TakesEmptyForEnd) if length == 0 => return,
                Some(OneAtATime) => socket.send_to(&buffer[..length], *first.get_or_insert(from)),
                Some(DecodesText) => socket.send_to(String::from_utf8_lossy(&buffer[..length]).as_bytes(), from),
                _ => socket.send_to(&buffer[..length], from),
            };
        }
    })
}

fn read_message(stream: &mut TcpStream, mistake: Option<Mistake>) -> Option<Value> {
    if mistake == Some(ReadIsMessage) {
        let mut buffer = [0; 4096];
        let count = stream.read(&mut buffer).ok()?;
        return serde_json::Deserializer::from_slice(buffer.get(4..count)?).into_iter().next()?.ok();
    }
    let mut header = [0; 4];
    stream.read_exact(&mut header).ok()?;
    let mut payload = match u32::from_be_bytes(header) as usize {
        0 if mistake != Some(TakesEmptyForEnd) => return read_message(stream, mistake),
        length if length > 1 << 20 && mistake != Some(BelievesClients) => return None,
        length => vec![0; length],
    };
    stream.read_exact(&mut payload).ok()?;
    serde_json::from_slice(&payload).ok()
}

pub fn chat(mistake: Option<Mistake>) -> SocketAddr {
    type Room = Mutex<HashMap<usize, mpsc::SyncSender<Value>>>;
    let member = move |id: usize, mut stream: TcpStream, room: &Room| {
        let name = read_message(&mut stream, mistake)?["name"].clone();
        let (sender, queue) = mpsc::sync_channel::<Value>(if mistake == Some(WaitsForWrites) { 0 } else { 10_000 });
        let mut writer = stream.try_clone().ok()?;
        spawn(move || {
            queue.iter().map(|message| message.to_string()).try_for_each(|text| {
                let length = if mistake == Some(CountsCharacters) { text.chars().count() } else { text.len() };
                writer.write_all(&[&(length as u32).to_be_bytes(), text.as_bytes()].concat())
            })
        });
        sender.send(json!({"type": "welcome", "player": id})).ok()?;
        let mut members = room.lock().unwrap();
        sender.send(json!({"type": "members"})).ok()?;
        members.insert(id, sender);
        drop(members);
        let tell = |message: Value| room.lock().unwrap().values().for_each(|member| drop(member.send(message.clone())));
        while let Some(message) = read_message(&mut stream, mistake) {
            if mistake == Some(DropsLastMessage) && stream.peek(&mut [0]).ok() == Some(0) {
                break;
            }
            let name = message.get("name").filter(|_| mistake == Some(BelievesClients)).unwrap_or(&name);
            tell(json!({"type": "said", "name": name, "text": message["text"]}));
        }
        room.lock().unwrap().remove(&id);
        tell(json!({"type": "left", "name": name}));
        Some(())
    };
    serve_tcp(move |listener| {
        let room = Arc::new(Room::default());
        for (id, stream) in listener.incoming().flatten().enumerate() {
            let room = room.clone();
            spawn(move || member(id, stream, &room));
        }
    })
}

/// Judges the moves of one game, which is all that the checks of illegal moves need.
pub fn referee(mistake: Option<Mistake>) -> SocketAddr {
    const MARKS: [&str; 2] = ["O", "X"];
    serve_tcp(move |listener| {
        let (sender, moves) = mpsc::channel();
        let mut players = [0, 1].map(|seat| {
            let mut player = RawClient(listener.accept().unwrap().0);
            player.receive();
            player.send(json!({"type": "welcome", "player": seat}));
            if seat == 0 {
                player.send(json!({"type": "waiting"}));
            }
            let (mut stream, sender) = (player.0.try_clone().unwrap(), sender.clone());
            spawn(move || {
                std::iter::from_fn(|| read_message(&mut stream, None)).try_for_each(|wish| sender.send((seat, wish)))
            });
            player
        });
        let mut tell = |seats: &[usize], message: Value| {
            seats.iter().for_each(|&seat| drop(players[seat].0.write_all(&frame(message.to_string().as_bytes()))));
        };
        tell(&[0], json!({"type": "start", "you": "O", "opponent": "Bo"}));
        tell(&[1], json!({"type": "start", "you": "X", "opponent": "Ann"}));
        tell(&[0, 1], json!({"type": "turn", "mark": "O", "ms": 10_000}));
        let (mut taken, mut queued) = (Vec::new(), None::<(usize, Value)>);
        while let Some((seat, wish)) =
            queued.take_if(|(seat, _)| *seat == taken.len() % 2).or_else(|| moves.recv().ok())
        {
            let cell =
                wish["cell"].as_i64().map(|cell| if mistake == Some(WrapsCells) { cell % 256 } else { cell }).unwrap();
            let reason = if seat != taken.len() % 2 {
                queued = Some((seat, wish)).filter(|_| mistake == Some(QueuesMoves));
                "not_your_turn"
            } else if !(1..=9).contains(&cell) {
                "out_of_range"
            } else if taken.contains(&cell) && mistake != Some(BelievesClients) {
                "occupied"
            } else {
                taken.push(cell);
                tell(&[0, 1], json!({"type": "placed", "mark": MARKS[seat], "cell": cell, "timed_out": false}));
                tell(&[0, 1], json!({"type": "turn", "mark": MARKS[1 - seat], "ms": 10_000}));
                continue;
            };
            tell(&[seat], json!({"type": "refused", "reason": reason}));
        }
    })
}

pub fn stop_and_wait(mistake: Option<Mistake>) -> SocketAddr {
    serve_udp(move |socket| {
        socket.set_read_timeout(Some(Duration::from_millis(10))).unwrap();
        // The word, the piece that is out, how often it was sent, and when.
        let (mut transfers, mut buffer) = (HashMap::<_, (String, usize, u32, Instant)>::new(), [0; 4096]);
        loop {
            if let Ok((length, from)) = socket.recv_from(&mut buffer) {
                match (String::from_utf8_lossy(&buffer[..length]).split_once(' '), transfers.get_mut(&from)) {
                    (Some(("GET", word)), known) if known.is_none() || mistake == Some(Restarts) => {
                        transfers.insert(from, (word.to_owned(), 0, 0, Instant::now()));
                    }
                    (Some(("ACK", number)), Some((_, piece, sends, _)))
                        if number == piece.to_string() || mistake == Some(BelievesClients) =>
                    {
                        (*piece, *sends) = (*piece + 1, 0);
                    }
                    _ => {}
                }
            }
            transfers.retain(|_, (word, piece, sends, _)| {
                *piece <= word.len() && (*sends < 20 || mistake == Some(NeverCloses))
            });
            for (to, (word, piece, sends, sent_at)) in &mut transfers {
                if *sends == 0 || (sent_at.elapsed().as_millis() >= 100 && mistake != Some(NeverResends)) {
                    let datagram = word
                        .get(*piece..=*piece)
                        .map_or(format!("END {piece}"), |letter| format!("DATA {piece} {letter}"));
                    let _ = socket.send_to(datagram.as_bytes(), to);
                    (*sends, *sent_at) = (*sends + 1, Instant::now());
                }
            }
        }
    })
}
