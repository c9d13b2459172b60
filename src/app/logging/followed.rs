//! The connections whose whole story is logged: your own seat's, in a real-time game. Their lines are not thinned.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use log::Record;

use crate::multiplayer::hello::Hello;
use crate::multiplayer::{Client, PlayerId, Protocol, Server};

/// About three quarters of what a log may hold. After this their lines are thinned too, so that the end still fits.
const UNTHINNED_LINES: u32 = 100_000;
/// The field of the hello by which a client asks the server to follow it too.
const FOLLOW: &str = "follow";

struct Followed {
    conns: BTreeSet<u16>,
    /// A model wire's own lines have the client's port, and the server's have the wire's. This leads back.
    before_wire: BTreeMap<u16, u16>,
    lines: u32,
}

const NONE: Followed = Followed { conns: BTreeSet::new(), before_wire: BTreeMap::new(), lines: 0 };
static FOLLOWED: Mutex<Followed> = Mutex::new(NONE);

#[derive(PartialEq)]
pub(super) enum Standing {
    Ordinary,
    Unthinned,
    /// The first that is thinned after all.
    OverAllowance,
}

/// Before its first turn: has this client followed, at both ends.
pub fn ask_for(client: &mut Client<impl Protocol>) {
    client.hello_mut().extra.insert(FOLLOW.to_owned(), true.into());
}

/// If this client is followed, the `conn` that names it in the log.
pub fn conn_of(client: &Client<impl Protocol>) -> Option<u16> {
    client.local_port().filter(|&conn| contains(conn))
}

/// The same for a server's player.
pub fn conn_at(server: &Server<impl Protocol>, player: PlayerId) -> Option<u16> {
    let conn = server.address_of(player)?.port();
    contains(conn).then_some(conn)
}

fn contains(conn: u16) -> bool {
    FOLLOWED.lock().unwrap().conns.contains(&conn)
}

pub(super) fn is_asked_in(hello: &Hello) -> bool {
    hello.extra.get(FOLLOW).is_some_and(|follow| *follow == true)
}

pub(super) fn add(conn: u16) {
    let mut followed = FOLLOWED.lock().unwrap();
    followed.conns.insert(conn);
    if let Some(&clients_own) = followed.before_wire.get(&conn) {
        followed.conns.insert(clients_own);
    }
}

pub(super) fn clear() {
    *FOLLOWED.lock().unwrap() = NONE;
}

/// Every line passes here, which is how a wire's `forward` line comes to be known.
pub(super) fn observe(what: &str, record: &Record) -> Standing {
    let Some(conn) = port_in(record, "conn") else { return Standing::Ordinary };
    let mut followed = FOLLOWED.lock().unwrap();
    if what == "forward"
        && let Some(seen_as) = port_in(record, "as")
    {
        followed.before_wire.insert(seen_as, conn);
    }
    if !followed.conns.contains(&conn) || followed.lines > UNTHINNED_LINES {
        return Standing::Ordinary;
    }
    followed.lines += 1;
    if followed.lines > UNTHINNED_LINES { Standing::OverAllowance } else { Standing::Unthinned }
}

/// Whether some connections are followed, and this line is about another.
pub(super) fn is_of_a_bystander(record: &Record) -> bool {
    let Some(conn) = port_in(record, "conn") else { return false };
    let conns = &FOLLOWED.lock().unwrap().conns;
    !conns.is_empty() && !conns.contains(&conn)
}

fn port_in(record: &Record, key: &str) -> Option<u16> {
    let number = record.key_values().get(key.into())?.to_u64()?;
    number.try_into().ok()
}
