//! `sleepy`: a real member on a real socket, who stops reading when the screen says so.
//!
//! Nobody could type the megabytes that fill its queue, so meanwhile the server sends it filler, and to nobody else.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use crate::games::chat::insides::{Queues, SharedQueues, SleeperGauge};
use crate::games::chat::protocol::{Chat, ToClient};
use crate::multiplayer::{PlayerId, Protocol, Server};
use crate::netcode::FixedStep;
use crate::transport::tcp::append_frame;

const NAME: &str = "sleepy";
/// A frame of no bytes.
const HEARTBEAT: [u8; 4] = [0; 4];
const STEP: Duration = Duration::from_millis(200);
/// In each step.
const FILLER_BYTES: usize = 100 << 10;
const READ_BYTES: u64 = 512 << 10;
/// More than any screen lists.
const MEASURED_MEMBERS: usize = 100;

/// The server's end of the screen's [`Queues`].
pub struct SlowReader {
    queues: SharedQueues,
    sleeper: Option<Sleeper>,
}

struct Sleeper {
    socket: TcpStream,
    /// Its id is above this one.
    came_after: PlayerId,
    id: Option<PlayerId>,
    bytes_read: u64,
    step: FixedStep,
}

impl SlowReader {
    pub fn new(queues: SharedQueues) -> Self {
        Self { queues, sleeper: None }
    }

    /// Call it after the game's own turn. Returns when the next is due.
    pub fn turn(&mut self, server: &mut Server<Chat>, now: Instant) -> Option<Instant> {
        let queues = self.queues.clone();
        let mut queues = queues.lock().unwrap();
        queues.server = server.waker();
        if let Err(error) = self.run_sleeper(&mut queues, server, now) {
            log::info!(target: "bot", name = NAME, error:%; "gone");
            self.sleeper = None;
            queues.sleeper = None;
            queues.is_asleep = false;
        }
        // What is still queued after a flush is what the kernel would not take.
        server.flush();
        let members = server.players().take(MEASURED_MEMBERS).map(|player| player.id);
        let ids = Vec::from_iter(members.chain(queues.sleeper.map(|sleeper| sleeper.id)));
        queues.waiting = ids.into_iter().filter_map(|id| Some((id, server.stats(id)?.queued_bytes))).collect();
        self.sleeper.as_ref().map(|sleeper| sleeper.step.next_deadline())
    }

    fn run_sleeper(&mut self, queues: &mut Queues, server: &mut Server<Chat>, now: Instant) -> io::Result<()> {
        let sleeper = match &mut self.sleeper {
            Some(sleeper) => sleeper,
            None if queues.is_asleep => self.sleeper.insert(Sleeper::join(server, now)?),
            None => return Ok(()),
        };
        if sleeper.id.is_none() {
            let found = server.players().find(|player| player.name.as_str() == NAME && player.id > sleeper.came_after);
            sleeper.id = found.map(|player| player.id);
        }
        let stats = match sleeper.id {
            Some(id) => Some(server.stats(id).ok_or(ErrorKind::ConnectionReset)?),
            None => None,
        };
        if !sleeper.step.take_due(now) {
            return Ok(());
        }
        // With heartbeats it is slow, and never silent.
        sleeper.socket.write_all(&HEARTBEAT)?;
        let Some((id, stats)) = sleeper.id.zip(stats) else { return Ok(()) };
        if queues.is_asleep {
            let name = NAME.parse().expect("it is a name");
            server.send(id, &ToClient::Said { id, name, text: "z".repeat(FILLER_BYTES) });
        } else {
            let mut bytes = Vec::new();
            // It ends in `WouldBlock`. A real failure shows at the next heartbeat.
            let _ = (&sleeper.socket).take(READ_BYTES).read_to_end(&mut bytes);
            sleeper.bytes_read += bytes.len() as u64;
        }
        let in_kernel = stats.bytes_sent.saturating_sub(sleeper.bytes_read);
        queues.sleeper = Some(SleeperGauge { id, in_kernel });
        Ok(())
    }
}

impl Sleeper {
    /// It goes straight to the server, past any link.
    fn join(server: &Server<Chat>, now: Instant) -> io::Result<Self> {
        let mut address = server.address();
        if address.ip().is_unspecified() {
            match address {
                SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
                SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
            }
        }
        let mut socket = TcpStream::connect_timeout(&address, STEP)?;
        let hello = serde_json::json!({"chapter": Chat::NAME, "version": Chat::VERSION, "name": NAME, "bot": true});
        let mut frame = Vec::new();
        append_frame(&mut frame, hello.to_string().as_bytes());
        socket.write_all(&frame)?;
        socket.set_nonblocking(true)?;
        let came_after = PlayerId(server.traffic().admitted);
        Ok(Self { socket, came_after, id: None, bytes_read: 0, step: FixedStep::new(STEP, now) })
    }
}
