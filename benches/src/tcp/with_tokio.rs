//! tokio on one thread, with `LengthDelimitedCodec`. For throughput it batches, and has buffers as large as ours.

use std::hint::black_box;
use std::net::SocketAddr;
use std::sync::mpsc::Sender;

use anyhow::{Context, Result, ensure};
use futures_util::future::{Either, select};
use futures_util::stream::FuturesUnordered;
use futures_util::{SinkExt, StreamExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::codec::{Framed, LengthDelimitedCodec};

use super::{Contestant, Job, PING, Run, connect, four_byte_header, listener};

pub const CONTESTANT: Contestant = Contestant { name: "tokio", serve, stream, ping, header: four_byte_header };

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(work)
}

fn framed(socket: TcpStream, job: Job) -> Result<Framed<TcpStream, LengthDelimitedCodec>> {
    socket.set_nodelay(true)?;
    let mut framed = Framed::new(socket, LengthDelimitedCodec::new());
    if job == Job::Count {
        framed.read_buffer_mut().reserve(256 << 10);
        framed.set_backpressure_boundary(128 << 10);
    }
    Ok(framed)
}

async fn serve_one(socket: TcpStream, job: Job) -> Result<usize> {
    let (mut framed, mut received) = (framed(socket, job)?, 0);
    while let Some(message) = framed.next().await.transpose()? {
        received += black_box(&message).len();
        if job == Job::Echo {
            framed.send(&message[..]).await?;
        }
    }
    Ok(received)
}

fn serve(job: Job, announce: Sender<SocketAddr>) -> Result<usize> {
    block_on(async {
        let listener = TcpListener::from_std(listener()?)?;
        announce.send(listener.local_addr()?)?;
        let mut clients = FuturesUnordered::new();
        let mut socket = listener.accept().await?.0;
        loop {
            clients.push(tokio::spawn(serve_one(socket, job)));
            match select(std::pin::pin!(listener.accept()), clients.next()).await {
                Either::Left((accepted, _)) => socket = accepted?.0,
                Either::Right((left, _)) => return left.context("no clients")??,
            }
        }
    })
}

fn stream(server: SocketAddr, message: &[u8], batch: usize, run: &mut Run) -> Result<()> {
    block_on(async {
        let mut framed = framed(TcpStream::from_std(connect(server)?)?, Job::Count)?;
        while run.another_lap() {
            for _ in 0..batch {
                framed.feed(black_box(message)).await?;
            }
            SinkExt::<&[u8]>::flush(&mut framed).await?;
        }
        Ok(())
    })
}

fn ping(server: SocketAddr, run: &mut Run) -> Result<()> {
    block_on(async {
        let mut framed = framed(TcpStream::from_std(connect(server)?)?, Job::Echo)?;
        while run.another_lap() {
            framed.send(PING).await?;
            ensure!(framed.next().await.context("no echo")?? == PING, "a wrong echo");
        }
        Ok(())
    })
}
