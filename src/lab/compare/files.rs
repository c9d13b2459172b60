//! What `--out` saves: every sample as CSV, the plots, and the packet capture.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Context;

use super::capture::Capture;
use super::figures::RowFigures;
use super::plan::{Plan, WARM_UP};
use super::plots;
use super::record::Record;
use crate::app::output_file::{OutputFile, Saved};
use crate::link::units::{millis, percent};
use crate::link::{Direction, WireKind};

pub struct Files {
    samples: OutputFile,
    /// By direction.
    latencies: [OutputFile; 2],
    sweep: Option<OutputFile>,
    pub capture: Option<Capture>,
}

impl Files {
    /// Makes the folder, and proves that it can be written to. An earlier run's results stay until there are new ones.
    pub fn prepare(folder: &Path, plan: &Plan) -> anyhow::Result<Self> {
        fs::create_dir_all(folder).context("cannot make the folder")?;
        let file = |name| OutputFile::plan(&folder.join(name));
        let samples = file("samples.csv")?;
        let latencies = [file("latency-up.svg")?, file("latency-down.svg")?];
        let sweep = if plan.sweep { Some(file("loss.svg")?) } else { None };
        let capture = match plan.wire {
            WireKind::Kernel => Some(Capture::create(file("packets.pcap")?)?),
            WireKind::Model => None,
        };
        Ok(Self { samples, latencies, sweep, capture })
    }

    pub fn save(self, plan: &Plan, records: &[Record], rows: &[RowFigures]) -> anyhow::Result<Vec<Saved>> {
        let mut csv = self.samples.draft()?;
        write_samples(&mut csv, plan, records).context("cannot write the samples")?;
        let mut saved = vec![self.samples.commit(csv)?];
        // One run is enough to see the shape: the first, at the loss nearest to the link's own.
        let distance = |loss: &f64| (loss - plan.loss()).abs();
        let loss = records.iter().map(|record| record.loss).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let shown = Vec::from_iter(records.iter().filter(|record| record.run == 0 && Some(record.loss) == loss));
        for (file, direction) in self.latencies.iter().zip(Direction::BOTH) {
            let mut svg = String::new();
            plots::over_time(&mut svg, plan, &shown, direction)?;
            saved.push(file.save(svg.as_bytes())?);
        }
        if let Some(file) = self.sweep {
            let mut svg = String::new();
            plots::against_loss(&mut svg, plan, rows)?;
            saved.push(file.save(svg.as_bytes())?);
        }
        if let Some(capture) = self.capture {
            saved.push(capture.finish()?);
        }
        Ok(saved)
    }
}

/// One line for each measured message. A message that never arrived has no latency.
fn write_samples(out: impl Write, plan: &Plan, records: &[Record]) -> csv::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    let header =
        ["wire", "loss_percent", "run", "transport", "direction", "message", "sent_ms", "latency_ms", "overtaken"];
    csv.write_record(header)?;
    let wire = plan.wire.to_string();
    let ms = |time| format!("{:.3}", millis(time));
    for record in records {
        let loss = percent(record.loss);
        let run = record.run + 1;
        let row = record.row.to_string();
        for direction in Direction::BOTH {
            let way = direction.to_string();
            for (number, sample) in record.tracks[direction as usize].measured().iter().enumerate() {
                let sent = ms(sample.sent.saturating_sub(WARM_UP));
                let latency = sample.latency().map(ms);
                csv.serialize((&wire, loss, run, &row, &way, number + 1, sent, latency, sample.overtaken))?;
            }
        }
    }
    Ok(csv.flush()?)
}
