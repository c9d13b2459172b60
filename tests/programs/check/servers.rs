//! Small blocking servers of bare bytes, each of which can make one classic mistake. They run until the test process ends.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::thread::spawn;
use std::time::{Duration, Instant};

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
    BelievesClients,
    NeverResends,
    Restarts,
}

pub fn serve_tcp(work: impl FnOnce(TcpListener) + Send + 'static) -> SocketAddr {
    // These servers keep their sockets, and the usual limit of 256 or 1,024 would leave the other tests none.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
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
                // While a thread was starting, the whole message could arrive, and one read would be enough.
                Some(ReadsOnce) => drop(echo(stream)),
                Some(DiesOfAnError) if echo(stream.try_clone().unwrap()).is_err() => return,
                _ => drop(spawn(move || echo(stream))),
            }
        }
    })
}

pub fn udp_echo(mistake: Option<Mistake>) -> SocketAddr {
    serve_udp(move |socket| {
        let mut buffer = vec![0; if mistake == Some(SmallBuffer) { 1024 } else { 1 << 16 }];
        let mut first = None;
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

pub fn stop_and_wait(mistake: Option<Mistake>) -> SocketAddr {
    serve_udp(move |socket| {
        socket.set_read_timeout(Some(Duration::from_millis(10))).unwrap();
        // The word, the piece that is out, how often it was sent, and when.
        let mut transfers = HashMap::<_, (String, usize, u32, Instant)>::new();
        let mut buffer = [0; 4096];
        loop {
            if let Ok((length, from)) = socket.recv_from(&mut buffer) {
                match (String::from_utf8_lossy(&buffer[..length]).split_once(' '), transfers.get_mut(&from)) {
                    (Some(("GET", word)), known) if known.is_none() || mistake == Some(Restarts) => {
                        transfers.insert(from, (word.to_owned(), 0, 0, Instant::now()));
                    }
                    (Some(("ACK", number)), Some((_, piece, sends, _)))
                        if number == piece.to_string() || mistake == Some(BelievesClients) =>
                    {
                        *piece += 1;
                        *sends = 0;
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
                    *sends += 1;
                    *sent_at = Instant::now();
                }
            }
        }
    })
}
