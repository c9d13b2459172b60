//! Sockets that remember what they sent, and give up when the check's time is up.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::net::{Shutdown, UdpSocket};
use std::time::{Duration, Instant};

use socket2::SockRef;

use super::timed_stream::TimedStream;
use super::verdict::{Failure, Lesson, Target, Verdict};
use crate::multiplayer::text::Quoted;
use crate::transport::socket::client_address;

/// Long enough for a server to have read one write before the next comes.
const GAP: Duration = Duration::from_millis(5);
/// How long a closing probe waits for the server to close too, so that the next check starts clean.
const CLOSING: Duration = Duration::from_millis(250);
/// A server that takes nothing for this long has stopped reading.
const STUCK: Duration = Duration::from_millis(200);
pub const NO_SERVER: Lesson = ("docs/check.md", "start the server first, and see that an earlier check did not end it");
pub const REFUSED: &str = "a refusal: nothing is listening there. Is the server running?";
pub const TIME_RAN_OUT: &str = "nothing, before the time ran out";
const SHOWN_BYTES: usize = 120;
const READ_BUFFER: usize = 1 << 14;
/// Both are enough for the largest datagram.
const DATAGRAM_BUFFER: usize = 1 << 16;
const SEND_BUFFER: usize = 1 << 17;

/// Bytes for a report: the start of them, and how many there are if that is not all.
pub fn show(bytes: &[u8]) -> String {
    if bytes.len() <= SHOWN_BYTES {
        return Quoted(bytes).to_string();
    }
    format!("{}… ({} bytes)", Quoted(&bytes[..SHOWN_BYTES]), bytes.len())
}

/// Bytes in which a lost, repeated or misplaced stretch shows.
pub fn pattern(length: usize) -> Vec<u8> {
    // Its length is odd, so that losing a whole buffer or two cannot line up with the repeats.
    let block = (0..20_000).map(|count| format!("{count} ")).collect::<String>() + "|";
    let mut bytes = block.repeat(length.div_ceil(block.len())).into_bytes();
    bytes.truncate(length);
    bytes
}

fn explain(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => TIME_RAN_OUT.to_owned(),
        ErrorKind::UnexpectedEof => "the end of the stream: the server closed the connection".to_owned(),
        ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => "a reset: the server closed the connection".to_owned(),
        ErrorKind::ConnectionRefused => REFUSED.to_owned(),
        _ => error.to_string(),
    }
}

/// UDP has no connection to reset. That is Windows' word for a closed port.
fn explain_udp(error: &io::Error) -> String {
    if error.kind() == ErrorKind::ConnectionReset { REFUSED.to_owned() } else { explain(error) }
}

pub struct Tcp {
    pub stream: TimedStream,
    pub target: Target,
    /// What to report as sent.
    pub sent: String,
}

impl Tcp {
    pub fn connect(target: Target) -> Verdict<Self> {
        let stream = TimedStream::connect(target.address, target.time_left().unwrap_or(GAP));
        let sent = format!("a TCP connect to {}", target.address);
        match stream {
            Ok(stream) => Ok(Self { stream, target, sent }),
            Err(error) => Err(Failure::new(&sent, "a connection", explain(&error)).explained_by(NO_SERVER)),
        }
    }

