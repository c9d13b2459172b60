//! Draws the course around the frisbee. A character is two dots wide and four high, and at 80x24 a dot is a unit.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::symbols::Marker;
use ratatui::widgets::Widget;
use ratatui::widgets::canvas::{Canvas, Context, Line, Points};

use super::protocol::{Phase, Update};
use super::rules::{Block, Course, Frisbee, Key, SKY, Xy};
use crate::app::ui::theme;

/// However tall the window is, this much of the course is in view.
const NARROWEST_VIEW: f32 = 150.0;
const RADIUS: f32 = 4.5;
const THROWER: [&str; 3] = [" o", "/|─", "/ \\"];
#[rustfmt::skip]
const DOG: [[&str; 4]; 2] = [
    ["  ▄█▄█       ▄",
     "███▄██      ▄▀",
     "   ▀████████▀",
     "    ██    ██"],
    ["  ▄█▄█",
     "███▄██      ▄▄▄",
     "   ▀████████▀",
     "    ██    ██"],
];
const CLOUD: [&str; 2] = ["  .--.", "(____ _)"];

struct Scene<'a> {
    buffer: &'a mut Buffer,
    /// From the sky down to the grass.
    area: Rect,
    /// Where on the course the view starts.
    left: f32,
    /// Units to a character.
    size: Xy,
}

/// `beat` alternates, for the dog's tail.
pub fn draw(buffer: &mut Buffer, area: Rect, course: &Course, update: &Update, beat: bool) {
    let most_rows = f32::from(area.width) / NARROWEST_VIEW * f32::from(SKY) / 2.0;
    let rows = area.height.saturating_sub(1).min(most_rows as u16);
    if rows == 0 {
        return;
    }
    let area = Rect { y: area.y + (area.height - 1 - rows) / 2, height: rows, ..area };
    let row_height = f32::from(SKY) / f32::from(rows);
    let size = Xy { x: row_height / 2.0, y: row_height };
    let width = f32::from(area.width) * size.x;
    let left = (update.frisbee.x - width / 4.0).min(f32::from(course.dog.right) + 12.0 - width).max(0.0);
    // The view moves by whole characters, or the obstacles would change width as it went.
    let mut scene = Scene { buffer, area, left: (left / size.x).floor() * size.x, size };

    scene.backdrop();
    for block in &course.obstacles {
        scene.obstacle(block);
    }
    let hand = Frisbee::default();
    scene.sprite((hand.x - 4.0 - 4.0 * size.x, 21.0), &THROWER, Style::new());
    for &(x, y) in &update.stars {
        scene.sprite((x.into(), y.into()), &["★"], Style::new().fg(theme::YELLOW));
    }
    let dog = f32::from(course.dog.left);
    scene.sprite((dog, 0.1), &DOG[usize::from(beat)], Style::new().fg(theme::ORANGE));
    if update.phase == Phase::Caught {
        scene.sprite((dog - 3.0 * size.x, 0.1), &["   ♥", "", "", "▄▄▄", "", ""], Style::new().fg(theme::RED));
    }
    let across = [scene.left.into(), (scene.left + width - size.x / 2.0).into()];
    let canvas = Canvas::default().marker(Marker::Braille).x_bounds(across).y_bounds([0.0, SKY.into()]);
    canvas.paint(|dots| draw_frisbee(dots, update)).render(area, buffer);
}

fn draw_frisbee(dots: &mut Context, update: &Update) {
    let Frisbee { x, y, angle, .. } = update.frisbee;
    let (sin, cos) = f32::from(angle).to_radians().sin_cos();
    let place = |along: f32, up: f32| (f64::from(x + along * cos + up * sin), f64::from(y - along * sin + up * cos));
    if update.phase == Phase::Flying && update.keys.has(Key::Up) {
        let flicker = (update.elapsed.0 / 40 % 2) as f32;
        let puffs = [(-2.0, -4.0), (0.0, -4.0), (2.0, -4.0), (-1.0, -6.0), (1.0, -6.0), (0.0, -8.0)];
        dots.draw(&Points { coords: &puffs.map(|(along, up)| place(along, up - flicker)), color: theme::ORANGE });
    }
    if !matches!(update.phase, Phase::Crashed | Phase::Caught) {
        for (reach, up) in [(RADIUS, -0.5), (RADIUS - 0.5, 0.0), (RADIUS - 1.0, 0.5), (RADIUS - 2.0, 1.0)] {
            let (x1, y1) = place(-reach, up);
            let (x2, y2) = place(reach, up);
            dots.draw(&Line { x1, y1, x2, y2, color: theme::RED });
        }
    }
    let sparks = update.sparks.iter().flat_map(|&(x, y)| [0.0, 1.0].map(|tail| (f64::from(x) + tail, y.into())));
    dots.draw(&Points { coords: &Vec::from_iter(sparks), color: theme::ORANGE });
}

impl Scene<'_> {
    /// Grass, and clouds that pass more slowly because they are far away.
    fn backdrop(&mut self) {
        let first_column = (self.left / self.size.x).round() as usize;
        for (column, x) in (first_column..).zip(self.area.left()..self.area.right()) {
            let blade = if column % 7 == 0 || column % 11 == 0 { "▚" } else { "▀" };
            self.buffer.set_string(x, self.area.bottom(), blade, theme::GREEN);
        }
        for (number, y) in (0..12u8).zip([44.0, 34.0, 48.0].into_iter().cycle()) {
            self.sprite((40.0 + 75.0 * f32::from(number) + self.left / 2.0, y), &CLOUD, theme::FAINT.dim());
        }
    }

    /// In half characters, so that its edges are drawn where they are.
    fn obstacle(&mut self, block: &Block) {
        let colour = if block.bottom == 0 { theme::GREEN } else { theme::TEAL };
        let column = |x: i16| ((f32::from(x) - self.left) / self.size.x).round().clamp(0.0, self.area.width.into());
        let from = column(block.left) as u16;
        let to = column(block.right) as u16;
        for row in 0..self.area.height {
            let height = |part: f32| f32::from(SKY) - (f32::from(row) + part) * self.size.y;
            let glyph = match [0.25, 0.75].map(|part| (block.bottom.into()..block.top.into()).contains(&height(part))) {
                [true, true] => "█",
                [true, false] => "▀",
                [false, true] => "▄",
                [false, false] => continue,
            };
            for x in from..to {
                self.buffer[(self.area.x + x, self.area.y + row)]
                    .set_symbol(glyph)
                    .set_style(Style::reset().fg(colour));
            }
        }
    }

    /// `(x, y)` is its bottom left corner.
    fn sprite(&mut self, (x, y): (f32, f32), lines: &[&str], style: Style) {
        let left = i32::from(self.area.x) + ((x - self.left) / self.size.x).round() as i32;
        let bottom = i32::from(self.area.y) + ((f32::from(SKY) - y) / self.size.y).floor() as i32;
        for (up, line) in (0..).zip(lines.iter().rev()) {
            for (x, glyph) in (left..).zip(line.chars()).filter(|&(_, glyph)| glyph != ' ') {
                let place = u16::try_from(x).ok().zip(u16::try_from(bottom - up).ok()).map(Position::from);
                if let Some(place) = place.filter(|&place| self.area.contains(place)) {
                    self.buffer[place].set_char(glyph).set_style(Style::reset().patch(style));
                }
            }
        }
    }
}
