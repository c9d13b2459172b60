//! renet with its own netcode transport, which encrypts, in the loop that its documentation gives.
//!
//! It has the lighter job. Its tanks go in circles, with no walls, bullets or inputs, and one unreliable message of six
//! bytes a tank is broadcast to all. It wakes once a tick.

use std::net::{Ipv4Addr, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use renet::{ConnectionConfig, DefaultChannel, RenetClient, RenetServer};
use renet_netcode::{
    ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication, ServerConfig,
};

use super::{LIFETIME, TICKS_PER_SECOND};

const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICKS_PER_SECOND as u64);
const BYTES_A_TANK: usize = 6;

pub fn server(players: usize) -> Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    socket2::SockRef::from(&socket).set_recv_buffer_size(4 << 20)?;
    let address = socket.local_addr()?;
    let config = ServerConfig {
        current_time: Duration::ZERO,
        max_clients: players,
        protocol_id: 0,
        public_addresses: vec![address],
        authentication: ServerAuthentication::Unsecure,
    };
    let mut transport = NetcodeServerTransport::new(config, socket)?;
    let mut server = RenetServer::new(ConnectionConfig::default());
    println!("listening on {address}");
    every_tick(|tick| {
        server.update(TICK);
        transport.update(TICK, &mut server)?;
        while server.get_event().is_some() {}
        let tank = |number: usize| {
            let angle = number as f32 + 0.1 * tick as f32;
            [1024.0 + 50.0 * angle.cos(), 1024.0 + 50.0 * angle.sin(), angle].map(|value| (value as u16).to_le_bytes())
        };
        server.broadcast_message(DefaultChannel::Unreliable, Vec::from_iter((0..players).flat_map(tank).flatten()));
        transport.send_packets(&mut server);
        Ok(())
    })
}

pub fn clients(players: usize, server: &str) -> Result<()> {
    let (server_addr, mut clients) = (server.parse()?, Vec::new());
    for client_id in 0..players as u64 {
        let login = ClientAuthentication::Unsecure { protocol_id: 0, client_id, server_addr, user_data: None };
        let transport = NetcodeClientTransport::new(Duration::ZERO, login, UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?)?;
        clients.push((RenetClient::new(ConnectionConfig::default()), transport, false));
    }
    let mut waiting = players;
    every_tick(|_| {
        for (client, transport, is_in) in &mut clients {
            client.update(TICK);
            transport.update(TICK, client)?;
            while let Some(snapshot) = client.receive_message(DefaultChannel::Unreliable) {
                ensure!(snapshot.len() == BYTES_A_TANK * players, "a snapshot was cut short");
                if !std::mem::replace(is_in, true) {
                    waiting -= 1;
                    if waiting == 0 {
                        println!("all are in");
                    }
                }
            }
            if client.is_connected() {
                transport.send_packets(client)?;
            }
        }
        Ok(())
    })
}

fn every_tick(mut work: impl FnMut(u32) -> Result<()>) -> Result<()> {
    let start = Instant::now();
    (1..=LIFETIME.as_secs() as u32 * TICKS_PER_SECOND).try_for_each(|tick| {
        thread::sleep((start + TICK * tick).saturating_duration_since(Instant::now()));
        work(tick)
    })
}
