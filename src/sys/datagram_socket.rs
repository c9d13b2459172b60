//! A UDP socket that answers from the address that was called, and moves many datagrams in one system call.
//!
//! A socket on "every address" otherwise answers from whichever the system likes best, and the caller takes that for a
//! stranger. The quinn-udp crate has the calls for both jobs.

use std::io::ErrorKind::{ConnectionRefused, WouldBlock};
use std::io::{self, IoSliceMut};
use std::net::{IpAddr, SocketAddr};

use mio::net::UdpSocket;
use quinn_udp::{BATCH_SIZE, RecvMeta, Transmit, UdpSocketState};

use super::socket::canonical;

/// The largest datagram, or as many small ones as the kernel may join into one.
const SLOT_BYTES: usize = 1 << 16;

/// The two ends of a datagram's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    pub remote: SocketAddr,
    /// Which of our addresses, if the socket is on all of them.
    pub local: Option<IpAddr>,
}

impl From<SocketAddr> for Path {
    fn from(remote: SocketAddr) -> Self {
        Self { remote, local: None }
    }
}

/// What one slot of a batch's buffer holds: datagrams of one size, end to end, of which the last may be shorter.
#[derive(Clone, Copy, Debug)]
struct Slot {
    path: Path,
    length: usize,
    datagram_size: usize,
}

impl Slot {
    fn of_one(path: Path, length: usize) -> Self {
        Self { path, length, datagram_size: length }
    }

    fn datagrams(self, bytes: &[u8]) -> impl Iterator<Item = (Path, &[u8])> {
        // An empty datagram is a datagram too.
        let starts = (0..self.length.max(1)).step_by(self.datagram_size.max(1));
        starts.map(move |start| {
            let end = self.length.min(start + self.datagram_size);
            (self.path, &bytes[start..end])
        })
    }
}

/// What one read brought.
#[derive(Debug, Default)]
pub struct Batch {
    buffer: Vec<u8>,
    slots: Vec<Slot>,
    /// The socket is known to have no more.
    pub is_last: bool,
}

impl Batch {
    /// Fills it with the one datagram that `recv_from` puts in a buffer of this `size`.
    pub fn read_one(
        &mut self,
        size: usize,
        recv_from: impl FnOnce(&mut [u8]) -> io::Result<(usize, SocketAddr)>,
    ) -> io::Result<()> {
        let (length, from) = recv_from(self.clear(size))?;
        self.slots.push(Slot::of_one(canonical(from).into(), length));
        Ok(())
    }

    /// Fills it with one datagram that has been read already.
    pub fn set_one(&mut self, path: Path, datagram: &[u8]) {
        let buffer = self.clear(datagram.len().max(1));
        buffer[..datagram.len()].copy_from_slice(datagram);
        self.slots.push(Slot::of_one(path, datagram.len()));
    }

    pub fn set_empty(&mut self) {
        self.slots.clear();
        self.is_last = true;
    }

    pub fn datagrams(&self) -> impl Iterator<Item = (Path, &[u8])> {
        let filled = self.slots.iter().zip(self.buffer.chunks(SLOT_BYTES));
        filled.flat_map(|(slot, bytes)| slot.datagrams(bytes))
    }

    fn clear(&mut self, size: usize) -> &mut [u8] {
        self.slots.clear();
        self.is_last = false;
        if self.buffer.len() < size {
            // Zeroed pages take no memory until they are written to.
            self.buffer = vec![0; size];
        }
        &mut self.buffer[..size]
    }
}

#[derive(Debug)]
pub struct DatagramSocket {
    pub socket: UdpSocket,
    /// `None` where the plain calls do all that is needed.
    state: Option<UdpSocketState>,
    is_connected: bool,
    is_on_every_address: bool,
    is_ipv6: bool,
}

