//! Reading a large text file that someone else wrote: a log, a trace or a script.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, ensure};

const MAX_BYTES: u64 = 64 << 20;

pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let cannot_read = || format!("cannot read {}", path.display());
    let file = File::open(path).with_context(cannot_read)?;
    let mut bytes = Vec::new();
    let size = file.metadata().with_context(cannot_read)?.len();
    if size <= MAX_BYTES {
        // A pipe has no size until it has been read.
        file.take(MAX_BYTES + 1).read_to_end(&mut bytes).with_context(cannot_read)?;
    }
    ensure!(
        size.max(bytes.len() as u64) <= MAX_BYTES,
        "{} is over the limit of {} MiB",
        path.display(),
        MAX_BYTES >> 20
    );
    Ok(decode(&bytes))
}

pub fn decode(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    text.into_owned()
}
