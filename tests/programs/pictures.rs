//! Makes the README's picture from a real run.

use std::fmt::Write;
use std::time::{Duration, Instant};

use crate::common::Pty;

const CELL: (f32, f32) = (9.0, 18.0);
const MARGIN: f32 = 12.0;
const INK: &str = "#d8d8d8";
const PAPER: &str = "#16181d";

fn colour(colour: vt100::Color, default: &str) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let (red, green, blue) = match colour {
        vt100::Color::Idx(index @ 232..) => (8 + 10 * (index - 232), 8 + 10 * (index - 232), 8 + 10 * (index - 232)),
        vt100::Color::Idx(index @ 16..) => {
            (level((index - 16) / 36), level((index - 16) / 6 % 6), level((index - 16) % 6))
        }
        _ => return default.to_owned(),
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Blocks and braille as rectangles in a cell of 1 by 1, so that the picture does not depend on the reader's fonts.
fn shapes(character: char) -> Option<Vec<[f32; 4]>> {
    const DOTS: [(f32, f32); 8] = [(0., 0.), (0., 1.), (0., 2.), (1., 0.), (1., 1.), (1., 2.), (0., 3.), (1., 3.)];
    let code = character as u32;
    Some(match character {
        '▀' => vec![[0., 0., 1., 0.5]],
        '▁'..='█' => vec![[0., 1. - (code - 0x2580) as f32 / 8., 1., (code - 0x2580) as f32 / 8.]],
        '─' => vec![[0., 0.47, 1., 0.06]],
        '│' => vec![[0.44, 0., 0.12, 1.]],
        '⠀'..='⣿' => {
            let raised = DOTS.iter().enumerate().filter(|(bit, _)| code >> bit & 1 == 1);
            raised.map(|(_, (column, row))| [0.08 + column / 2., 0.04 + row / 4., 0.36, 0.18]).collect()
        }
        _ => return None,
    })
}

fn svg(screen: &vt100::Screen) -> Result<String, std::fmt::Error> {
    let rows = screen.size().0.get();
    let columns = screen.size().1.get();
    let width = f32::from(columns) * CELL.0 + 2. * MARGIN;
    let height = f32::from(rows) * CELL.1 + 2. * MARGIN;
    let mut svg = format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" "#);
    writeln!(svg, r#"font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="15">"#)?;
    writeln!(svg, r#"<rect width="100%" height="100%" rx="8" fill="{PAPER}"/>"#)?;
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let cell = screen.cell(row, column).expect("it is on the screen");
        let x = MARGIN + f32::from(column) * CELL.0;
        let y = MARGIN + f32::from(row) * CELL.1;
        let ink = colour(cell.fgcolor(), INK);
        let paper = colour(cell.bgcolor(), PAPER);
        let (ink, paper) = if cell.inverse() { (paper, ink) } else { (ink, paper) };
        let rectangle = |[left, top, wide, tall]: [f32; 4], fill: &str| {
            let [x, y, wide, tall] = [x + left * CELL.0, y + top * CELL.1, wide * CELL.0, tall * CELL.1];
            format!(r#"<path d="M{x:.1} {y:.1}h{wide:.1}v{tall:.1}h-{wide:.1}z" fill="{fill}"/>"#)
        };
        if paper != PAPER {
            svg += &rectangle([0., 0., 1., 1.], &paper);
        }
        let Some(character) = cell.contents().chars().next().filter(|&character| character != ' ') else { continue };
        match shapes(character) {
            Some(shapes) => svg.extend(shapes.into_iter().map(|shape| rectangle(shape, &ink))),
            None => {
                let text = cell.contents().replace('&', "&amp;").replace('<', "&lt;");
                let weight = if cell.bold() { r#" font-weight="bold""# } else { "" };
                writeln!(svg, r#"<text x="{x}" y="{}" fill="{ink}"{weight}>{text}</text>"#, y + 14.)?;
            }
        }
    }
    Ok(svg + "</svg>\n")
}

#[test]
#[ignore = "rewrites assets/: cargo test --release --test programs pictures -- --ignored"]
fn the_readmes_picture_is_made_from_a_real_run() {
    let mut run = Pty::start("ch09 solo --bot --name Ann --seed 3 --link mobile");
    let start = Instant::now();
    // The last thing that a frame does is to hide the cursor, so the picture is never of half a frame.
    while start.elapsed() < Duration::from_secs(17) || !run.raw.ends_with(b"\x1b[?25l") {
        run.wait_for_output();
    }
    assert!(run.screen().contents().contains("kernel wire"));
    std::fs::write("assets/tanks.svg", svg(run.screen()).unwrap()).unwrap();
}
