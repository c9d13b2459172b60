//! STUN's Binding (RFC 8489): "which address did this come from?" No machine behind a router can know that by itself.
//!
//! ```text
//! type:2  length:2  21 12 a4 42  transaction:12  attribute…        attribute = type:2  length:2  value, padded to 4
//! ```

use std::net::{IpAddr, SocketAddr};

const REQUEST: u16 = 0x0001;
const SUCCESS: u16 = 0x0101;
const ERROR: u16 = 0x0111;
const MAGIC: [u8; 4] = [0x21, 0x12, 0xa4, 0x42];
const ERROR_CODE: u16 = 0x0009;
const UNKNOWN_ATTRIBUTES: u16 = 0x000a;
const XOR_MAPPED_ADDRESS: u16 = 0x0020;
/// Attributes from here on may be ignored.
const OPTIONAL: u16 = 0x8000;
/// No kind of message that we know is above this.
const HIGHEST_KIND: u16 = 0x01ff;
/// An attribute is padded to a multiple of this.
const ALIGNMENT: usize = 4;
/// Error 420, "unknown attribute", as its class and its number.
const ERROR_420: [u8; 4] = [0, 0, 4, 20];
const IPV4: u8 = 1;
const IPV6: u8 = 2;

/// Chosen at random, so that only one who saw the request can answer it.
pub type Transaction = [u8; 12];

struct Message<'a> {
    kind: u16,
    transaction: Transaction,
    attributes: Vec<Attribute<'a>>,
}

struct Attribute<'a> {
    kind: u16,
    value: &'a [u8],
}

fn take_u16(bytes: &mut &[u8]) -> Option<u16> {
    let (&number, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(u16::from_be_bytes(number))
}

impl<'a> Attribute<'a> {
    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let kind = take_u16(bytes)?;
        let length = usize::from(take_u16(bytes)?);
        let (padded, rest) = bytes.split_at_checked(length.next_multiple_of(ALIGNMENT))?;
        *bytes = rest;
        Some(Self { kind, value: &padded[..length] })
    }

    fn append_to(&self, body: &mut Vec<u8>) {
        body.extend(self.kind.to_be_bytes());
        body.extend((self.value.len() as u16).to_be_bytes());
        body.extend(self.value);
        body.resize(body.len().next_multiple_of(ALIGNMENT), 0);
    }
}

impl<'a> Message<'a> {
    fn parse(mut datagram: &'a [u8]) -> Option<Self> {
        let kind = take_u16(&mut datagram)?;
        let length = usize::from(take_u16(&mut datagram)?);
        let after_magic = datagram.strip_prefix(&MAGIC)?;
        let (&transaction, mut body) = after_magic.split_first_chunk()?;
        if kind > HIGHEST_KIND || body.len() != length {
            return None;
        }
        let mut attributes = Vec::new();
        while !body.is_empty() {
            attributes.push(Attribute::take(&mut body)?);
        }
        Some(Self { kind, transaction, attributes })
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut body = Vec::new();
        for attribute in &self.attributes {
            attribute.append_to(&mut body);
        }
        let kind = self.kind.to_be_bytes();
        let length = (body.len() as u16).to_be_bytes();
        [&kind[..], &length, &MAGIC, &self.transaction, &body].concat()
    }
}

/// Whether a datagram is STUN's, and so no packet of a game's.
pub fn is_stun(datagram: &[u8]) -> bool {
    Message::parse(datagram).is_some()
}

/// The question.
pub fn request(transaction: Transaction) -> Vec<u8> {
    Message { kind: REQUEST, transaction, attributes: Vec::new() }.to_bytes()
}

