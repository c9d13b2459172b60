//! What [`super::Client::next_event`] gives.

use std::fmt;

use crate::multiplayer::{Ending, PlayerId, Protocol};

/// What a client's game must deal with: at most one `Welcome`, then messages, then exactly one `Left`.
pub enum ClientEvent<P: Protocol> {
    /// The server has admitted you, and knows you by this id.
    Welcome(PlayerId),
    Message(P::ToClient),
    /// The connection has closed, or will never open.
    Left(Ending),
}

/// Deriving this would ask for `Debug` of the protocol itself.
impl<P: Protocol<ToClient: fmt::Debug>> fmt::Debug for ClientEvent<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Welcome(you) => f.debug_tuple("Welcome").field(you).finish(),
            Self::Message(message) => f.debug_tuple("Message").field(message).finish(),
            Self::Left(ending) => f.debug_tuple("Left").field(ending).finish(),
        }
    }
}
