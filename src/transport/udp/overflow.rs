//! Datagrams that found the socket's send buffer full, waiting for mio to say that it has room.
//!
//! Linux often grants only 212 kB. One long message is more than that, and would lose its end every time.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};

use crate::sys::Path;

/// What we ask of the system, and so the most that we make up for ourselves.
pub const SEND_BUFFER: usize = 4 << 20;
/// What each run takes beside its bytes, so that small ones are not free.
const RUN_COST: usize = 128;

/// Datagrams of one size, end to end. The last may be shorter.
#[derive(Debug)]
struct Run {
    datagrams: Vec<u8>,
    size: usize,
    path: Path,
}

#[derive(Debug, Default)]
pub struct Overflow {
    runs: VecDeque<Run>,
    cost: usize,
}

impl Overflow {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Past the limit they are lost, as at any full queue on their way, and the connection's `loss` shows it.
    pub fn push(&mut self, datagrams: &[u8], size: usize, path: Path) -> io::Result<()> {
        if self.cost + RUN_COST + datagrams.len() > SEND_BUFFER {
            log::warn!(target: "udp", to:% = path.remote, len = datagrams.len(); "overflow");
            return Err(ErrorKind::WouldBlock.into());
        }
        self.cost += RUN_COST + datagrams.len();
        self.runs.push_back(Run { datagrams: datagrams.to_vec(), size, path });
        Ok(())
    }

    /// Offers them to `send`, oldest first, until that would block. It takes those that went off the front.
    pub fn drain(&mut self, mut send: impl FnMut(&mut &[u8], usize, Path) -> io::Result<()>) {
        while let Some(Run { datagrams, size, path }) = self.runs.front_mut() {
            let mut rest = &datagrams[..];
            if send(&mut rest, *size, *path).is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
                let sent = datagrams.len() - rest.len();
                datagrams.drain(..sent);
                self.cost -= sent;
                return;
            }
            self.cost -= RUN_COST + datagrams.len();
            self.runs.pop_front();
        }
        self.runs.shrink_to_fit();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_datagram_goes_once_and_in_order_however_little_room_comes_free() {
        let path = Path::from(std::net::SocketAddr::from(([127, 0, 0, 1], 9)));
        let mut overflow = Overflow::default();
        overflow.push(b"aabbcc", 2, path).unwrap();
        overflow.push(b"ddee", 2, path).unwrap();
        assert!(overflow.push(&vec![0; SEND_BUFFER], 1200, path).is_err());
        let mut sent = Vec::<u8>::new();
        while !overflow.is_empty() {
            let mut room = 2;
            overflow.drain(|datagrams, size, _| {
                while room > 0 && !datagrams.is_empty() {
                    sent.extend(datagrams.split_off(..size).unwrap());
                    room -= 1;
                }
                if datagrams.is_empty() { Ok(()) } else { Err(ErrorKind::WouldBlock.into()) }
            });
        }
        assert_eq!(sent, b"aabbccddee");
        assert_eq!(overflow.cost, 0);
    }
}
