//! Many datagrams in one system call, which Linux calls segmentation offload. What travels is ordinary datagrams.

use std::io::{self, IoSlice};
use std::net::SocketAddr;

use mio::net::UdpSocket;
use socket2::{MsgHdr, SockAddr, SockRef};

pub fn send_run(socket: &UdpSocket, datagrams: &[u8], size: usize, to: SocketAddr) -> io::Result<()> {
    // The size travels beside the data, as C's `struct cmsghdr`: its length, two numbers that name it, and the value.
    const HEADER: usize = size_of::<usize>() + 2 * size_of::<libc::c_int>();
    let mut control = [0; HEADER + size_of::<usize>()];
    let fields: [&[u8]; 4] = [
        &(HEADER + size_of::<u16>()).to_ne_bytes(),
        &libc::SOL_UDP.to_ne_bytes(),
        &libc::UDP_SEGMENT.to_ne_bytes(),
        &(size as u16).to_ne_bytes(),
    ];
    control.iter_mut().zip(fields.into_iter().flatten()).for_each(|(place, byte)| *place = *byte);

    let (to, data) = (SockAddr::from(to), [IoSlice::new(datagrams)]);
    SockRef::from(socket).sendmsg(&MsgHdr::new().with_addr(&to).with_buffers(&data).with_control(&control), 0).map(drop)
}
