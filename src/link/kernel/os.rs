//! The Linux calls behind the kernel wire: namespaces, the packet socket, and a child's tie to its parent.

use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, parent_id};
use std::process::{self, Command};
use std::sync::Mutex;
use std::{fs, mem};

use mio::unix::SourceFd;
use mio::{Interest, Registry, Token};
use socket2::{Domain, Socket, Type};

use super::{Unavailable, netlink};

const NAMESPACES_REFUSED: &str = "In Docker, add `--cap-add SYS_ADMIN --cap-add NET_ADMIN`. Elsewhere, check that \
    `sysctl user.max_user_namespaces user.max_net_namespaces` shows no 0.";
const RIGHTS_REFUSED: &str = "On Ubuntu, give this program an AppArmor profile with `userns,` or run \
    `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. In Docker, add `--cap-add NET_ADMIN`.";
const NO_VETH: &str = "Load the driver with `sudo modprobe veth`.";

/// Room for a burst from every connection while the wire's thread is busy.
const RECEIVE_BUFFER: usize = 16 << 20;

/// Whether the private network is there and no wire has it. Two wires would each carry every packet.
static VACANT: Mutex<bool> = Mutex::new(false);

fn check(result: libc::c_int) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

pub fn supported() -> Result<(), Unavailable> {
    Ok(())
}

pub fn enter() -> Result<(), Unavailable> {
    // A namespace is entered thread by thread, and any other would stay behind on the real network.
    if fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() > 1) {
        return Err(Unavailable::new(
            "this process already has threads",
            "Call `start_up` or `enter` first in `main`.",
        ));
    }
    // SAFETY: these three take no pointers, and the first two cannot fail.
    let user = unsafe { libc::geteuid() };
    let group = unsafe { libc::getegid() };
    let unshare = |flags| check(unsafe { libc::unshare(flags) });
    let refused =
        |error| Unavailable::new(format!("the system refuses rights in a namespace: {error}"), RIGHTS_REFUSED);
    // Root needs no user namespace. Anyone else gets, inside one, the rights to set up a network.
    if unshare(libc::CLONE_NEWNET).is_err() {
        unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNET).map_err(|error| {
            // Linux reports a limit on namespaces as "no space left on device", which would mislead.
            let why =
                if error.kind() == io::ErrorKind::StorageFull { "none are allowed".into() } else { error.to_string() };
            Unavailable::new(format!("the system refuses a user namespace ({why})"), NAMESPACES_REFUSED)
        })?;
        fs::write("/proc/self/setgroups", "deny").map_err(refused)?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1")).map_err(refused)?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1")).map_err(refused)?;
    }
    let built = netlink::build_network().and_then(|()| compute_checksums_in_software());
    built.map_err(|error| match error.kind() {
        io::ErrorKind::PermissionDenied => refused(error),
        io::ErrorKind::Unsupported => Unavailable::new("this kernel has no veth devices", NO_VETH),
        _ => Unavailable::unexpected("setting up the private network", error),
    })?;
    // Otherwise a connection would start with what the one before it learned about another link.
    let _ = fs::write("/proc/sys/net/ipv4/tcp_no_metrics_save", "1");
    *VACANT.lock().unwrap() = true;
    Ok(())
}

/// The kernel leaves checksums to the network card. There is none, so packets written back would be refused.
/// This also stops it from passing on many TCP segments as one large packet.
fn compute_checksums_in_software() -> io::Result<()> {
    const ETHTOOL_STXCSUM: u32 = 0x17;
    let mut command_and_value = [ETHTOOL_STXCSUM, 0];
    let socket = Socket::new(Domain::IPV4, Type::DGRAM, None)?;
    // SAFETY: `ifreq` is plain data, for which zeroes are valid.
    let mut request: libc::ifreq = unsafe { mem::zeroed() };
    for (place, byte) in request.ifr_name.iter_mut().zip(netlink::INNER_NAME.to_bytes()) {
        *place = *byte as _;
    }
    request.ifr_ifru.ifru_data = command_and_value.as_mut_ptr().cast();
    // SAFETY: the request, and the `ethtool_value` that it points to, outlive the call.
    check(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCETHTOOL as _, &raw mut request) })
}

pub fn is_parent(id: &str) -> bool {
    id.parse() == Ok(parent_id())
}

pub fn end_with_parent(command: &mut Command) {
    let parent = process::id();
    // SAFETY: between fork and exec this makes two plain system calls and allocates nothing.
    unsafe {
        command.pre_exec(move || {
            check(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM as libc::c_ulong))?;
            // If the parent has died already, the signal will never come.
            if parent_id() == parent { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
        });
    }
}

/// A packet socket on the outer end of the veth pair. It reads and writes whole Ethernet frames.
pub struct Port(Socket);

impl Port {
    pub fn open(registry: &Registry) -> io::Result<Self> {
        let mut vacant = VACANT.lock().unwrap();
        if !*vacant {
            return Err(io::Error::other("a kernel wire needs a private network with no other wire in it"));
        }
        let socket = Socket::new(Domain::PACKET, Type::RAW, None)?;
        socket.set_nonblocking(true)?;
        socket.set_recv_buffer_size(RECEIVE_BUFFER)?;
        // SAFETY: `sockaddr_ll` is plain data, for which zeroes are valid.
        let mut address: libc::sockaddr_ll = unsafe { mem::zeroed() };
        address.sll_family = libc::AF_PACKET as _;
        // Asking for IPv4 alone also keeps out IPv6's chatter, and the frames that this socket writes.
        address.sll_protocol = (libc::ETH_P_IP as u16).to_be();
        address.sll_ifindex = netlink::OUTER_INDEX as _;
        let fd = socket.as_raw_fd();
        let on: libc::c_int = 1;
        // SAFETY: each pointer is to a live value of the size given with it.
        unsafe {
            check(libc::bind(fd, (&raw const address).cast(), size_of_val(&address) as _))?;
            // A device that has only just come up has no transmit queue yet, and would drop the first frames.
            let bypass = libc::PACKET_QDISC_BYPASS;
            check(libc::setsockopt(fd, libc::SOL_PACKET, bypass, (&raw const on).cast(), size_of_val(&on) as _))?;
        }
        registry.register(&mut SourceFd(&fd), Token(0), Interest::READABLE)?;
        *vacant = false;
        Ok(Self(socket))
    }

    pub fn read(&self, frame: &mut [u8]) -> io::Result<usize> {
        (&self.0).read(frame)
    }

    pub fn write(&self, frame: &[u8]) -> io::Result<usize> {
        self.0.send(frame)
    }

    /// How many frames found the socket's buffer full since the last call. Nothing else reports them.
    pub fn take_overflow_count(&self) -> u64 {
        let mut counts = libc::tpacket_stats { tp_packets: 0, tp_drops: 0 };
        let fd = self.0.as_raw_fd();
        let mut size = size_of_val(&counts) as libc::socklen_t;
        // SAFETY: the kernel writes at most `size` bytes to `counts`. If it fails, the count stays zero.
        unsafe { libc::getsockopt(fd, libc::SOL_PACKET, libc::PACKET_STATISTICS, (&raw mut counts).cast(), &mut size) };
        counts.tp_drops.into()
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        *VACANT.lock().unwrap() = true;
    }
}
