//! The SVG plots. They have no background, and use only mid-tones, so that they read on light and dark pages.

use std::time::Duration;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::ends::Row;
use super::figures::{PERCENTILES, RowFigures};
use super::plan::Plan;
use super::record::{Record, Sample};
use crate::link::units::{millis, percent};
use crate::link::{Direction, WireKind};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

const WIDTH: u32 = 900;
const HEADER_HEIGHT: u32 = 92;
const PANEL_HEIGHT: u32 = 150;
/// Below the last panel, for the labels of the time axis.
const FOOTER_HEIGHT: u32 = 40;
const SWEEP_HEIGHT: u32 = 460;
/// From one entry of the legend to the next, and what the long name of the `udp` row adds.
const LEGEND_STEP: i32 = 130;
const LEGEND_EXTRA_FOR_UDP: i32 = 80;
/// A scale ends at this many times the highest value on it.
const HEADROOM: f64 = 1.15;
/// How far up its panel a dropped packet is marked.
const DROP_MARK_HEIGHT: f64 = 0.04;
const INK: RGBColor = RGBColor(0x78, 0x80, 0x8a);

/// A line of more messages than this keeps the slowest of each few, so that a long run makes no larger a file.
const MOST_POINTS: usize = 1600;

/// It starts at zero.
struct Scale<'a> {
    end: f64,
    label: &'a str,
}

fn colour(row: Row) -> RGBColor {
    match row {
        Row::Tcp => RGBColor(0xe0, 0x62, 0x1b),
        Row::TcpNagle => RGBColor(0xb8, 0x62, 0xc0),
        Row::Udp => RGBColor(0x2f, 0x88, 0xd8),
        Row::UdpReliable => RGBColor(0x14, 0x9a, 0x6c),
    }
}

