//! The simplest echo server, and chapter 1's starting point. It works, for one client at a time.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};

fn main() -> io::Result<()> {
    let address = std::env::args().nth(1).unwrap_or("127.0.0.1:7701".to_owned());
    let listener = TcpListener::bind(address)?;
    println!("listening on {}", listener.local_addr()?);
    serve(&listener)
}

fn serve(listener: &TcpListener) -> io::Result<()> {
    loop {
        // This waits for a client.
        let (stream, client) = listener.accept()?;
        println!("{client} is in");
        match echo(stream) {
            Ok(()) => println!("{client} has left"),
            Err(error) => println!("{client} failed: {error}"),
        }
    }
}

fn echo(mut stream: TcpStream) -> io::Result<()> {
    let mut buffer = [0; 1024];
    loop {
        // This waits for bytes, and meanwhile nobody calls `accept`.
        match stream.read(&mut buffer)? {
            0 => return Ok(()),
            count => stream.write_all(&buffer[..count])?,
        }
    }
}

#[test]
fn a_second_client_hears_nothing_until_the_first_has_left() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    std::thread::spawn(move || serve(&listener));
    let mut heard = [0];

    let mut first = TcpStream::connect(address)?;
    let mut second = TcpStream::connect(address)?;
    second.write_all(b"2")?;
    first.write_all(b"1")?;
    first.read_exact(&mut heard)?;
    assert_eq!(&heard, b"1");
    second.set_nonblocking(true)?;
    assert_eq!(second.read(&mut heard).unwrap_err().kind(), io::ErrorKind::WouldBlock);

    drop(first);
    second.set_nonblocking(false)?;
    second.read_exact(&mut heard)?;
    assert_eq!(&heard, b"2");
    Ok(())
}
