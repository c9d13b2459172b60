//! A secure stream, which slips in under `TransportTcp`. The frames and heartbeats above it do not change.
//!
//! ```text
//! record    length:2  sealed bytes  tag:16        the nonce is the count of records so far, and is never sent
//! ```
//!
//! So a record that is changed, repeated, left out or moved fails its tag. An empty record is the goodbye. Anyone on the
//! path can end a TCP stream, so an end without that is a cut.

use std::io::{self, ErrorKind, Read, Write};

use crate::transport::DisconnectReason;
use crate::transport::secure::{Cipher, TAG};

const MAX_RECORD: usize = 16 << 10;
/// None of a record can be read until all of it has come. So ours are about one packet long, and wait for no more.
const USUAL_RECORD: usize = 1400;
/// The most that one `write` seals.
const MAX_WRITE: usize = 4 * MAX_RECORD;

/// A stream with the bytes that wait at each side of it.
pub struct Buffered<S> {
    pub stream: S,
    pub incoming: Vec<u8>,
    pub outgoing: Vec<u8>,
}

impl<S: Read + Write> Buffered<S> {
    /// One read, by way of `scratch`. The end of the stream is an error, since we always expect more.
    pub fn fill(&mut self, scratch: &mut [u8]) -> io::Result<()> {
        match self.stream.read(scratch)? {
            0 => Err(io::Error::other(DisconnectReason::Cut)),
            count => {
                self.incoming.extend_from_slice(&scratch[..count]);
                Ok(())
            }
        }
    }

    pub fn drain(&mut self) -> io::Result<()> {
        while !self.outgoing.is_empty() {
            let count = self.stream.write(&self.outgoing)?;
            self.outgoing.drain(..count);
        }
        // A server has thousands of these, and most are idle.
        self.outgoing = Vec::new();
        Ok(())
    }
}

pub struct Records {
    cipher: Cipher,
    sent: u64,
    received: u64,
    /// How many of the caller's bytes are sealed in `outgoing`. It offers the same again until we say that they went.
    taken: usize,
    pub has_said_goodbye: bool,
    pub has_heard_goodbye: bool,
}

impl Records {
    pub fn new(cipher: Cipher) -> Self {
        Self { cipher, sent: 0, received: 0, taken: 0, has_said_goodbye: false, has_heard_goodbye: false }
    }

    pub fn seal(&mut self, plain: &[u8], out: &mut Vec<u8>) {
        let length = (plain.len() + TAG) as u16;
        out.extend(length.to_be_bytes());
        self.cipher.seal(self.sent, plain, out);
        self.sent += 1;
    }

    /// Opens the record at the front of `bytes` if it is whole, and returns its length in `plain`.
    pub fn open(&mut self, bytes: &mut &[u8], plain: &mut [u8]) -> io::Result<Option<usize>> {
        let tampered = || io::Error::other(DisconnectReason::Tampered);
        let Some((&length, rest)) = bytes.split_first_chunk() else { return Ok(None) };
        let length = usize::from(u16::from_be_bytes(length));
        if length > MAX_RECORD + TAG {
            return Err(tampered());
        }
        let Some((sealed, rest)) = rest.split_at_checked(length) else { return Ok(None) };
        let opened = self.cipher.open(self.received, sealed, plain).ok_or_else(tampered)?;
        self.received += 1;
        *bytes = rest;
        Ok(Some(opened))
    }

    pub fn write(&mut self, to: &mut Buffered<impl Read + Write>, bytes: &[u8]) -> io::Result<usize> {
        if self.taken == 0 {
            self.taken = bytes.len().min(MAX_WRITE);
            for plain in bytes[..self.taken].chunks(USUAL_RECORD) {
                self.seal(plain, &mut to.outgoing);
            }
        }
        to.drain()?;
        Ok(std::mem::take(&mut self.taken))
    }

    /// Gives only bytes whose tag has been checked, and 0 only after the goodbye.
    pub fn read(&mut self, from: &mut Buffered<impl Read + Write>, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.len() < MAX_RECORD {
            return Err(ErrorKind::InvalidInput.into());
        }
        loop {
            let mut rest = &from.incoming[..];
            let mut count = 0;
            while !self.has_heard_goodbye && buffer.len() - count >= MAX_RECORD {
                match self.open(&mut rest, &mut buffer[count..]) {
                    Ok(Some(0)) => self.has_heard_goodbye = true,
                    Ok(Some(length)) => count += length,
                    // What came before a false record is true, and goes first. The next read finds the fault again.
                    Err(error) if count == 0 => return Err(error),
                    Ok(None) | Err(_) => break,
                }
            }
            if rest.len() < from.incoming.len() {
                from.incoming = rest.to_vec();
            }
            if count > 0 || self.has_heard_goodbye {
                return Ok(count);
            }
            from.fill(buffer)?;
        }
    }
}
