//! What scripts and traces share: a line for each entry, with blank lines and `#` comments skipped.

/// No entry needs more, and an error quotes its line.
const MAX_LINE_BYTES: usize = 500;
/// Some editors on Windows start a file with it.
const BYTE_ORDER_MARK: char = '\u{feff}';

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
    let lines = text.trim_start_matches(BYTE_ORDER_MARK).lines().flat_map(|line| line.split('\r'));
    for (line, number) in lines.zip(1..) {
        let without_comment = line.split_once('#').map_or(line, |(entry, _comment)| entry);
        let taken = match without_comment.trim() {
            "" => continue,
            long if long.len() > MAX_LINE_BYTES => Err(format!("it is over {MAX_LINE_BYTES} bytes long")),
            entry => take(entry),
        };
        taken.map_err(|cause| FileError::BadLine { number, cause })?;
    }
    Ok(())
}