fn text(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

/// One panel for each row, on a scale of its own: the latency of each message, and a cross for each dropped packet.
pub fn over_time(svg: &mut String, plan: &Plan, records: &[&Record], direction: Direction) -> anyhow::Result<()> {
    let Some(Record { window, loss, .. }) = records.first() else { return Ok(()) };
    let panel_count = records.len() as u32;
    let height = HEADER_HEIGHT + PANEL_HEIGHT * panel_count + FOOTER_HEIGHT;
    let page = SVGBackend::with_string(svg, (WIDTH, height)).into_drawing_area();
    let way = if direction == Direction::Up { "client to server" } else { "server to client" };
    let traffic = plan.traffic[direction as usize].to_string();
    let body = header(&page, &format!("Latency of each message, {way}"), plan, *loss, &traffic)?;
    let key_at = (WIDTH as i32 - 190, 70);
    let key = EmptyElement::at(key_at) + Cross::new((0, 6), 4, INK) + Text::new("dropped packet", (12, 0), text(17));
    page.draw(&key)?;

    let seconds = |time: Duration| time.saturating_sub(window.start).as_secs_f64();
    let breaks: Vec<u32> = (1..panel_count).map(|above| PANEL_HEIGHT * above).collect();
    let panels = body.split_by_breakpoints([0u32; 0], breaks);
    for (index, (record, panel)) in records.iter().zip(&panels).enumerate() {
        let track = &record.tracks[direction as usize];
        let slowest = slowest_of_each_few(track.measured());
        let line: Vec<(f64, f64)> = slowest.map(|(latency, sent)| (seconds(sent), millis(latency))).collect();
        let x_label = if index + 1 == records.len() { "time sent (s)" } else { "" };
        let top = headroom(plan, line.iter().map(|(_, ms)| *ms));
        let time = Scale { end: seconds(window.end), label: x_label };
        let mut chart = axes(panel, time, Scale { end: top, label: "latency (ms)" })?;
        draw_deadline(&mut chart, plan)?;
        chart.draw_series(LineSeries::new(line, colour(record.row).stroke_width(2)))?;
        let marked = track.drops.iter().step_by(one_point_for(track.drops.len()));
        chart.draw_series(marked.map(|at| Cross::new((seconds(*at), top * DROP_MARK_HEIGHT), 3, INK)))?;
        panel.draw_text(&record.row.to_string(), &text(19).color(&colour(record.row)), (72, 2))?;
    }
    Ok(page.present()?)
}

/// How many of `count` values share a point.
fn one_point_for(count: usize) -> usize {
    count.div_ceil(MOST_POINTS).max(1)
}

/// Each one's latency, and when it was sent.
fn slowest_of_each_few(samples: &[Sample]) -> impl Iterator<Item = (Duration, Duration)> {
    samples.chunks(one_point_for(samples.len())).filter_map(|few| {
        let delivered = few.iter().filter_map(|sample| Some((sample.latency()?, sample.sent)));
        delivered.max()
    })
}

/// Three panels, each on a scale of its own: p50, p95 and p99 against the link's loss.
pub fn against_loss(svg: &mut String, plan: &Plan, rows: &[RowFigures]) -> anyhow::Result<()> {
    let page = SVGBackend::with_string(svg, (WIDTH, SWEEP_HEIGHT)).into_drawing_area();
    let runs = if plan.runs > 1 { format!("; median of {} runs", plan.runs) } else { String::new() };
    let traffic = format!("{} up, {} down{runs}", plan.traffic[0], plan.traffic[1]);
    let body = header(&page, "Latency of the delivered messages against packet loss", plan, 0.0, &traffic)?;
    // Not the pooled figure, in which one long timeout in one run can double TCP's p99.
    let point = |row: &RowFigures, column| row.over_runs(column).map(|[_, median, _]| (percent(row.loss), median));
    let most_loss = plan.losses().into_iter().fold(0.0, f64::max);
    for (column, (panel, (name, _))) in body.split_evenly((1, 3)).iter().zip(PERCENTILES).enumerate() {
        let points = rows.iter().filter_map(|row| point(row, column));
        let top = headroom(plan, points.map(|(_, ms)| ms));
        let loss = Scale { end: percent(most_loss), label: "loss each way (%)" };
        let mut chart = axes(panel, loss, Scale { end: top, label: &format!("{name} latency (ms)") })?;
        draw_deadline(&mut chart, plan)?;
        for &wanted in &plan.rows {
            let line = rows.iter().filter(|row| row.row == wanted).filter_map(|row| point(row, column));
            // The two UDP lines often coincide, so the one underneath is wider.
            let width = if wanted == Row::Udp { 5 } else { 2 };
            chart.draw_series(LineSeries::new(line, colour(wanted).filled().stroke_width(width)).point_size(3))?;
        }
    }
    Ok(page.present()?)
}

/// Draws the title, the conditions and the legend, and returns the area below them.
fn header<'a>(page: &Area<'a>, title: &str, plan: &Plan, loss: f64, traffic: &str) -> anyhow::Result<Area<'a>> {
    let wire = if plan.wire == WireKind::Kernel { "kernel wire, TCP cubic" } else { "model wire, TCP modelled" };
    let link = plan.link_at(loss);
    page.draw_text(title, &text(26), (16, 10))?;
    page.draw_text(&format!("{link}; {traffic}; {wire}"), &text(16), (16, 42))?;
    for (place, &row) in plan.rows.iter().enumerate() {
        let stroke = PathElement::new([(0, 6), (24, 6)], colour(row).stroke_width(3));
        let name = if row == Row::Udp { "udp (loses messages)".into() } else { row.to_string() };
        let extra = if plan.rows[..place].contains(&Row::Udp) { LEGEND_EXTRA_FOR_UDP } else { 0 };
        let x = 16 + LEGEND_STEP * place as i32 + extra;
        page.draw(&(EmptyElement::at((x, 70)) + stroke + Text::new(name, (30, 0), text(17))))?;
    }
    Ok(page.margin(HEADER_HEIGHT, 0, 0, 0))
}

fn axes<'a, 'b>(panel: &'a Area<'b>, x: Scale<'_>, y: Scale<'_>) -> anyhow::Result<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(panel)
        .margin(6)
        .margin_top(22)
        .margin_right(18)
        .x_label_area_size(if x.label.is_empty() { 8 } else { 48 })
        .y_label_area_size(64)
        .build_cartesian_2d(0.0..x.end, 0.0..y.end)?;
    let plain = |number: &f64| format!("{}", (number * 1000.0).round() / 1000.0);
    chart
        .configure_mesh()
        .disable_x_mesh()
        .max_light_lines(0)
        .bold_line_style(INK.mix(0.2))
        .axis_style(INK)
        .label_style(text(16))
        .x_labels(if x.label.is_empty() { 0 } else { 8 })
        .y_labels(6)
        .x_label_formatter(&plain)
        .y_label_formatter(&plain)
        .x_desc(x.label)
        .y_desc(y.label)
        .draw()?;
    Ok(chart)
}

fn draw_deadline(chart: &mut Chart<'_, '_>, plan: &Plan) -> anyhow::Result<()> {
    let deadline = millis(plan.deadline);
    let right = chart.x_range().end;
    chart.draw_series(DashedLineSeries::new([(0.0, deadline), (right, deadline)], 6, 4, INK.into()))?;
    chart.draw_series([EmptyElement::at((right, deadline)) + Text::new("deadline", (-60, -16), text(15))])?;
    Ok(())
}

fn headroom(plan: &Plan, values: impl Iterator<Item = f64>) -> f64 {
    values.fold(millis(plan.deadline), f64::max) * HEADROOM
}
