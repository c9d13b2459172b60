//! Sending an IPv4 datagram from an address of our choice.
//!
//! quinn-udp asks macOS for that with `IP_RECVDSTADDR`, as the BSDs want. macOS ignores it, and wants Linux's
//! `IP_PKTINFO`. So both take this way, and Linux's tests cover it.

use std::io::{self, IoSlice};
use std::net::{Ipv4Addr, SocketAddr};

use mio::net::UdpSocket;
use socket2::{MsgHdr, SockAddr, SockRef};

/// One control message, laid out as `CMSG_DATA` and `CMSG_SPACE` say: a header's size is a multiple of its alignment.
#[repr(C)]
struct Control {
    header: libc::cmsghdr,
    info: libc::in_pktinfo,
}

const LENGTH: usize = size_of::<libc::cmsghdr>() + size_of::<libc::in_pktinfo>();

pub fn send_from(socket: &UdpSocket, source: Ipv4Addr, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
    // SAFETY: both parts are plain integers, for which zeroes are valid.
    let mut control: Control = unsafe { std::mem::zeroed() };
    control.header.cmsg_len = LENGTH as _;
    control.header.cmsg_level = libc::IPPROTO_IP;
    control.header.cmsg_type = libc::IP_PKTINFO;
    control.info.ipi_spec_dst.s_addr = u32::from_ne_bytes(source.octets());
    // SAFETY: these are the bytes of the two parts, which are initialised and have no padding in or between them.
    let control = unsafe { std::slice::from_raw_parts((&raw const control).cast::<u8>(), LENGTH) };
    let to = SockAddr::from(to);
    let buffers = [IoSlice::new(datagram)];
    let message = MsgHdr::new().with_addr(&to).with_buffers(&buffers).with_control(control);
    SockRef::from(socket).sendmsg(&message, 0).map(drop)
}
