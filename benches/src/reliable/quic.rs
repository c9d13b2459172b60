//! QUIC: quinn's protocol engine with its default settings, and one stream each way. It encrypts.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use quinn_proto::rustls::RootCertStore;
use quinn_proto::rustls::pki_types::PrivatePkcs8KeyDer;
use quinn_proto::{
    ClientConfig, Connection, ConnectionHandle, DatagramEvent, Dir, Endpoint, Event, ServerConfig, StreamId,
};

use super::{End, Network, Pair, drain};

struct Quic {
    socket: UdpSocket,
    remote: SocketAddr,
    endpoint: Endpoint,
    connection: Option<(ConnectionHandle, Connection)>,
    outgoing: Option<StreamId>,
    incoming: Option<StreamId>,
    /// A stream has no boundaries, so each message goes behind two bytes of length.
    unread: Vec<u8>,
}

pub fn open(network: Network) -> Result<Pair> {
    let identity = rcgen::generate_simple_self_signed(["bench".to_owned()])?;
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let server_config = ServerConfig::with_single_cert(vec![identity.cert.der().clone()], key.into())?;
    let mut trusted = RootCertStore::empty();
    trusted.add(identity.cert.der().clone())?;

    let end = |socket: UdpSocket, config: Option<ServerConfig>| -> Result<_> {
        let (remote, endpoint) = (socket.peer_addr()?, Endpoint::new(Arc::default(), config.map(Arc::new), true, None));
        Ok(Box::new(Quic {
            socket,
            remote,
            endpoint,
            connection: None,
            outgoing: None,
            incoming: None,
            unread: vec![],
        }))
    };
    let ([client, server], port) = network.sockets()?;
    let mut client = end(client, None)?;
    let config = ClientConfig::with_root_certificates(Arc::new(trusted))?;
    client.connection = Some(client.endpoint.connect(Instant::now(), config, client.remote, "bench")?);
    Ok(Pair { ends: [client, end(server, Some(server_config))?], port })
}

impl End for Quic {
    fn send(&mut self, message: &[u8]) -> Result<()> {
        let ((_, connection), stream) = self.connection.as_mut().zip(self.outgoing).context("not connected")?;
        let frame = [&u16::try_from(message.len())?.to_le_bytes(), message].concat();
        ensure!(connection.send_stream(stream).write(&frame)? == frame.len(), "QUIC's stream is full");
        Ok(())
    }

    fn service(&mut self, on_message: &mut dyn FnMut(&[u8])) -> Result<()> {
        let (now, mut datagram) = (Instant::now(), Vec::new());
        drain(&self.socket, |bytes| {
            match self.endpoint.handle(now, self.remote, None, None, bytes.into(), &mut datagram) {
                Some(DatagramEvent::NewConnection(newcomer)) => {
                    let accepted = self.endpoint.accept(newcomer, now, &mut datagram, None);
                    self.connection = Some(accepted.map_err(|error| error.cause)?);
                }
                Some(DatagramEvent::ConnectionEvent(_, event)) => {
                    self.connection.as_mut().context("no connection")?.1.handle_event(event);
                }
                _ => {}
            }
            Ok(())
        })?;
        let Some((handle, connection)) = &mut self.connection else { return Ok(()) };
        connection.handle_timeout(now);
        while let Some(event) = connection.poll_endpoint_events() {
            self.endpoint.handle_event(*handle, event).into_iter().for_each(|answer| connection.handle_event(answer));
        }
        while let Some(event) = connection.poll() {
            match event {
                Event::Connected => self.outgoing = connection.streams().open(Dir::Uni),
                Event::ConnectionLost { reason } => bail!(reason),
                _ => {}
            }
        }

        self.incoming = self.incoming.or_else(|| connection.streams().accept(Dir::Uni));
        if let Some(stream) = self.incoming {
            let mut stream = connection.recv_stream(stream);
            let mut chunks = stream.read(true)?;
            while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
                self.unread.extend_from_slice(&chunk.bytes);
            }
            let _ = chunks.finalize();
        }
        while let Some((length, rest)) = self.unread.split_first_chunk() {
            let Some(message) = rest.get(..u16::from_le_bytes(*length).into()) else { break };
            on_message(message);
            self.unread.drain(..2 + message.len());
        }

        datagram.clear();
        while connection.poll_transmit(now, 1, &mut datagram).is_some() {
            self.socket.send(&datagram)?;
            datagram.clear();
        }
        Ok(())
    }

    fn is_connected(&self) -> bool {
        self.outgoing.is_some()
    }
}
