//! Chapter 3: the chat.

mod program;
mod room;
