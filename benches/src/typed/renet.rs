//! renet's server and clients straight on UDP, without netcode. A broadcast is encoded once, as ours is.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use renet::{ClientId, RenetClient, RenetServer};

use super::messages::{decode, encode};
use super::{Room, Typed};
use crate::reliable::{drain, renet::config};

const CHANNEL: u8 = 0;
const RESEND_MS: u64 = 300;
/// renet sends an ack whenever it is asked for packets. A client is asked after this many datagrams, or once a tick.
const ACK_EVERY: usize = 16;
const TICK: Duration = Duration::from_millis(20);

pub struct Renet {
    socket: UdpSocket,
    server: RenetServer,
    updated: Instant,
    ids: HashMap<SocketAddr, ClientId>,
    players: Vec<Player>,
}

struct Player {
    socket: UdpSocket,
    client: RenetClient,
    updated: Instant,
    acked_at: Instant,
    unacked_datagrams: usize,
}

/// It has the same buffers as ours.
fn open_socket() -> Result<UdpSocket> {
    let any = SocketAddr::from(([127, 0, 0, 1], 0));
    Ok(socketlab::transport::socket::udp_socket(any)?.into())
}

impl Renet {
    pub fn open(players: usize) -> Result<Self> {
        let now = Instant::now();
        let server = RenetServer::new(config(RESEND_MS));
        let mut room = Self { socket: open_socket()?, server, updated: now, ids: HashMap::new(), players: Vec::new() };
        for id in 0..players as ClientId {
            let socket = open_socket()?;
            socket.connect(room.socket.local_addr()?)?;
            room.server.add_connection(id);
            room.ids.insert(socket.local_addr()?, id);
            let mut client = RenetClient::new(config(RESEND_MS));
            client.set_connected();
            room.players.push(Player { socket, client, updated: now, acked_at: now, unacked_datagrams: 0 });
        }
        Ok(room)
    }
}

impl<M: Typed> Room<M> for Renet {
    fn send(&mut self, message: &M) {
        self.server.broadcast_message(CHANNEL, encode(message));
    }

    fn serve(&mut self) -> Result<()> {
        let now = Instant::now();
        self.server.update(now - self.updated);
        self.updated = now;
        let mut buffer = [0; 1500];
        loop {
            let (length, from) = match self.socket.recv_from(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                outcome => outcome?,
            };
            self.server.process_packet_from(&buffer[..length], self.ids[&from])?;
        }
        for (&address, &id) in &self.ids {
            for packet in self.server.get_packets_to_send(id)? {
                self.socket.send_to(&packet, address)?;
            }
        }
        Ok(())
    }

    fn play(&mut self, on_message: &mut dyn FnMut(usize, M)) -> Result<()> {
        for (index, player) in self.players.iter_mut().enumerate() {
            let now = Instant::now();
            player.client.update(now - player.updated);
            player.updated = now;
            drain(&player.socket, |datagram| {
                player.client.process_packet(datagram);
                player.unacked_datagrams += 1;
                Ok(())
            })?;
            while let Some(bytes) = player.client.receive_message(CHANNEL) {
                on_message(index, decode(&bytes)?);
            }
            if player.unacked_datagrams >= ACK_EVERY || player.acked_at + TICK <= now {
                player.unacked_datagrams = 0;
                player.acked_at = now;
                for packet in player.client.get_packets_to_send() {
                    player.socket.send(&packet)?;
                }
            }
            if let Some(reason) = player.client.disconnect_reason() {
                bail!("{reason}");
            }
        }
        Ok(())
    }
}
