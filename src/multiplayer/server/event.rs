//! What [`super::Server::next_event`] gives.

use std::fmt;

use crate::multiplayer::{Ending, Guest, PlayerId, Protocol};

/// What a server's game must deal with. Each player has one `Hello`, then messages, then exactly one `Left`.
pub enum Event<P: Protocol> {
    /// Answer it with [`super::Server::admit`] or [`super::Server::refuse`].
    Hello(Guest),
    /// The sender is known from the connection, so unlike anything in the message it can be believed.
    Message(PlayerId, P::ToServer),
    /// A player has gone, whether by choice, by a timeout or by [`super::Server::dismiss`].
    Left(PlayerId, Ending),
}

/// Deriving this would ask for `Debug` of the protocol itself.
impl<P: Protocol<ToServer: fmt::Debug>> fmt::Debug for Event<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hello(guest) => f.debug_tuple("Hello").field(guest).finish(),
            Self::Message(from, message) => f.debug_tuple("Message").field(from).field(message).finish(),
            Self::Left(player, ending) => f.debug_tuple("Left").field(player).field(ending).finish(),
        }
    }
}
