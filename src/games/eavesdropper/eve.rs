//! What someone on the path can do. Eve has no code and no access to either end: only the bytes, and docs/wire/.
//!
//! She tries the same on a secure connection as on a plain one. Whether it works is up to the real transport.

use crate::link::Direction;
use crate::transport::TransportKind::{self, Tcp, Udp};

const SAY: &[u8] = br#"{"type":"say","text":""#;
const SAY_END: &[u8] = br#""}"#;
const HELLO: &[u8] = br#"{"chapter":"#;

// A datagram's first byte.
const CHALLENGE: u8 = 2;
const GOODBYE: u8 = 5;
pub(super) const DATA: u8 = 128;
const SEALED: u8 = 64;
pub(super) const HAS_RELIABLE: u8 = 4;
const HAS_DELIVERED: u8 = 8;

/// Sizes in bytes: the shortest header of a data packet, a handshake's secret, and a sealed packet's tag.
const DATA_HEADER: usize = 14;
const SECRET: usize = 8;
const TAG: usize = 16;
/// In the head of a chunk, above its length.
const UNRELIABLE: u16 = 1 << 14;
/// The bit in which a capital differs from its small letter.
const CASE_BIT: u8 = 0x20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attack {
    Alter,
    Replay,
    Goodbye,
}

/// What she passes on in place of what came.
#[derive(Debug, Default)]
pub struct Outcome {
    pub packets: Vec<Vec<u8>>,
    pub ends_stream: bool,
    /// What she did, if it was more than watching.
    pub did: Option<&'static str>,
}

pub struct Eve {
    transport: TransportKind,
    /// It is carried out on the first packet that suits it.
    pub armed: Option<Attack>,
    /// Whether she has been able to read the hello.
    can_read: bool,
    /// A plain UDP connection takes a goodbye from whoever knows this, and the server sent it in the open.
    secret: Vec<u8>,
    stolen: Option<Vec<u8>>,
}

impl Eve {
    pub fn new(transport: TransportKind) -> Self {
        Self { transport, armed: None, can_read: false, secret: Vec::new(), stolen: None }
    }

    /// Takes a datagram, or one read of a stream.
    pub fn on_packet(&mut self, direction: Direction, packet: &[u8]) -> Outcome {
        self.learn_from(packet);
        let mut outcome = Outcome { packets: vec![packet.to_vec()], ..Outcome::default() };
        let is_data = self.transport == Tcp || (packet.len() >= DATA_HEADER && packet[0] >= DATA);
        if direction == Direction::Down || !is_data {
            return outcome;
        }
        if let Some(message) = self.stolen.take() {
            smuggle(&message, &mut outcome.packets[0]);
        }
        let Some(attack) = self.armed else { return outcome };
        if attack != Attack::Goodbye && !self.may_hold_message(packet) {
            return outcome;
        }
        self.armed = None;
        let did = match attack {
            Attack::Alter => alter(&mut outcome.packets[0]),
            Attack::Replay => self.replay(packet, &mut outcome),
            Attack::Goodbye => self.forge_goodbye(packet, &mut outcome),
        };
        outcome.did = Some(did);
        outcome
    }

    fn learn_from(&mut self, packet: &[u8]) {
        if find(packet, HELLO).is_some() {
            self.can_read = true;
        }
        let is_challenge = self.transport == Udp && packet.first() == Some(&CHALLENGE);
        if is_challenge && let Some(secret) = packet.last_chunk::<SECRET>() {
            self.secret = secret.to_vec();
        }
    }

    /// Where she cannot read, she has to guess.
    fn may_hold_message(&self, packet: &[u8]) -> bool {
        if self.can_read {
            return find(packet, SAY).is_some();
        }
        match self.transport {
            Udp => packet[0] & HAS_RELIABLE != 0,
            Tcp => true,
        }
    }

    fn replay(&mut self, packet: &[u8], outcome: &mut Outcome) -> &'static str {
        outcome.packets.push(packet.to_vec());
        if self.transport == Tcp {
            return "sent those bytes twice";
        }
        // Even the plain transport drops that copy, by its number. So the message also rides in your next packet.
        let start = find(packet, SAY).unwrap_or(body_start(packet));
        let rest = &packet[start..];
        let length = find(rest, SAY_END).map_or(rest.len(), |at| at + SAY_END.len());
        self.stolen = Some(rest[..length].to_vec());
        "sent that packet twice, and put its message into your next one too"
    }

    fn forge_goodbye(&self, packet: &[u8], outcome: &mut Outcome) -> &'static str {
        if self.transport == Tcp {
            outcome.ends_stream = true;
            return "ended the stream in your name";
        }
        let session = &packet[1..5];
        outcome.packets.push([&[GOODBYE], session, &self.secret].concat());
        if !self.can_read {
            let number = [0, 0, 0, 99];
            let tag = [0; TAG];
            outcome.packets.push([&[GOODBYE + SEALED], session, &number, &self.secret, &tag].concat());
        }
        "sent a goodbye in your name, with the secret from the handshake"
    }
}

fn alter(packet: &mut [u8]) -> &'static str {
    let Some(start) = find(packet, SAY).map(|at| at + SAY.len()) else {
        // She cannot see the text, but knows where it must be. With this cipher a flipped bit flips that very bit.
        let last_letter = packet.len().saturating_sub(TAG + SAY_END.len() + 1);
        packet[last_letter] ^= CASE_BIT;
        return "flipped one bit where your last letter must be";
    };
    for byte in packet[start..].iter_mut().take_while(|byte| !br#""\"#.contains(byte)) {
        *byte = if byte.is_ascii_digit() { b'9' } else { byte.to_ascii_uppercase() };
    }
    "made your letters capitals, and your digits nines"
}

/// Adds `message` to a data packet, as an unreliable chunk.
fn smuggle(message: &[u8], packet: &mut Vec<u8>) {
    let head = UNRELIABLE | message.len() as u16;
    let number: u16 = 1;
    let chunk = [&head.to_be_bytes(), &number.to_be_bytes(), message].concat();
    let at = body_start(packet);
    packet.splice(at..at, chunk);
}

/// Each of two flags adds two bytes to the header.
fn body_start(packet: &[u8]) -> usize {
    let flags = (packet[0] & (HAS_RELIABLE | HAS_DELIVERED)).count_ones() as usize;
    (DATA_HEADER + 2 * flags).min(packet.len())
}

pub fn find(bytes: &[u8], wanted: &[u8]) -> Option<usize> {
    bytes.windows(wanted.len()).position(|window| window == wanted)
}