impl DatagramSocket {
    pub fn new(socket: UdpSocket) -> io::Result<Self> {
        let is_connected = socket.peer_addr().is_ok();
        let address = socket.local_addr()?;
        let is_on_every_address = !is_connected && address.ip().is_unspecified();
        // Only Linux has batches that we have measured.
        let is_wanted = cfg!(target_os = "linux") || is_on_every_address;
        let mut state = None;
        if is_wanted {
            // Wine refuses one of its options. The plain calls still serve whoever calls the system's favourite address.
            state = UdpSocketState::new((&socket).into()).ok();
            super::quic_options::undo(&socket);
        }
        Ok(Self { socket, state, is_connected, is_on_every_address, is_ipv6: address.is_ipv6() })
    }

    /// Sends datagrams of one `size`, which lie end to end. After an error, those that have not gone are left.
    pub fn send(&self, datagrams: &mut &[u8], size: usize, path: Path) -> io::Result<()> {
        if let Some(state) = &self.state
            && datagrams.len() > size
            && datagrams.len() <= size * state.max_gso_segments()
        {
            let all_at_once = self.transmit(datagrams, Some(size), path);
            match state.try_send((&self.socket).into(), &all_at_once) {
                Ok(()) => *datagrams = &[],
                Err(error) if matches!(error.kind(), ConnectionRefused | WouldBlock) => return Err(error),
                // Some network cards and tunnels cannot.
                Err(_) => {}
            }
        }
        while !datagrams.is_empty() {
            let (first, rest) = datagrams.split_at(size.min(datagrams.len()));
            self.send_one(first, path)?;
            *datagrams = rest;
        }
        Ok(())
    }

    pub fn send_one(&self, datagram: &[u8], path: Path) -> io::Result<()> {
        let to = self.destination(path);
        match (&self.state, path.local) {
            #[cfg(any(target_os = "linux", target_os = "macos"))]
            (_, Some(IpAddr::V4(source))) => super::source_address::send_from(&self.socket, source, datagram, to),
            (Some(state), Some(_)) => state.try_send((&self.socket).into(), &self.transmit(datagram, None, path)),
            // macOS refuses an address on a connected socket.
            _ if self.is_connected => self.socket.send(datagram).map(drop),
            _ => self.socket.send_to(datagram, to).map(drop),
        }
    }

    /// A socket of both families wants an IPv4 address in IPv6's form.
    fn destination(&self, path: Path) -> SocketAddr {
        match path.remote {
            SocketAddr::V4(remote) if self.is_ipv6 => (remote.ip().to_ipv6_mapped(), remote.port()).into(),
            remote => remote,
        }
    }

    fn transmit<'a>(&self, contents: &'a [u8], segment_size: Option<usize>, path: Path) -> Transmit<'a> {
        Transmit { destination: self.destination(path), ecn: None, contents, segment_size, src_ip: path.local }
    }

    /// Fails with `WouldBlock` if nothing is there.
    pub fn recv(&self, batch: &mut Batch) -> io::Result<()> {
        let Some(state) = &self.state else {
            return batch.read_one(SLOT_BYTES, |buffer| self.socket.recv_from(buffer));
        };
        let mut chunks = batch.clear(BATCH_SIZE * SLOT_BYTES).chunks_mut(SLOT_BYTES);
        let mut slots: [_; BATCH_SIZE] = std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        let mut found = [RecvMeta::default(); BATCH_SIZE];
        // On Windows, mio must see a `WouldBlock` to raise the next event.
        let count = self.socket.try_io(|| state.recv((&self.socket).into(), &mut slots, &mut found))?;
        batch.is_last = cfg!(target_os = "linux") && count < BATCH_SIZE;
        batch.slots.extend(found[..count].iter().map(|found| self.slot_of(found)));
        Ok(())
    }

    fn slot_of(&self, found: &RecvMeta) -> Slot {
        let local = if self.is_on_every_address { found.dst_ip.map(|ip| ip.to_canonical()) } else { None };
        let path = Path { remote: canonical(found.addr), local };
        Slot { path, length: found.len, datagram_size: found.stride }
    }
}