    pub fn failure(&self, expected: impl Display, came: impl Display) -> Failure {
        Failure::new(&self.sent, expected, came)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Verdict {
        self.sent = show(bytes);
        let mut rest = bytes;
        while !rest.is_empty() {
            let written = self.stream.write(rest, self.target.deadline);
            let count = written.map_err(|error| self.failure("the server to read it", explain(&error)))?;
            rest = &rest[count..];
        }
        Ok(())
    }

    /// Writes without reading, until the server has taken nothing for a while. Returns how much it took.
    pub fn flood(&mut self, bytes: &[u8]) -> usize {
        let mut sent = 0;
        while sent < bytes.len()
            && let Ok(count) = self.stream.write(&bytes[sent..], self.target.within(STUCK).deadline)
        {
            sent += count;
        }
        self.sent = format!("{sent} bytes, without reading any");
        sent
    }

    pub fn write_byte_by_byte(&mut self, bytes: &[u8]) -> Verdict {
        let sent = format!("{}, one byte at a time", show(bytes));
        for byte in bytes.chunks(1) {
            self.write(byte).map_err(|failure| Failure { sent: sent.clone(), ..failure })?;
            std::thread::sleep(GAP);
        }
        self.sent = sent;
        Ok(())
    }

    pub fn half_close(&mut self) {
        self.sent += ", and then a shutdown of the writing half";
        let _ = self.stream.socket.shutdown(Shutdown::Write);
    }

    /// Closes with a reset, as when a program is killed with bytes unread.
    pub fn reset(mut self) {
        let _ = SockRef::from(&self.stream.socket).set_linger(Some(Duration::ZERO));
        // With no time left, dropping does not wait for the server.
        self.target.deadline = Instant::now();
    }

    /// Appends to `bytes` until it has `length`. An error says what came instead.
    pub fn fill(&mut self, bytes: &mut Vec<u8>, length: usize) -> Result<(), String> {
        let mut buffer = [0; READ_BUFFER];
        while bytes.len() < length {
            let wanted = buffer.len().min(length - bytes.len());
            let count = self.read_some(&mut buffer[..wanted]).map_err(|error| match bytes.len() {
                0 => explain(&error),
                _ => format!("{}, and then {}", show(bytes), explain(&error)),
            })?;
            bytes.extend(&buffer[..count]);
        }
        Ok(())
    }

    fn read_some(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.stream.read(buffer, self.target.deadline)? {
            0 => Err(ErrorKind::UnexpectedEof.into()),
            count => Ok(count),
        }
    }

    /// Reads until the server closes, and returns how many bytes came first.
    pub fn expect_end(&mut self) -> Verdict<usize> {
        let mut skipped = 0;
        loop {
            match self.read_some(&mut [0; READ_BUFFER]) {
                Ok(count) => skipped += count,
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    return Err(self.failure("the server to close the connection", "it stayed open"));
                }
                Err(_) => return Ok(skipped),
            }
        }
    }
}

impl Drop for Tcp {
    fn drop(&mut self) {
        if self.target.time_left().is_some() {
            self.target = self.target.for_only(CLOSING);
            self.half_close();
            let _ = self.expect_end();
        }
    }
}

pub struct Udp {
    socket: UdpSocket,
    pub target: Target,
    pub sent: String,
}

impl Udp {
    pub fn open(target: Target) -> Verdict<Self> {
        let sent = format!("nothing yet to {}", target.address);
        let opened = UdpSocket::bind(client_address(target.address)).and_then(|socket| {
            SockRef::from(&socket).set_send_buffer_size(SEND_BUFFER)?;
            socket.connect(target.address)?;
            Ok(socket)
        });
        match opened {
            Ok(socket) => Ok(Self { socket, target, sent }),
            Err(error) => Err(Failure::new(&sent, "a UDP socket", explain(&error)).explained_by(NO_SERVER)),
        }
    }

    pub fn failure(&self, expected: impl Display, came: impl Display) -> Failure {
        Failure::new(&self.sent, expected, came)
    }

    pub fn send(&mut self, datagram: &[u8]) -> Verdict {
        self.sent = show(datagram);
        self.socket.send(datagram).map_err(|error| self.failure("to be able to send", explain_udp(&error)))?;
        Ok(())
    }

    /// The next datagram that comes before `wait`'s deadline. An error says what came instead.
    pub fn receive(&self, wait: Target) -> Result<Vec<u8>, String> {
        self.next_datagram(wait).map_err(|error| explain_udp(&error))
    }

    fn next_datagram(&self, wait: Target) -> io::Result<Vec<u8>> {
        let mut buffer = vec![0; DATAGRAM_BUFFER];
        let left = wait.time_left().ok_or(ErrorKind::TimedOut)?;
        self.socket.set_read_timeout(Some(left))?;
        let length = self.socket.recv(&mut buffer)?;
        buffer.truncate(length);
        Ok(buffer)
    }

    pub fn expect(&self, wanted: &[u8]) -> Verdict {
        match self.receive(self.target) {
            Ok(datagram) if datagram == wanted => Ok(()),
            Ok(datagram) => Err(self.failure(show(wanted), show(&datagram))),
            Err(came) => Err(self.failure(show(wanted), came)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_systems_word_for_a_closed_udp_port_means_that_nothing_listens() {
        for kind in [ErrorKind::ConnectionRefused, ErrorKind::ConnectionReset] {
            assert_eq!(explain_udp(&kind.into()), REFUSED);
        }
    }
}
