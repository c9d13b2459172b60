//! Chapter 3: the chat.

mod program;
mod python;
mod room;
