//! Builds the private network by talking to the kernel as the `ip` program does, so that `ip` need not be installed.
//!
//! ```text
//! message:   length u32 | kind u16 | flags u16 | sequence u32 | port u32 | a fixed header | attributes
//! attribute: length u16 | kind u16 | value, which may be more attributes | padding to 4 bytes
//! ```
//!
//! Numbers are in the machine's own byte order.

use std::ffi::CStr;
use std::io::{self, Read};

use socket2::{Domain, Protocol, Socket, Type};

use super::network::SERVER_IP;

/// The end of the veth pair that has the address, and the end that the wire reads.
pub const INNER_NAME: &CStr = c"lab0";
const OUTER_NAME: &CStr = c"wire0";

/// Choosing the devices' numbers saves looking them up. Low ones may be taken by a kernel's built-in tunnels.
const INNER_INDEX: u32 = 100;
pub const OUTER_INDEX: u32 = 101;
const LOOPBACK_INDEX: u32 = 1;

const VETH_INFO_PEER: u16 = 1;
const MESSAGE_HEADER: usize = 16;
const ATTRIBUTE_HEADER: u16 = 4;
const ALIGNMENT: usize = 4;
const PREFIX_BITS: u8 = 24;

pub fn build_network() -> io::Result<()> {
    let socket = Socket::new(Domain::from(libc::AF_NETLINK), Type::RAW, Some(Protocol::from(libc::NETLINK_ROUTE)))?;

    // ip link add lab0 arp off type veth peer name wire0
    // Without ARP, lab0 addresses every frame to itself, so a frame that is written back unchanged is accepted.
    let peer = [device(OUTER_INDEX, 0), attribute(libc::IFLA_IFNAME, OUTER_NAME.to_bytes_with_nul())].concat();
    let veth =
        [attribute(libc::IFLA_INFO_KIND, b"veth"), attribute(libc::IFLA_INFO_DATA, &attribute(VETH_INFO_PEER, &peer))];
    let pair = [
        device(INNER_INDEX, libc::IFF_NOARP),
        attribute(libc::IFLA_IFNAME, INNER_NAME.to_bytes_with_nul()),
        attribute(libc::IFLA_LINKINFO, &veth.concat()),
    ];
    request(&socket, libc::RTM_NEWLINK, &pair.concat())?;

    // ip link set … up
    for index in [LOOPBACK_INDEX, OUTER_INDEX, INNER_INDEX] {
        request(&socket, libc::RTM_SETLINK, &device(index, libc::IFF_UP))?;
    }

    // ip address add 192.0.2.1/24 dev lab0
    let family_prefix_flags_scope = [libc::AF_INET as u8, PREFIX_BITS, 0, 0];
    let address = attribute(libc::IFA_LOCAL, &SERVER_IP.octets());
    let body = [&family_prefix_flags_scope[..], &INNER_INDEX.to_ne_bytes(), &address].concat();
    request(&socket, libc::RTM_NEWADDR, &body)
}

/// An `ifinfomsg` that turns `flags` on: family and type, index, flags, and which flags to change.
fn device(index: u32, flags: libc::c_int) -> Vec<u8> {
    [[0; 4], index.to_ne_bytes(), flags.to_ne_bytes(), flags.to_ne_bytes()].concat()
}

fn attribute(kind: u16, value: &[u8]) -> Vec<u8> {
    let length = ATTRIBUTE_HEADER + value.len() as u16;
    let mut bytes = [&length.to_ne_bytes(), &kind.to_ne_bytes(), value].concat();
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
    bytes
}

fn request(mut socket: &Socket, kind: u16, body: &[u8]) -> io::Result<()> {
    let length = (MESSAGE_HEADER + body.len()) as u32;
    let flags = (libc::NLM_F_REQUEST | libc::NLM_F_ACK | libc::NLM_F_CREATE) as u16;
    let sequence_and_port = [0; 8];
    let message = [&length.to_ne_bytes()[..], &kind.to_ne_bytes(), &flags.to_ne_bytes(), &sequence_and_port, body];
    socket.send(&message.concat())?;
    // The answer's body starts with zero, or with an error number negated. The rest only repeats the request.
    let mut answer = [0; MESSAGE_HEADER + 4];
    socket.read_exact(&mut answer)?;
    let [.., a, b, c, d] = answer;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}
