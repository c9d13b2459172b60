//! What both transports need for a secure connection: a shared code, a handshake, and a cipher.
//!
//! No cryptography is written here. `noise.rs` calls the snow crate, and `udp/secure/sealer.rs` and `tcp/sealed.rs`
//! decide which bytes it is given. Without the `secure` feature only the sizes and the time below are left.

#[cfg(feature = "secure")]
mod code;
#[cfg(feature = "secure")]
mod noise;

#[cfg(feature = "secure")]
pub use code::{BadCode, Code, random};
#[cfg(feature = "secure")]
pub use noise::{Cipher, Initiator, Key};

/// What sealing adds: the proof that nothing was changed.
pub const TAG: usize = 16;

/// Each of the handshake's two messages is a fresh public key and a tag.
pub type HandshakeMessage = [u8; 32 + TAG];

/// The longest that a server keeps a handshake which its client has not finished, whatever the timeouts are set to.
pub const HALF_OPEN_LASTS: std::time::Duration = std::time::Duration::from_secs(10);
