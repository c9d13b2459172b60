//! The field, once for each view: in `solo`, TCP on the left and UDP on the right.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::Block;
use ratatui::widgets::canvas::{Canvas, Circle, Context, Line as Stroke};

use super::lines::Visitor;
use super::protocol::Ask;
use super::walker::{FIELD_DEPTH, FIELD_WIDTH, JUMP_HEIGHT, Point};
use crate::app::ui::{Features, Input, theme};
use crate::app::{LocalPlayer, Screen, ScreenStyle, View};
use crate::multiplayer::PlayerId;

/// How far ahead of you a key puts the destination. It outlasts the pause before a held key repeats.
const KEY_REACH: f32 = 5.0;
/// The field is drawn with room for a walker's body at each edge, and for a jump at the top.
const RADIUS: f32 = 1.4;
const X_BOUNDS: [f32; 2] = [-RADIUS, FIELD_WIDTH + RADIUS];
const Y_BOUNDS: [f32; 2] = [-RADIUS, FIELD_DEPTH + JUMP_HEIGHT];
const FRAME: Duration = Duration::from_millis(33);
const LONGEST_DELAY: Duration = Duration::from_secs(1);
/// A view that is older than this is flagged.
const STALE: Duration = Duration::from_millis(400);

/// Where the server has everyone now. It is empty unless the server is in this process.
pub type Truth = Arc<Mutex<BTreeMap<PlayerId, Point>>>;

pub struct SyncScreen {
    truth: Truth,
    smooth: bool,
    adapts: bool,
    /// Whether anything will move before the next snapshot comes. If not, there is no need to draw until then.
    in_motion: bool,
    /// Where each field was last drawn, for the mouse.
    fields: Vec<Rect>,
}

impl SyncScreen {
    pub fn new(truth: Truth) -> Self {
        Self { truth, smooth: true, adapts: false, in_motion: true, fields: Vec::new() }
    }

    fn draw_view(&mut self, frame: &mut Frame, area: Rect, local: &LocalPlayer<Visitor>, you: PlayerId, now: Instant) {
        let client = &local.client.sync;
        let walkers = client.view(now, self.smooth);
        let whose = if client.first_request == Ask::Watch { "a watcher" } else { "you" };
        let delay = match &client.snapshots {
            Some(past) => format!(", -{} ms ", past.delay().as_millis()),
            None => " ".to_owned(),
        };
        let title = Line::from_iter([
            format!(" {} ", local.net.transport()).to_uppercase().bold(),
            format!("{whose}, {} online", client.online.len()).into(),
            delay.into(),
        ]);
        let block = Block::bordered().border_style(theme::FAINT).title_style(Style::reset()).title(title);
        let block = block.title_bottom(self.figures(&local.client, &walkers, you, now));
        self.fields.push(block.inner(area));
        let paint = |canvas: &mut Context| {
            for &(player, point) in &walkers {
                draw_walker(canvas, point, client.online[&player].as_str(), player, player == you);
            }
        };
        let canvas = Canvas::default().marker(Marker::Braille).block(block).paint(paint);
        frame.render_widget(canvas.x_bounds(X_BOUNDS.map(f64::from)).y_bounds(Y_BOUNDS.map(f64::from)), area);
    }

    /// The error is how far the others are drawn from where the server has them, on average.
    fn figures(&self, client: &Visitor, walkers: &[(PlayerId, Point)], you: PlayerId, now: Instant) -> Line<'static> {
        let Some(meter) = &client.age else { return Line::default() };
        let Some(age) = meter.age_at(now) else { return Line::default() };
        let truth = self.truth.lock().unwrap();
        let others = walkers.iter().filter(|(player, _)| *player != you);
        let errors: Vec<f32> = others.filter_map(|(player, point)| Some(truth.get(player)?.distance(*point))).collect();
        let error = errors.iter().fold(0.0, |sum, error| sum + error) / errors.len().max(1) as f32;
        let p99 = meter.quantile(0.99).map_or("-".to_owned(), |age| age.as_millis().to_string());
        let text = format!(" age {:>4} ms  p99 {p99:>4}  error {error:>4.1} ", age.as_millis());
        Line::styled(text, if age > STALE { theme::PROBLEM } else { Style::new() })
    }

    fn clicked_point(&self, place: ratatui::layout::Position) -> Option<Point> {
        let field = self.fields.iter().find(|field| field.contains(place))?;
        let along = |cell: u16, cells: u16, [low, high]: [f32; 2]| {
            low + (high - low) * (f32::from(cell) + 0.5) / f32::from(cells)
        };
        let x = along(place.x - field.x, field.width, X_BOUNDS);
        let y = along(field.bottom() - 1 - place.y, field.height, Y_BOUNDS);
        Some(Point::on_ground(x, y))
    }
}

