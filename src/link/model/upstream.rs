//! One UDP client's socket towards the server, whose name may have several addresses.
//!
//! UDP learns that an address is the wrong one only afterwards, from an error that names no datagram. So until one has
//! answered, recent datagrams are kept, and each is tried at every address once.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};

use mio::net::UdpSocket;
use mio::{Interest, Token};

use super::shared::{Shared, log_forward, open_udp};
use crate::link::ClientStats;
use crate::sys::{TransportKind, socket};

/// The most datagrams that are kept to be sent again.
const MAX_UNANSWERED: usize = 32;

pub struct Upstream {
    socket: UdpSocket,
    token: Token,
    /// Which of the server's addresses it sends to.
    server: usize,
    /// `None` once an address has answered, or if there is only one.
    unanswered: Option<VecDeque<Kept>>,
    /// How many refusals have come since the last answer.
    refusals: usize,
}

struct Kept {
    datagram: Vec<u8>,
    refusals: usize,
}

impl Upstream {
    pub fn open(client: &ClientStats, token: Token, shared: &Shared) -> io::Result<Self> {
        let (server, socket) = connect(0, client, token, shared)?;
        let unanswered = if shared.servers.len() > 1 { Some(VecDeque::new()) } else { None };
        Ok(Self { socket, token, server, unanswered, refusals: 0 })
    }

    pub fn send(&mut self, datagram: &[u8], client: &ClientStats, shared: &mut Shared) -> io::Result<()> {
        if let Err(error) = self.socket.send(datagram) {
            if is_refusal(&error) {
                // That only collected the error which an earlier datagram left behind.
                self.on_refused(client, shared);
            } else if socket::has_lost_its_address(&error) {
                (self.server, self.socket) = connect(self.server, client, self.token, shared)?;
            }
            self.socket.send(datagram)?;
        }
        if let Some(unanswered) = &mut self.unanswered {
            if unanswered.len() == MAX_UNANSWERED {
                unanswered.pop_front();
            }
            unanswered.push_back(Kept { datagram: datagram.to_vec(), refusals: 0 });
        }
        Ok(())
    }

    /// Reads into the shared buffer. After any error but `WouldBlock`, more may be waiting.
    pub fn recv(&mut self, client: &ClientStats, shared: &mut Shared) -> io::Result<usize> {
        let received = self.socket.recv(&mut shared.buffer);
        match &received {
            Ok(_) => {
                self.refusals = 0;
                if self.unanswered.is_some() {
                    self.unanswered = None;
                    shared.observer.reached(shared.servers[self.server]);
                }
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(_) => self.on_refused(client, shared),
        }
        received
    }

    /// Moves on to the next address. After the last comes the first again, where a server may start later.
    fn on_refused(&mut self, client: &ClientStats, shared: &mut Shared) {
        let addresses = if self.unanswered.is_some() { shared.servers.len() } else { 1 };
        self.refusals += 1;
        if self.refusals == addresses {
            shared.observer.refused(client, shared.servers[self.server], &ErrorKind::ConnectionRefused.into());
        }
        let Some(unanswered) = &mut self.unanswered else { return };
        for kept in unanswered.iter_mut() {
            kept.refusals += 1;
        }
        unanswered.retain(|kept| kept.refusals < addresses);
        let next = connect((self.server + 1) % addresses, client, self.token, shared);
        if let Ok(connected) = next.or_else(|_| connect(0, client, self.token, shared)) {
            (self.server, self.socket) = connected;
        }
        if resend(&self.socket, unanswered).is_err_and(|error| is_refusal(&error)) {
            self.on_refused(client, shared);
        }
    }
}

fn resend(socket: &UdpSocket, unanswered: &VecDeque<Kept>) -> io::Result<()> {
    for kept in unanswered {
        socket.send(&kept.datagram)?;
    }
    Ok(())
}

fn is_refusal(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset)
}

fn connect(first: usize, client: &ClientStats, token: Token, shared: &Shared) -> io::Result<(usize, UdpSocket)> {
    let (server, mut outgoing) = shared.try_servers(first, |to| {
        let outgoing = open_udp(socket::client_address(to))?;
        outgoing.connect(to)?;
        Ok(outgoing)
    })?;
    shared.registry.register(&mut outgoing, token, Interest::READABLE)?;
    log_forward(TransportKind::Udp, client.address.port(), outgoing.local_addr()?);
    Ok((server, outgoing))
}
