//! The accounts file.
//!
//! ```text
//! {"version": 1, "accounts": {"Ann": {"keys": "<hex>", "record": "<hex>"}}}
//! ```
//!
//! It holds no password, but whoever reads it can try guesses at leisure, so only its owner may. It is replaced
//! whole or not at all, and a file that cannot be read is never written over.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use opaque_ke::errors::ProtocolError;
use opaque_ke::{ServerRegistration, ServerSetup};
use serde::{Deserialize, Serialize};

use crate::app::stored_file::Locked;
use crate::multiplayer::Name;

pub const FILE_NAME: &str = "accounts-sync.json";
const VERSION: u32 = 1;
const MAX_ACCOUNTS: usize = 10_000;

/// The algorithms. Every stored account depends on them, so changing one needs a new version of the file.
pub(super) struct Suite;

impl opaque_ke::CipherSuite for Suite {
    type OprfCs = opaque_ke::Ristretto255;
    type KeyExchange = opaque_ke::TripleDh<opaque_ke::Ristretto255, sha2_for_opaque::Sha512>;
    type Ksf = opaque_ke::argon2::Argon2<'static>;
}

pub type Table = BTreeMap<Name, Account>;

/// Each account has server keys of its own, so that two servers on one folder need not agree on any.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Account {
    #[serde(with = "hex")]
    pub(super) keys: Vec<u8>,
    #[serde(with = "hex")]
    pub(super) record: Vec<u8>,
}

impl Account {
    pub(super) fn parse(&self) -> Result<(ServerSetup<Suite>, ServerRegistration<Suite>), ProtocolError> {
        Ok((ServerSetup::deserialize(&self.keys)?, ServerRegistration::deserialize(&self.record)?))
    }
}

/// Unknown fields are refused, because the next save would drop them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    version: u32,
    accounts: Table,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is damaged: {1}. It has been left as it is. Repair it or move it away, or use another --data-dir.")]
    Damaged(PathBuf, String),
    #[error(
        "{0} is in version {1} of the format, and this program reads version {VERSION}. It has been left as it is."
    )]
    OtherVersion(PathBuf, u32),
    #[error("cannot use {0}: {1}. Try another --data-dir.")]
    Io(PathBuf, io::Error),
    #[error("{0} is already claimed")]
    Claimed(Name),
    #[error("{0} looks like {1}, which is claimed; choose another --name")]
    LooksLike(Name, Name),
    #[error("this server has {MAX_ACCOUNTS} accounts, and takes no more")]
    Full,
}

impl Error {
    /// Whether another server is in the middle of a save.
    pub(super) fn is_locked(&self) -> bool {
        matches!(self, Self::Io(_, error) if error.kind() == io::ErrorKind::WouldBlock)
    }

    /// The server's paths go in the server's log, and not to a stranger.
    pub(super) fn for_client(self) -> String {
        if let Self::Claimed(_) | Self::LooksLike(..) | Self::Full = self {
            return self.to_string();
        }
        log::error!(target: "server", error:% = self; "unsaved");
        "the server could not store the account, and its log says why; you can still join as a guest".to_owned()
    }
}

/// Reads the file and checks every account. No file is no accounts.
pub fn load(file: &Path) -> Result<Table, Error> {
    let table = read(file)?;
    for (name, account) in &table {
        account.parse().map_err(|_| Error::Damaged(file.into(), format!("the account of {name} is not valid")))?;
    }
    Ok(table)
}

fn read(file: &Path) -> Result<Table, Error> {
    #[derive(Deserialize)]
    struct Head {
        version: u32,
    }
    let bytes = match fs::read(file) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(Table::new());
        }
        result => result.map_err(|error| Error::Io(file.into(), error))?,
    };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let damaged = |error: serde_json::Error| Error::Damaged(file.into(), error.to_string());
    match serde_json::from_str::<Head>(&text).map_err(damaged)?.version {
        VERSION => Ok(serde_json::from_str::<Contents>(&text).map_err(damaged)?.accounts),
        other => Err(Error::OtherVersion(file.into(), other)),
    }
}

/// Adds one account to what the file holds now, which another server may have changed, and returns them all.
/// It does not wait for the lock.
pub(super) fn add(file: &Path, name: Name, account: Account) -> Result<Table, Error> {
    let io_error = |error| Error::Io(file.into(), error);
    let locked = Locked::try_new(file).map_err(io_error)?;
    let mut accounts = read(file)?;
    if accounts.contains_key(&name) {
        return Err(Error::Claimed(name));
    }
    let skeleton = name.skeleton();
    if let Some(claimed) = accounts.keys().find(|claimed| claimed.skeleton() == skeleton) {
        return Err(Error::LooksLike(name, claimed.clone()));
    }
    if accounts.len() >= MAX_ACCOUNTS {
        return Err(Error::Full);
    }
    accounts.insert(name, account);
    let contents = Contents { version: VERSION, accounts };
    write(&locked, &contents).map_err(io_error)?;
    Ok(contents.accounts)
}

fn write(locked: &Locked, contents: &Contents) -> io::Result<()> {
    #[cfg_attr(not(unix), expect(unused_mut, reason = "on Windows the user's data folder is private already"))]
    let mut options = AtomicWriteFile::options();
    #[cfg(unix)]
    {
        use atomic_write_file::unix::OpenOptionsExt as _;
        use std::os::unix::fs::OpenOptionsExt as _;
        options.preserve_mode(false).mode(0o600);
    }
    locked.replace(&serde_json::to_vec_pretty(contents)?, &options)
}
