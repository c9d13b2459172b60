//! A scene in braille: each character is two dots by four, and a dot is about square.

use std::time::Instant;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::symbols::Marker;
use ratatui::text::Span;
use ratatui::widgets::canvas::{Canvas, Painter, Shape};

use super::client::TankClient;
use super::field::Field;
use super::rules::{BULLET_SIDE, Block, Point, Pose, TANK_SIDE, TankId};
use super::scene::Scene;
use super::shots::BURST_LASTS;
use super::world::TankState;
use crate::app::ui::theme;

/// With more units than this to a dot you cannot see which way a tank faces.
const COARSEST_TO_PLAY: f32 = 11.0;
/// With more than this, a tank is one spot.
const COARSEST_HULL: f32 = 26.0;
const GROUND_MARKS_EVERY: usize = 128;

/// Which part of the field an area shows.
#[derive(Clone, Copy)]
pub struct Camera {
    pub area: Rect,
    corner: Point,
    units_a_dot: f32,
}

impl Camera {
    /// All of the field, in as much of `area` as a square needs.
    pub fn whole(field: &Field, area: Rect) -> Self {
        Self::following(field, area, Point::default(), f32::INFINITY)
    }

    /// All of the field if it fits at a size to play at, and otherwise what is around `focus`.
    pub fn to_play(field: &Field, area: Rect, focus: Point) -> Self {
        Self::following(field, area, focus, COARSEST_TO_PLAY)
    }

    fn following(field: &Field, area: Rect, focus: Point, coarsest: f32) -> Self {
        let across = 2.0 * f32::from(area.width);
        let down = 4.0 * f32::from(area.height);
        let units_a_dot = (field.side() / (across.min(down) - 1.0).max(1.0)).min(coarsest);
        let dots = (field.side() / units_a_dot).round() + 1.0;
        // The corner moves by whole dots, or the walls would shimmer.
        let corner = |focus: f32, shown: f32| (focus / units_a_dot - shown / 2.0).min(dots - shown).max(0.0).round();
        let corner = Point { x: corner(focus.x, across) * units_a_dot, y: corner(focus.y, down) * units_a_dot };
        let cells = |dots_each: f32| (dots / dots_each).ceil() as u16;
        Self {
            area: Rect { width: area.width.min(cells(2.0)), height: area.height.min(cells(4.0)), ..area },
            corner,
            units_a_dot,
        }
    }

    /// The nearest dot, which may be off the area.
    fn dot(&self, place: Point) -> (i32, i32) {
        let along = |place: f32, corner: f32| ((place - corner) / self.units_a_dot).round() as i32;
        (along(place.x, self.corner.x), along(place.y, self.corner.y))
    }
}

pub struct Picture<'a> {
    pub camera: Camera,
    pub field: &'a Field,
    pub scene: &'a Scene,
    /// Drawn solid, and the rest in outline, so that it stands out without colour.
    pub you: TankId,
    /// Tanks that the viewer is not told of, drawn in grey.
    pub unseen: &'a [TankState],
    /// Each with how far it has spread, from 0 to 1.
    pub bursts: Vec<(Point, f32)>,
    pub clays: &'a [Block],
}

impl<'a> Picture<'a> {
    pub fn new(camera: Camera, field: &'a Field, scene: &'a Scene, you: TankId) -> Self {
        Self { camera, field, scene, you, unseen: &[], bursts: Vec::new(), clays: &[] }
    }

    pub fn render(&self, frame: &mut Frame) {
        let canvas = Canvas::default().marker(Marker::Braille).paint(|context| context.draw(self));
        frame.render_widget(canvas, self.camera.area);
    }

    fn paint_ground(&self, brush: &mut Brush) {
        let side = self.field.side();
        let marks = || (0..side as usize).step_by(GROUND_MARKS_EVERY).map(|along| along as f32);
        if brush.camera.units_a_dot <= COARSEST_TO_PLAY {
            for y in marks() {
                for x in marks() {
                    brush.spot(Point { x, y }, theme::GREY);
                }
            }
        }
        for edge in [0.0, side] {
            brush.fill(Block { middle: Point { x: edge, y: side / 2.0 }, width: 0.0, height: side }, theme::GREY);
            brush.fill(Block { middle: Point { x: side / 2.0, y: edge }, width: side, height: 0.0 }, theme::GREY);
        }
        // On a small map walls would hide the tanks.
        if brush.camera.units_a_dot <= COARSEST_HULL {
            for wall in self.field.walls() {
                brush.fill(wall, theme::GREY);
            }
        }
    }
}

impl Shape for Picture<'_> {
    fn draw(&self, painter: &mut Painter) {
        let mut brush = Brush { painter, camera: self.camera };
        self.paint_ground(&mut brush);
        for state in self.unseen {
            brush.tank(state, false, theme::GREY);
        }
        if self.camera.units_a_dot <= COARSEST_HULL {
            for &(owner, at) in &self.scene.bullets {
                brush.fill(Block::square(at, BULLET_SIDE - self.camera.units_a_dot / 2.0), colour(owner, self.you));
            }
        }
        for &clay in self.clays {
            brush.fill(clay, theme::GREEN);
        }
        // A character has one colour, the last that was painted in it. So yours comes last.
        let (yours, others): (Vec<_>, Vec<_>) = self.scene.tanks.iter().partition(|state| state.id == self.you);
        for state in others.into_iter().chain(yours) {
            brush.tank(state, state.id == self.you, colour(state.id, self.you));
        }
        for &(at, spread) in &self.bursts {
            let spark = |number: u8| Pose { at, angle: f32::from(number) * 0.63 }.ahead(15.0 + 55.0 * spread);
            for number in 0..10 {
                brush.spot(spark(number), theme::RED);
            }
        }
    }
}

