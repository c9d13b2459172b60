//! ENet (the rusty_enet translation), with one reliable channel and its default settings.

use std::net::UdpSocket;

use anyhow::{Context, Result, anyhow, bail};
use rusty_enet::{Event, Host, HostSettings, Packet, PeerID};

use super::{End, Network, Pair};

struct Enet {
    host: Host<UdpSocket>,
    peer: Option<PeerID>,
}

pub fn open(network: Network) -> Result<Pair> {
    let ([client, server], port) = network.sockets()?;
    let address = client.peer_addr()?;
    let end = |socket| {
        let host = Host::new(socket, HostSettings { peer_limit: 1, channel_limit: 1, ..Default::default() });
        host.map(|host| Box::new(Enet { host, peer: None })).map_err(|error| anyhow!("{error:?}"))
    };
    let mut client = end(client)?;
    client.host.connect(address, 1, 0)?;
    Ok(Pair { ends: [client, end(server)?], port })
}

impl End for Enet {
    fn send(&mut self, message: &[u8]) -> Result<()> {
        Ok(self.host.peer_mut(self.peer.context("not connected")?).send(0, &Packet::reliable(message))?)
    }

    fn service(&mut self, on_message: &mut dyn FnMut(&[u8])) -> Result<()> {
        while let Some(event) = self.host.service()? {
            match event {
                Event::Connect { peer, .. } => self.peer = Some(peer.id()),
                Event::Receive { packet, .. } => on_message(packet.data()),
                Event::Disconnect { .. } => bail!("ENet gave up on the connection"),
            }
        }
        Ok(())
    }

    fn is_connected(&self) -> bool {
        self.peer.is_some()
    }
}
