//! The little that the kernel wire reads, and changes, in an IPv4 packet.
//!
//! ```text
//! bytes 0..12 version, lengths, fragment id and offset, protocol | 12..16 source | 16..20 destination | payload
//! ```

use std::ops::Range;

use etherparse::{IpNumber, Ipv4Slice, TcpSlice, UdpHeaderSlice};

use crate::link::observer::PREVIEW_BYTES;
use crate::sys::TransportKind;

const UDP_HEADER: usize = 8;
const ICMP_HEADER: usize = 8;
const ICMP_UNREACHABLE: u8 = 3;
const ICMP_TIME_EXCEEDED: u8 = 11;
/// The source and then the destination.
const ADDRESSES: Range<usize> = 12..20;
const ADDRESS_BYTES: usize = 4;

/// Turns the packet round. A checksum is a sum, so swapping two of its terms leaves it valid.
pub fn swap_addresses(packet: &mut [u8]) {
    if let Some(addresses) = packet.get_mut(ADDRESSES) {
        addresses.rotate_left(ADDRESS_BYTES);
    }
}

/// An ICMP error quotes the packet that caused it. The sender only recognises the quote with its own addresses.
pub fn swap_quoted_addresses(packet: &mut [u8]) {
    let Ok(ip) = Ipv4Slice::from_slice(packet) else { return };
    let quote = ip.header().slice().len() + ICMP_HEADER;
    let payload = ip.payload().payload;
    let is_icmp = ip.header().protocol() == IpNumber::ICMP && payload.len() >= ICMP_HEADER;
    if is_icmp && matches!(payload[0], ICMP_UNREACHABLE | ICMP_TIME_EXCEEDED) {
        swap_addresses(&mut packet[quote..]);
    }
}

/// What a packet's TCP or UDP header says.
#[derive(Clone, Copy)]
pub struct Summary {
    pub protocol: TransportKind,
    pub source_port: u16,
    pub destination_port: u16,
    /// The length of the segment's data, or of the whole datagram.
    pub len: usize,
    /// Only TCP has one.
    pub sequence: Option<Sequence>,
    preview: [u8; PREVIEW_BYTES],
}

#[derive(Clone, Copy)]
pub struct Sequence {
    pub number: u32,
    /// This is the segment that the numbers count from.
    pub is_syn: bool,
}

impl Summary {
    fn of_tcp(segment: &[u8]) -> Option<Self> {
        let tcp = TcpSlice::from_slice(segment).ok()?;
        Some(Self {
            protocol: TransportKind::Tcp,
            source_port: tcp.source_port(),
            destination_port: tcp.destination_port(),
            len: tcp.payload().len(),
            sequence: Some(Sequence { number: tcp.sequence_number(), is_syn: tcp.syn() }),
            preview: [0; PREVIEW_BYTES],
        })
    }

    fn of_udp(datagram: &[u8]) -> Option<Self> {
        let udp = UdpHeaderSlice::from_slice(datagram).ok()?;
        let data = &datagram[UDP_HEADER..];
        let shown = data.len().min(PREVIEW_BYTES);
        let mut preview = [0; PREVIEW_BYTES];
        preview[..shown].copy_from_slice(&data[..shown]);
        Some(Self {
            protocol: TransportKind::Udp,
            source_port: udp.source_port(),
            destination_port: udp.destination_port(),
            len: usize::from(udp.length()).saturating_sub(UDP_HEADER),
            sequence: None,
            preview,
        })
    }

    pub fn preview(&self) -> &[u8] {
        if self.protocol == TransportKind::Udp { &self.preview[..self.len.min(PREVIEW_BYTES)] } else { &[] }
    }
}

/// Reads summaries. A large datagram leaves in fragments, and only the first has the ports, so it remembers those.
#[derive(Default)]
pub struct Reader {
    /// The latest fragmented datagrams, by IP id. Several threads may be sending one at the same moment.
    fragmented: Vec<(u16, Summary)>,
}

impl Reader {
    const REMEMBERED: usize = 16;

    /// `None` for anything but TCP and UDP.
    pub fn read(&mut self, packet: &[u8]) -> Option<Summary> {
        let ip = Ipv4Slice::from_slice(packet).ok()?;
        let header = ip.header();
        if header.fragments_offset().value() > 0 {
            let (_, first) = self.fragmented.iter().find(|(id, _)| *id == header.identification())?;
            return Some(*first);
        }
        let summary = match header.protocol() {
            IpNumber::TCP => Summary::of_tcp(ip.payload().payload)?,
            IpNumber::UDP => Summary::of_udp(ip.payload().payload)?,
            _ => return None,
        };
        if header.more_fragments() {
            self.fragmented.insert(0, (header.identification(), summary));
            self.fragmented.truncate(Self::REMEMBERED);
        }
        Some(summary)
    }
}
