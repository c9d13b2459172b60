//! Appendix: claiming a name with a password that never leaves your machine.
//!
//! Nothing here is encrypted, so a password in a message could be read by anyone on the Wi-Fi. OPAQUE (RFC 9807)
//! lets a client prove that it knows the password without sending it, or anything that could be replayed. All of the
//! cryptography is the `opaque-ke` crate's. This folder only carries its messages:
//!
//! ```text
//! sign up:  SignUp -> SignUpChallenge,  SignUpRecord -> Entered
//! log in:   LogIn  -> LogInChallenge,   LogInProof   -> Entered
//! ```

mod client;
mod server;
pub mod store;

use serde::{Deserialize, Serialize};

pub use client::{Login, Password};
pub use server::Accounts;
pub(super) use server::{serve, update};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    SignUp(Vec<u8>),
    SignUpRecord(Vec<u8>),
    LogIn(Vec<u8>),
    LogInProof(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    /// To a guest whose name is claimed.
    NeedsPassword,
    SignUpChallenge(Vec<u8>),
    LogInChallenge(Vec<u8>),
}

/// The algorithms. Every stored account depends on them, so changing one needs a new version of the file.
struct Suite;

impl opaque_ke::CipherSuite for Suite {
    type OprfCs = opaque_ke::Ristretto255;
    type KeyExchange = opaque_ke::TripleDh<opaque_ke::Ristretto255, sha2::Sha512>;
    type Ksf = opaque_ke::argon2::Argon2<'static>;
}