fn draw_walker(canvas: &mut Context, point: Point, name: &str, player: PlayerId, is_you: bool) {
    let color = if is_you { theme::BLUE } else { theme::player(player.0) };
    let [x, ground, y, radius] = [point.x, point.y, point.y + point.z, RADIUS].map(f64::from);
    if point.z > 0.0 {
        canvas.draw(&Stroke {
            x1: x - radius,
            y1: ground - radius,
            x2: x + radius,
            y2: ground - radius,
            color: theme::GREY,
        });
    }
    canvas.draw(&Circle { x, y, radius, color });
    canvas.print(x + 2.5 * radius, y, Span::styled(if is_you { "you".to_owned() } else { name.to_owned() }, color));
}

impl Screen<Visitor> for SyncScreen {
    fn style(&self) -> ScreenStyle {
        let features = Features { mouse: true, ..Features::default() };
        ScreenStyle { features, frame_every: self.in_motion.then_some(FRAME), ..ScreenStyle::default() }
    }

    fn keys(&self) -> String {
        let smooth = if self.smooth { "on" } else { "OFF" };
        let delay = if self.adapts { "adapts" } else { "fixed" };
        format!("←↑↓→ walk  Space jump  i interpolation is {smooth}  j delay {delay}")
    }

    fn input(&mut self, input: Input, you: &mut LocalPlayer<Visitor>) {
        let LocalPlayer { client, net, .. } = you;
        let Some(walker) = client.sync.avatar.as_mut().map(|avatar| avatar.walker_at(net.now())) else { return };
        let at = walker.position();
        let to = walker.destination;
        match input {
            Input::Press(KeyCode::Left | KeyCode::Char('a')) => {
                walker.destination = Point::on_ground(at.x - KEY_REACH, to.y)
            }
            Input::Press(KeyCode::Right | KeyCode::Char('d')) => {
                walker.destination = Point::on_ground(at.x + KEY_REACH, to.y)
            }
            Input::Press(KeyCode::Up | KeyCode::Char('w')) => {
                walker.destination = Point::on_ground(to.x, at.y + KEY_REACH)
            }
            Input::Press(KeyCode::Down | KeyCode::Char('s')) => {
                walker.destination = Point::on_ground(to.x, at.y - KEY_REACH)
            }
            Input::Press(KeyCode::Char(' ')) => walker.jump(),
            Input::Press(KeyCode::Char('i')) => self.smooth = !self.smooth,
            Input::Press(KeyCode::Char('j')) => self.adapts = !self.adapts,
            Input::Click(place) => walker.destination = self.clicked_point(place).unwrap_or(to),
            _ => {}
        }
    }

    fn update(&mut self, you: &mut LocalPlayer<Visitor>) {
        if let Some(past) = &mut you.client.sync.snapshots {
            past.adapt_up_to(if self.adapts { LONGEST_DELAY } else { Duration::ZERO });
        }
    }

    fn update_companion(&mut self, watcher: &mut LocalPlayer<Visitor>) {
        self.update(watcher);
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, view: &View<Visitor>) {
        let mut players: Vec<_> = view.players.iter().collect();
        players.sort_by_key(|local| local.net.transport());
        // A cell is about twice as tall as it is wide, so this keeps circles round.
        let width = (area.width / players.len() as u16).min(area.height.saturating_mul(3));
        let area =
            area.centered(Constraint::Length(width * players.len() as u16), Constraint::Max((width / 5 * 2).max(16)));
        self.fields.clear();
        self.in_motion = players.iter().any(|local| {
            let client = &local.client.sync;
            let walks = client.avatar.as_ref().is_some_and(|avatar| !avatar.walker.is_resting());
            walks || client.view(view.now, true) != client.view(view.now, false)
        });
        let places = Layout::horizontal(vec![Constraint::Fill(1); players.len()]).split(area);
        for (local, &place) in players.iter().zip(places.iter()) {
            self.draw_view(frame, place, local, view.you().sync.you, view.now);
        }
    }
}
