//! Someone on the path of a TCP connection.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread;

use socketlab::transport::DisconnectReason::*;

/// Passes one TCP connection on. `meddle` gets each piece from the client with its offset, and says whether to go on.
pub fn through(server: SocketAddr, mut meddle: impl FnMut(usize, &mut Vec<u8>) -> bool + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        let mut front = listener.accept().unwrap().0;
        let mut back = TcpStream::connect(server).unwrap();
        let mut from = back.try_clone().unwrap();
        let mut to = front.try_clone().unwrap();
        thread::spawn(move || std::io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write)));
        let mut buffer = [0; 4096];
        let mut offset = 0;
        while let Ok(count @ 1..) = front.read(&mut buffer) {
            let mut piece = buffer[..count].to_vec();
            let goes_on = meddle(offset, &mut piece);
            offset += count;
            if back.write_all(&piece).is_err() || !goes_on {
                break;
            }
        }
        back.shutdown(Shutdown::Write)
    });
    address
}
