//! message-io's `FramedTcp`, through `network::split`, which has no thread or queue of its own. It cannot batch.

use std::hint::black_box;
use std::net::SocketAddr;
use std::os::fd::BorrowedFd;
use std::sync::mpsc::Sender;

use anyhow::{Result, ensure};
use message_io::network::{self, Endpoint, NetEvent, NetworkController, NetworkProcessor, SendStatus, Transport};
use message_io::util::encoding::{MAX_ENCODED_SIZE, encode_size};

use super::{ANY_PORT, Contestant, Job, PING, Run};

pub const CONTESTANT: Contestant = Contestant { name: "message-io", serve, stream, ping, header };

fn header(length: usize) -> Vec<u8> {
    encode_size(&vec![0; length], &mut [0; MAX_ENCODED_SIZE]).to_vec()
}

/// message-io hides its sockets and leaves Nagle's algorithm on, which makes a round trip take 88 ms. To show it at
/// its best, this turns it off on every TCP socket of this process.
fn turn_nagle_off() -> Result<()> {
    for entry in std::fs::read_dir("/proc/self/fd")? {
        let number = entry?.file_name().to_string_lossy().parse()?;
        if number > 2 {
            // SAFETY: the descriptor is open, and nothing here closes one while a connection is being made.
            let _ = socket2::SockRef::from(&unsafe { BorrowedFd::borrow_raw(number) }).set_tcp_nodelay(true);
        }
    }
    Ok(())
}

fn serve(job: Job, announce: Sender<SocketAddr>) -> Result<usize> {
    let (controller, mut processor) = network::split();
    announce.send(controller.listen(Transport::FramedTcp, ANY_PORT)?.1)?;
    let (mut received, mut is_over) = (0, false);
    while !is_over {
        processor.process_poll_event(None, |event| match event {
            NetEvent::Message(peer, message) => {
                received += black_box(message).len();
                if job == Job::Echo {
                    controller.send(peer, message);
                }
            }
            NetEvent::Disconnected(_) => is_over = true,
            _ => {}
        });
    }
    Ok(received)
}

fn wait_for(processor: &mut NetworkProcessor, wanted: impl Fn(NetEvent<'_>) -> bool) {
    let mut found = false;
    while !found {
        processor.process_poll_event(None, |event| found |= wanted(event));
    }
}

fn connected(server: SocketAddr) -> Result<(NetworkController, NetworkProcessor, Endpoint)> {
    let (controller, mut processor) = network::split();
    let (peer, _) = controller.connect(Transport::FramedTcp, server)?;
    wait_for(&mut processor, |event| matches!(event, NetEvent::Connected(..)));
    Ok((controller, processor, peer))
}

fn stream(server: SocketAddr, message: &[u8], batch: usize, run: &mut Run) -> Result<()> {
    let (controller, _processor, peer) = connected(server)?;
    while run.another_lap() {
        for _ in 0..batch {
            ensure!(controller.send(peer, black_box(message)) == SendStatus::Sent, "message-io could not send");
        }
    }
    Ok(())
}

fn ping(server: SocketAddr, run: &mut Run) -> Result<()> {
    let (controller, mut processor, peer) = connected(server)?;
    let mut once = || {
        controller.send(peer, PING);
        wait_for(&mut processor, |event| matches!(event, NetEvent::Message(_, PING)));
    };
    // After one echo the server's socket exists too.
    once();
    turn_nagle_off()?;
    while run.another_lap() {
        once();
    }
    Ok(())
}