/// The answer to a datagram that came `from` there, if it is a request.
pub fn answer(datagram: &[u8], from: SocketAddr) -> Option<Vec<u8>> {
    let request = Message::parse(datagram).filter(|message| message.kind == REQUEST)?;
    let transaction = request.transaction;
    if let Some(unknown) = request.attributes.iter().find(|attribute| attribute.kind < OPTIONAL) {
        return Some(refusal(unknown, transaction));
    }
    let value = write_address(from, transaction);
    let attributes = vec![Attribute { kind: XOR_MAPPED_ADDRESS, value: &value }];
    Some(Message { kind: SUCCESS, transaction, attributes }.to_bytes())
}

fn refusal(unknown: &Attribute<'_>, transaction: Transaction) -> Vec<u8> {
    let its_kind = unknown.kind.to_be_bytes();
    let error = Attribute { kind: ERROR_CODE, value: &ERROR_420 };
    let culprit = Attribute { kind: UNKNOWN_ATTRIBUTES, value: &its_kind };
    Message { kind: ERROR, transaction, attributes: vec![error, culprit] }.to_bytes()
}

/// Our public address, if this datagram is the answer to that transaction.
pub fn read_answer(datagram: &[u8], transaction: Transaction) -> Option<SocketAddr> {
    let message = Message::parse(datagram)?;
    if message.kind != SUCCESS || message.transaction != transaction {
        return None;
    }
    let address = message.attributes.iter().find(|attribute| attribute.kind == XOR_MAPPED_ADDRESS)?;
    read_address(address.value, transaction)
}

/// `0  family:1  port:2  ip:4 or 16`, with the port and the IP address masked.
fn write_address(address: SocketAddr, transaction: Transaction) -> Vec<u8> {
    let port = mask(&address.port().to_be_bytes(), transaction);
    let (family, ip) = match address.ip().to_canonical() {
        IpAddr::V4(ip) => (IPV4, mask(&ip.octets(), transaction)),
        IpAddr::V6(ip) => (IPV6, mask(&ip.octets(), transaction)),
    };
    [&[0, family][..], &port, &ip].concat()
}

fn read_address(value: &[u8], transaction: Transaction) -> Option<SocketAddr> {
    let (&[_, family], rest) = value.split_first_chunk()?;
    let (port, ip) = rest.split_first_chunk::<2>()?;
    let port = mask(port, transaction).try_into().ok()?;
    let ip = match (family, ip.len()) {
        (IPV4, 4) => IpAddr::from(<[u8; 4]>::try_from(mask(ip, transaction)).ok()?),
        (IPV6, 16) => IpAddr::from(<[u8; 16]>::try_from(mask(ip, transaction)).ok()?),
        _ => return None,
    };
    Some(SocketAddr::new(ip, u16::from_be_bytes(port)))
}

/// Some routers "helpfully" rewrite their own address wherever they see it in a packet. So it travels in disguise.
fn mask(bytes: &[u8], transaction: Transaction) -> Vec<u8> {
    let masks = MAGIC.into_iter().chain(transaction);
    bytes.iter().zip(masks).map(|(byte, mask)| byte ^ mask).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_answer_names_the_asker_and_is_for_that_question_alone(ip: IpAddr, port: u16, transaction: Transaction) {
            let answer = answer(&request(transaction), SocketAddr::new(ip, port)).unwrap();
            prop_assert_eq!(read_answer(&answer, transaction), Some(SocketAddr::new(ip.to_canonical(), port)));
            prop_assert_eq!(read_answer(&answer, transaction.map(|byte| !byte)), None);
            prop_assert_eq!(super::answer(&answer, SocketAddr::new(ip, port)), None);
        }

        #[test]
        fn any_attributes_get_a_short_answer_or_none(kind in 0..2u8, body in proptest::collection::vec(prop_oneof![Just(0), Just(8), Just(0x20), any::<u8>()], 0..24)) {
            let datagram = [&[kind, 1, 0, body.len() as u8][..], &MAGIC, &[0; 12], &body].concat();
            read_answer(&datagram, [0; 12]);
            prop_assert!(answer(&datagram, ([192, 0, 2, 1], 9).into()).is_none_or(|answer| answer.len() <= 36));
        }
    }
}