struct Brush<'p, 'a, 'b> {
    painter: &'p mut Painter<'a, 'b>,
    camera: Camera,
}

impl Brush<'_, '_, '_> {
    /// Paints each dot of `block` that is on the area and that `is_inked`, given how far it is from the middle.
    fn stencil(&mut self, block: Block, colour: Color, is_inked: impl Fn(f32, f32) -> bool) {
        let Camera { area, units_a_dot, .. } = self.camera;
        let corner = |way: f32| Point { x: block.middle.x + way * block.width, y: block.middle.y + way * block.height };
        let (left, top) = self.camera.dot(corner(-0.5));
        let (right, bottom) = self.camera.dot(corner(0.5));
        let (middle_x, middle_y) = self.camera.dot(block.middle);
        for y in top.max(0)..=bottom.min(4 * i32::from(area.height) - 1) {
            for x in left.max(0)..=right.min(2 * i32::from(area.width) - 1) {
                if is_inked((x as f32 - middle_x as f32) * units_a_dot, (y as f32 - middle_y as f32) * units_a_dot) {
                    self.painter.paint(x as usize, y as usize, colour);
                }
            }
        }
    }

    fn fill(&mut self, block: Block, colour: Color) {
        self.stencil(block, colour, |_, _| true);
    }

    fn spot(&mut self, at: Point, colour: Color) {
        self.fill(Block::square(at, 0.0), colour);
    }

    fn tank(&mut self, state: &TankState, is_solid: bool, colour: Color) {
        let pose = state.tank.pose;
        let dot = self.camera.units_a_dot;
        let bounds = Block::tank(pose.at);
        if dot > COARSEST_HULL {
            return self.fill(Block::square(pose.at, if is_solid { 2.0 * dot } else { 0.0 }), colour);
        }
        if state.tank.lives == 0 {
            return self.stencil(bounds, theme::GREY, |x, y| (x.abs() - y.abs()).abs() < dot / 2.0 && x.abs() < 30.0);
        }
        // A round hull looks the same at every angle, where a square one of so few dots would seem to crumble.
        let radius = TANK_SIDE / 2.0 - dot / 3.0;
        self.stencil(bounds, colour, |x, y| x.hypot(y) <= radius && (is_solid || x.hypot(y) > radius - dot));
        let barrel = (0..).map(|step| step as f32 * dot / 2.0).take_while(|&along| along <= 0.8 * TANK_SIDE);
        let (x, y) = self.camera.dot(pose.at);
        let middle = Point { x: self.camera.corner.x + x as f32 * dot, y: self.camera.corner.y + y as f32 * dot };
        for along in barrel {
            self.spot(Pose { at: middle, ..pose }.ahead(along), colour);
        }
    }
}

pub fn colour(tank: TankId, you: TankId) -> Color {
    if tank == you { theme::BLUE } else { theme::player(tank.0.into()) }
}

/// What `client` has on its screen, with each of the tanks' names over it if `named`.
pub fn draw_view(frame: &mut Frame, camera: Camera, client: &TankClient, clays: &[Block], named: bool, now: Instant) {
    let Some(field) = &client.field else { return };
    let spread =
        |&(at, since): &(Point, Instant)| (at, now.saturating_duration_since(since).div_duration_f32(BURST_LASTS));
    let bursts = client.shots.bursts.iter().map(spread).filter(|&(_, spread)| spread < 1.0).collect();
    let scene = client.scene(now);
    Picture { bursts, clays, ..Picture::new(camera, field, &scene, client.you) }.render(frame);

    for state in scene.tanks.iter().filter(|state| named && state.id != client.you && state.tank.lives > 0) {
        let style = Style::new().fg(colour(state.id, client.you));
        draw_name(frame, camera, state.tank.pose.at, Span::styled(client.name(state.id), style));
    }
}

/// Above the tank if there is room. For one that is off the picture, at the nearest edge with an arrow.
fn draw_name(frame: &mut Frame, camera: Camera, at: Point, mut name: Span) {
    let area = camera.area;
    let (x, y) = camera.dot(at);
    let column = x.div_euclid(2);
    let row = y.div_euclid(4);
    let width = i32::from(area.width);
    let height = i32::from(area.height);
    let arrows = [(row < 0, '↑'), (row >= height, '↓'), (column < 0, '←'), (column >= width, '→')];
    let clear_of_hull = 1 + (TANK_SIDE / 8.0 / camera.units_a_dot).ceil() as i32;
    let row = match arrows.into_iter().find(|(is_that_way, _)| *is_that_way) {
        Some((_, arrow)) => {
            name.content.to_mut().insert(0, arrow);
            row
        }
        None if row >= clear_of_hull => row - clear_of_hull,
        None => row + clear_of_hull,
    };
    let length = name.width() as i32;
    let column = (column - length / 2).min(width - length).max(0);
    let row = row.min(height - 1).max(0);
    frame.render_widget(
        name,
        Rect::new(area.x + column as u16, area.y + row as u16, length as u16, 1).intersection(area),
    );
}
