//! The results as text: tables that fit 80 columns, and how far to trust them.

use super::ends::Row;
use super::figures::{Figures, PERCENTILES, RowFigures, ms, share};
use super::measure::Outcome;
use super::plan::Plan;
use super::record::{Record, Track};
use super::{commentary, verdict};
use crate::link::WireKind;
use crate::link::units::{millis, percent};

pub const WIDTH: usize = 80;

/// A timing error past this gets a warning.
const NOISY_MS: f64 = 5.0;

/// Whether the tables have a line for each row, or for each direction of each row.
#[derive(Clone, Copy)]
pub enum Directions {
    Pooled,
    Apart,
}

/// What is about to be measured, and on what.
pub fn heading(plan: &Plan) -> String {
    let wire = match plan.wire {
        WireKind::Kernel => "kernel (real packets are dropped; TCP is Linux's, with cubic)",
        WireKind::Model => "model (datagrams are really dropped; TCP's loss is modelled)",
    };
    let link = plan.link_at(0.0);
    let each_way = if link == link.specs[0].into() { ", each way" } else { "" };
    let sweep = if plan.sweep { " with 0 to 10% loss" } else { "" };
    let runs = if plan.runs > 1 { format!("{} runs of ", plan.runs) } else { String::new() };
    let [up, down] = plan.traffic;
    let seconds = plan.length.as_secs_f64();
    let seed = plan.seed;
    format!(
        "wire     {wire}\nlink     {link}{sweep}{each_way}\ntraffic  {up} up, {down} down; {runs}{seconds} s; seed {seed}"
    )
}

pub fn results(plan: &Plan, outcome: &Outcome, rows: &[RowFigures], directions: Directions) -> String {
    let mut lines: Vec<(String, &Figures)> = Vec::new();
    for row in rows {
        match directions {
            Directions::Apart => {
                let [up, down] = &row.directions;
                lines.push((label(plan, row, "up"), up));
                lines.push((label(plan, row, "down"), down));
            }
            Directions::Pooled => lines.push((label(plan, row, ""), &row.all)),
        }
    }
    let mut parts = vec![main_table(&lines), deadline_table(plan, &lines)];
    if plan.runs > 1 {
        parts.push(runs_table(plan, rows));
    }
    let mut paragraphs = commentary::sentences(plan, rows);
    paragraphs.extend(cautions(outcome));
    paragraphs.push(verdict::judge(plan, rows).to_string());
    parts.extend(paragraphs.iter().map(|paragraph| textwrap::fill(paragraph, WIDTH)));
    parts.join("\n\n")
}

fn label(plan: &Plan, row: &RowFigures, way: &str) -> String {
    let loss = if plan.sweep { format!("{:>2}% ", percent(row.loss)) } else { String::new() };
    format!("{loss}{} {way}", row.row).trim_end().to_owned()
}

fn main_table(lines: &[(String, &Figures)]) -> String {
    let mut cells = vec![
        texts(["", "", "out of", "p50", "p95", "p99", "worst", "age", "wire", ""]),
        texts(["", "delivered", "order", "ms", "ms", "ms", "ms", "p99", "bytes", "resent"]),
    ];
    for (label, figures) in lines {
        let mut line = vec![label.clone(), share(figures, figures.delivered), figures.out_of_order.to_string()];
        line.extend(PERCENTILES.map(|(_, percentile)| ms(figures.latency.percentile_ms(percentile))));
        line.push(ms(figures.age.percentile_ms(99.0)));
        line.push(format!("{:.0}", figures.share(figures.ip_bytes)));
        line.push(figures.resent.to_string());
        cells.push(line);
    }
    let key = "Latency is one way. Age is that of the newest message held, in ms. Wire bytes are IP bytes for each \
        message, acks and drops included.";
    format!("{}\n\n{}", table(&cells), textwrap::fill(key, WIDTH))
}

fn deadline_table(plan: &Plan, lines: &[(String, &Figures)]) -> String {
    let mut cells =
        vec![texts([&format!("{} ms deadline", millis(plan.deadline)), "late or lost", "freezes a minute"])];
    for (label, figures) in lines {
        cells.push(vec![label.clone(), share(figures, figures.late), format!("{:.0}", figures.freezes_a_minute())]);
    }
    table(&cells)
}

fn runs_table(plan: &Plan, rows: &[RowFigures]) -> String {
    let mut cells = vec![texts(["median (range)", "p50 ms", "p95 ms", "p99 ms"])];
    for row in rows {
        let range = |[least, median, most]: [f64; 3]| format!("{median:.0} ({least:.0}-{most:.0})");
        let mut line = vec![label(plan, row, "")];
        for column in 0..3 {
            line.push(row.over_runs(column).map_or("-".into(), range));
        }
        cells.push(line);
    }
    format!("The tables above pool all runs. Run by run:\n{}", table(&cells))
}

fn cautions(outcome: &Outcome) -> Vec<String> {
    let mut cautions: Vec<String> = outcome.records.iter().filter_map(caution_about).collect();
    cautions.sort();
    cautions.dedup();
    let p99 = outcome.timing_error.percentile_ms(99.0).unwrap_or(0.0);
    let worst = outcome.timing_error.percentile_ms(100.0).unwrap_or(0.0);
    let mut timing = format!("Timing error of this measurement: {p99:.1} ms at p99, {worst:.1} ms at worst.");
    if p99 > NOISY_MS {
        timing += " The machine was busy, so small differences mean nothing.";
    }
    if outcome.missed_packets > 0 {
        timing += &format!(" The wire also lost {} packets that it was not asked to.", outcome.missed_packets);
    }
    cautions.push(timing);
    cautions
}

fn caution_about(record: &Record) -> Option<String> {
    let row = record.row;
    if let Some(reason) = record.ended {
        return Some(format!("The {row} connection ended early: {reason}."));
    }
    let is_missing_some = record.tracks.iter().flat_map(Track::measured).any(|sample| sample.delivered.is_none());
    if row != Row::Udp && is_missing_some {
        return Some(format!("What {row} has not delivered was still on its way when the wait for it ended."));
    }
    None
}

fn texts<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(str::to_owned).to_vec()
}

/// The first column goes to the left and the rest to the right, two spaces apart if there is room.
fn table(cells: &[Vec<String>]) -> String {
    let width_of = |column: usize| cells.iter().map(|line| line[column].len()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..cells[0].len()).map(width_of).collect();
    let roomy_width = widths.iter().sum::<usize>() + 2 * (widths.len() - 1);
    let gap = if roomy_width <= WIDTH { 2 } else { 1 };
    let mut lines = Vec::new();
    for line in cells {
        let mut text = format!("{:width$}", line[0], width = widths[0]);
        for (cell, width) in line.iter().zip(&widths).skip(1) {
            text += &format!("{cell:>width$}", width = width + gap);
        }
        lines.push(text.trim_end().to_owned());
    }
    lines.join("\n")
}
