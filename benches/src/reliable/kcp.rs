//! KCP in its fastest mode: no delay, a 10 ms clock, a resend after two later acks, and no congestion control.

use std::io::{self, Write};
use std::net::UdpSocket;
use std::time::Instant;

use anyhow::Result;

use super::{End, Network, Pair, drain};

struct Output(UdpSocket);

impl Write for Output {
    fn write(&mut self, datagram: &[u8]) -> io::Result<usize> {
        self.0.send(datagram)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Kcp {
    socket: UdpSocket,
    kcp: kcp::Kcp<Output>,
    began: Instant,
}

pub fn open(network: Network) -> Result<Pair> {
    let end = |socket: UdpSocket| -> Result<Box<dyn End>> {
        let mut kcp = kcp::Kcp::new(1, Output(socket.try_clone()?));
        kcp.set_nodelay(true, 10, 2, true);
        kcp.set_wndsize(128, 128);
        kcp.update(0)?;
        Ok(Box::new(Kcp { socket, kcp, began: Instant::now() }))
    };
    let ([client, server], port) = network.sockets()?;
    Ok(Pair { ends: [end(client)?, end(server)?], port })
}

impl End for Kcp {
    fn send(&mut self, message: &[u8]) -> Result<()> {
        self.kcp.send(message)?;
        // Otherwise the message would wait for the next 10 ms step.
        Ok(self.kcp.flush()?)
    }

    fn service(&mut self, on_message: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.kcp.update(self.began.elapsed().as_millis() as u32)?;
        drain(&self.socket, |datagram| Ok(self.kcp.input(datagram).map(drop)?))?;
        let mut message = [0; 1500];
        while let Ok(length) = self.kcp.recv(&mut message) {
            on_message(&message[..length]);
        }
        Ok(())
    }

    /// KCP has no handshake.
    fn is_connected(&self) -> bool {
        true
    }
}
