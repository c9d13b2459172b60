//! The score table as text, one score to a line.
//!
//! ```text
//! Ann,23460,2027-01-02 15:04:05
//! ```
//!
//! People open such a file in a spreadsheet, which saves it in its own way. A line that still cannot be read is
//! carried along byte for byte, because it may be somebody's record with one typing mistake in it.

use std::borrow::Cow;

use encoding_rs::Encoding;

use super::protocol::FlightTime;
use crate::multiplayer::Name;
use crate::multiplayer::text::Quoted;

pub const TABLE_SIZE: usize = 30;
pub const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_LINES: usize = 10_000;
const MAX_DATE_BYTES: usize = 64;
/// Any way to write a date has at least this many digits.
const MIN_DATE_DIGITS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    pub name: Name,
    pub time: FlightTime,
    /// As it was written. Nothing depends on it, so nobody has to guess whether 1/2/2027 is in January.
    pub when: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScoreFile {
    /// Best first.
    pub scores: Vec<Score>,
    pub unreadable: Vec<Unreadable>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unreadable {
    pub line: usize,
    pub cause: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("it is over {} MiB or {MAX_LINES} lines, which is not a table of {TABLE_SIZE} scores", MAX_FILE_BYTES >> 20)]
pub struct TooLarge;

/// The table that these scores make. Equal times keep their order.
pub fn best<'a>(scores: impl IntoIterator<Item = &'a Score>) -> Vec<Score> {
    let mut scores = Vec::from_iter(scores);
    scores.sort_by_key(|score| score.time);
    scores.into_iter().take(TABLE_SIZE).cloned().collect()
}

pub fn parse(bytes: &[u8]) -> Result<ScoreFile, TooLarge> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(TooLarge);
    }
    // Only UTF-16 is decoded as a whole. Decoding would replace the very bytes of a line that must be kept.
    let text = match Encoding::for_bom(bytes) {
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => Cow::Borrowed(&bytes[mark..]),
        Some((encoding, _)) => Cow::Owned(encoding.decode(bytes).0.into_owned().into_bytes()),
        None => Cow::Borrowed(bytes),
    };
    let lines = text.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let mut file = ScoreFile::default();
    for (line, bytes) in (1..).zip(lines.flat_map(|line| line.split(|&byte| byte == b'\r'))) {
        if line > MAX_LINES {
            return Err(TooLarge);
        }
        match parse_line(bytes) {
            Ok(score) => file.scores.extend(score),
            Err(cause) => file.unreadable.push(Unreadable { line, cause, bytes: bytes.to_vec() }),
        }
    }
    Ok(ScoreFile { scores: best(&file.scores), ..file })
}

/// `None` for an empty row.
fn parse_line(bytes: &[u8]) -> Result<Option<Score>, String> {
    // No name has a separator in it, so the first one on the line is the one that the spreadsheet chose.
    let separator = bytes.iter().copied().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new().has_headers(false).delimiter(separator).from_reader(bytes);
    let row = reader.records().next().transpose().map_err(|_| "it is not UTF-8; save the file as CSV UTF-8")?;
    let fields: Vec<&str> = row.iter().flatten().map(str::trim).filter(|field| !field.is_empty()).collect();
    if fields.is_empty() {
        return Ok(None);
    }
    let [name, time, when] = fields[..] else {
        return Err(format!("name, milliseconds and date make 3 fields, and it has {}", fields.len()));
    };
    let quoted = |field: &str| Quoted::preview(field.as_bytes()).to_string();
    let name = name.parse().map_err(|rule| format!("{} is not a name: {rule}", quoted(name)))?;
    let time = parse_time(time).ok_or_else(|| format!("{} is not a whole number of milliseconds", quoted(time)))?;
    if !looks_like_a_date(when) {
        return Err(format!("{} is not a date", quoted(when)));
    }
    Ok(Some(Score { name, time, when: when.to_owned() }))
}

/// `23460`, or as a spreadsheet may show that: `23,460`, `23.460`, `23 460`, `23460.00`, `2.3460E+04`.
fn parse_time(field: &str) -> Option<FlightTime> {
    if let Some((mantissa, exponent)) = field.split_once("E+") {
        // With fewer digits than that, the spreadsheet has rounded the time.
        let (units, rest) = mantissa.split_once(['.', ','])?;
        let (digits, zeros) = rest.split_at_checked(exponent.parse().ok()?)?;
        return parse_time(&format!("{units}{digits}.{zeros}"));
    }
    let mut groups: Vec<&str> = field.split([',', '.', '\'', '’', ' ', '\u{a0}', '\u{202f}']).collect();
    if ends_in_zero_decimals(&groups) {
        groups.pop();
        // `23.00` could be seconds, and would be a record that nobody could beat.
        if groups.concat().len() <= 3 {
            return None;
        }
    }
    let in_thousands = groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3);
    if groups.len() > 1 && !in_thousands {
        return None;
    }
    let ms = groups.concat().parse().ok()?;
    (ms > 0).then_some(FlightTime(ms))
}

/// As `23460.00` and `23460.000` do. In `23.000` the zeros are a group of thousands.
fn ends_in_zero_decimals(groups: &[&str]) -> bool {
    let [first, .., last] = groups else { return false };
    let could_be_thousands = first.len() <= 3 && last.len() == 3;
    last.bytes().all(|digit| digit == b'0') && !could_be_thousands
}

fn looks_like_a_date(field: &str) -> bool {
    let digits = field.matches(char::is_numeric).count();
    field.len() <= MAX_DATE_BYTES && field.starts_with(char::is_alphanumeric) && digits >= MIN_DATE_DIGITS
}

impl ScoreFile {
    /// The scores in the form above, and after them the lines that could not be read.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for score in &self.scores {
            writer.serialize((&score.name, score.time.0, &score.when)).expect("writing to memory cannot fail");
        }
        let mut bytes = writer.into_inner().expect("writing to memory cannot fail");
        bytes.extend(self.unreadable.iter().flat_map(|line| line.bytes.iter().chain(b"\n")));
        // A kept line that looks like a byte-order mark must not come first, where it would be believed.
        if Encoding::for_bom(&bytes).is_some() {
            bytes.insert(0, b'\n');
        }
        bytes
    }
}
