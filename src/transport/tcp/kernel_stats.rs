//! TCP hides its losses from the program. Linux will tell, if asked.

use mio::net::TcpStream;

use crate::transport::Stats;

/// The round trip and retransmissions that the kernel has counted.
#[cfg(target_os = "linux")]
pub fn of(stream: &TcpStream) -> Stats {
    use std::os::fd::AsRawFd;
    use std::time::Duration;

    // SAFETY: `tcp_info` is plain integers, for which all zeroes is a valid value.
    let mut info: libc::tcp_info = unsafe { std::mem::zeroed() };
    let mut size = size_of_val(&info) as libc::socklen_t;
    // SAFETY: the descriptor is open, and the kernel writes at most `size` bytes to `info`.
    let status = unsafe {
        libc::getsockopt(stream.as_raw_fd(), libc::IPPROTO_TCP, libc::TCP_INFO, (&raw mut info).cast(), &mut size)
    };
    if status != 0 {
        return Stats::default();
    }
    Stats {
        round_trip: (info.tcpi_rtt > 0).then(|| Duration::from_micros(info.tcpi_rtt.into())),
        resent: Some(info.tcpi_total_retrans.into()),
        ..Stats::default()
    }
}

#[cfg(not(target_os = "linux"))]
pub fn of(_: &TcpStream) -> Stats {
    Stats::default()
}
