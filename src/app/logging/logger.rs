//! From a `log` record to its line.

use std::io::{self, Write};
use std::sync::{Mutex, Once};

use log::{Log, Metadata, Record};

use super::entry::Entry;
use super::flood::{FloodGate, Skipped};
use super::followed::{self, Standing};
use super::tail;

/// `env_logger`, behind a gate that keeps a flood of one kind of line from burying the rest.
struct Logger {
    lines: env_logger::Logger,
    /// Whoever sets `RUST_LOG` has asked for every line, and gets no gate.
    gate: Option<Mutex<FloodGate>>,
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        self.lines.enabled(metadata)
    }

    fn log(&self, record: &Record) {
        if !self.lines.matches(record) {
            return;
        }
        let what = record.args().to_string();
        let standing = followed::observe(&what, record);
        if let Some(gate) = &self.gate
            && standing != Standing::Unthinned
        {
            if standing == Standing::OverAllowance {
                log::warn!(logger: self.lines, target: "run", "unfollow");
            }
            let Some(skipped) = gate.lock().unwrap().admit(&what, record) else { return };
            for skipped in &skipped {
                self.note_skipped(skipped);
            }
        }
        self.lines.log(record);
    }

    fn flush(&self) {
        let Some(gate) = &self.gate else { return };
        let all_skipped = gate.lock().unwrap().take_skipped();
        for skipped in &all_skipped {
            self.note_skipped(skipped);
        }
    }
}

impl Logger {
    fn note_skipped(&self, Skipped { what, by, dir, lines, bytes }: &Skipped) {
        match (dir, bytes) {
            (Some(dir), Some(bytes)) => {
                log::warn!(logger: self.lines, target: "run", what, lines, by, bytes, dir; "skipped")
            }
            (None, Some(bytes)) => log::warn!(logger: self.lines, target: "run", what, lines, by, bytes; "skipped"),
            (_, None) => log::warn!(logger: self.lines, target: "run", what, lines, by; "skipped"),
        }
    }
}

pub fn install(sink: impl Write + Send + 'static) {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let lines = env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("info"))
            .format(write_line)
            .target(env_logger::Target::Pipe(Box::new(sink)))
            .build();
        log::set_max_level(lines.filter());
        let gate = std::env::var_os("RUST_LOG").is_none().then(Mutex::default);
        let _ = log::set_boxed_logger(Box::new(Logger { lines, gate }));
    });
}

fn write_line(out: &mut impl Write, record: &Record) -> io::Result<()> {
    let entry = Entry::of(record);
    writeln!(out, "{:.6} {:<5} {entry}", jiff::Timestamp::now(), record.level())?;
    if !followed::is_of_a_bystander(record) {
        tail::push(entry);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_forge_a_line_or_a_key() {
        let pairs = [("len", "5"), ("name", "a b=c\n\x1b"), ("empty", "")];
        let mut line = Vec::new();
        let record = Record::builder().target("server").args(format_args!("admitted")).key_values(&pairs).build();
        write_line(&mut line, &record).unwrap();
        let line = String::from_utf8(line).unwrap();
        assert_eq!(&line[26..], "Z INFO  server admitted len=5 name=\"a b=c\\n\\x1b\" empty=\"\"\n");
    }
}
