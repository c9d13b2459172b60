//! What scripts and traces share: a line for each entry, with blank lines and `#` comments skipped.

/// No entry needs more, and an error quotes its line.
const MAX_LINE_BYTES: usize = 500;

/// Why a text is no [`Script`](super::Script) or [`Trace`](super::Trace).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FileError {
    #[error("line {number}: {cause}")]
    BadLine { number: usize, cause: String },
    #[error("{0}")]
    Empty(&'static str),
}

/// Hands each entry to `take`, whose error gets the line's number.
pub(super) fn for_each_entry(text: &str, mut take: impl FnMut(&str) -> Result<(), String>) -> Result<(), FileError> {
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    for (line, number) in lines.zip(1..) {
        let taken = match line.split_once('#').map_or(line, |(entry, _comment)| entry).trim() {
            "" => continue,
            long if long.len() > MAX_LINE_BYTES => Err(format!("it is over {MAX_LINE_BYTES} bytes long")),
            entry => take(entry),
        };
        taken.map_err(|cause| FileError::BadLine { number, cause })?;
    }
    Ok(())
}
