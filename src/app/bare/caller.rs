//! One client on its thread from start to close, as the console's thread holds it.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};

use mio::Poll;

use super::call_log::CallLog;
use super::user::{Shared, User};
use crate::app::worker::Worker;
use crate::sys::Reactor;

const BURST: usize = 10;
/// Past this many messages that the client has not taken, stdin waits.
const MAX_UNSENT: usize = 16;

/// A chapter's client. It returns when its user is done and it has closed.
pub type Client = fn(SocketAddr, &mut Poll, &User, CallLog) -> io::Result<()>;

pub struct Caller {
    shared: Arc<Mutex<Shared>>,
    pub worker: Worker<()>,
}

impl Caller {
    /// A name may have several addresses, and the server may be at any one of these `targets`.
    pub fn start(client: Client, targets: Vec<SocketAddr>, shared: Shared, log: CallLog) -> io::Result<Self> {
        let Reactor { mut poll, waker, .. } = Reactor::new()?;
        let shared = Arc::new(Mutex::new(shared));
        let theirs = shared.clone();
        let worker = Worker::spawn(waker, move |should_stop| {
            let user = User { shared: &theirs, should_stop };
            let mut result = Ok(());
            for (index, &target) in targets.iter().enumerate() {
                let is_last = index + 1 == targets.len();
                theirs.lock().unwrap().aim_at(target, is_last);
                result = client(target, &mut poll, &user, log.clone());
                let mut shared = theirs.lock().unwrap();
                match shared.replay.take() {
                    Some(replay) if !should_stop() => shared.start_over(replay),
                    _ => break,
                }
            }
            let mut shared = theirs.lock().unwrap();
            shared.has_ended = true;
            shared.console.wake();
            result
        })?;
        Ok(Self { shared, worker })
    }

    pub fn state(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap()
    }

    pub fn send(&self, messages: impl IntoIterator<Item = String>) {
        let mut shared = self.state();
        for message in messages {
            shared.unechoed += message.len();
            shared.unsent.push_back(message.into());
        }
        self.worker.waker.wake();
    }

    pub fn greet(&self) {
        self.send(["Hello, this is client.".to_owned()]);
    }

    pub fn send_burst(&self) {
        self.send((1..=BURST).map(|number| format!("burst {number}")));
    }

    pub fn finish(&self) {
        self.state().is_finishing = true;
        self.worker.waker.wake();
    }

    pub fn has_room(&self) -> bool {
        let shared = self.state();
        !shared.is_unannounced && shared.unsent.len() < MAX_UNSENT
    }
}
