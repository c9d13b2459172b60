//! Chapter 9's screen: the battle beside the scores and the four techniques, or three views of one moment.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::canvas::{Camera, Picture, colour, draw_view};
use super::clays::Clays;
use super::client::TankClient;
use super::controls::Technique;
use super::keys::{DrivingKeys, switch_number};
use super::rules::{Block, LIVES, Lever};
use super::scene::Scene;
use super::world::TankState;
use crate::app::ui::frame::draw_heading;
use crate::app::ui::{Features, Input, theme};
use crate::app::{LocalPlayer, Screen, ScreenStyle, View};

pub const STYLE: ScreenStyle = ScreenStyle {
    features: Features { mouse: false, key_releases: true },
    text_field: false,
    frame_every: Some(Duration::from_millis(16)),
};
const PANEL_WIDTH: u16 = 31;

/// Straight from a server in the same process. No real client could have it.
#[derive(Default)]
pub struct Truth {
    /// The newest tick.
    pub scene: Scene,
    pub clays: Option<Clays>,
}

pub struct TankScreen {
    driving: DrivingKeys,
    truth: Option<Arc<Mutex<Truth>>>,
    compares: bool,
    /// The figures count from the last switch, or what it did would be lost in what came before.
    at_switch: Counts,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    corrections: u64,
    seen: u64,
    counted: u64,
}

impl TankScreen {
    pub fn new(truth: Option<Arc<Mutex<Truth>>>) -> Self {
        Self { driving: DrivingKeys::default(), truth, compares: false, at_switch: Counts::default() }
    }

    fn truth(&self) -> Option<MutexGuard<'_, Truth>> {
        self.truth.as_ref().map(|truth| truth.lock().unwrap())
    }

    fn flip(&mut self, technique: Technique, client: &mut TankClient) {
        let is_on = client.techniques.switch(technique);
        *is_on = !*is_on;
        log::info!(target: "client", technique = technique.word(), on = *is_on; "switch");
        client.shots.forget_awaited();
        self.at_switch =
            Counts { corrections: client.corrections, seen: client.shots.seen, counted: client.shots.counted };
        if let Some(mut truth) = self.truth()
            && let Some(clays) = &mut truth.clays
        {
            clays.count_afresh();
        }
    }

    fn toggle_clays(&self, client: &mut TankClient) {
        let Some(mut truth) = self.truth() else { return };
        truth.clays = if truth.clays.is_some() { None } else { Some(Clays::around(client)) };
        client.controls.keeps_firing = truth.clays.is_some();
    }

    fn figure_lines(&self, client: &TankClient, clays: Option<&Clays>) -> [Line<'static>; 4] {
        let figure =
            |label: &'static str, value: String| Line::from_iter([Span::styled(label, theme::FAINT), value.into()]);
        let (label, seen, counted) = match clays {
            Some(clays) => ("clays counted ", clays.seen, clays.counted),
            None => (
                "hits counted ",
                client.shots.seen - self.at_switch.seen,
                client.shots.counted - self.at_switch.counted,
            ),
        };
        let corrections = client.corrections - self.at_switch.corrections;
        [
            figure("unacknowledged inputs ", client.inputs_on_their_way().to_string()),
            figure("error ", format!("{:>4.1}, {corrections} corrections", client.error)),
            figure(label, format!("{counted} of {seen} seen")),
            figure("server tick ", client.tick.0.to_string()),
        ]
    }
}

impl Screen<TankClient> for TankScreen {
    fn style(&self) -> ScreenStyle {
        STYLE
    }

    fn set_key_releases(&mut self, key_releases: bool) {
        self.driving.has_releases = key_releases;
    }

    fn keys(&self) -> String {
        match self.truth {
            Some(_) => "↑↓←→ drive  space fire  f auto  1-4 switch  c clays  v views".to_owned(),
            None => "↑↓←→ drive  space fire  f autofire  1-4 techniques".to_owned(),
        }
    }

    fn input(&mut self, input: Input, you: &mut LocalPlayer<TankClient>) {
        let client = &mut you.client;
        self.driving.input(input, &mut client.controls);
        if let Some(number) = switch_number(input) {
            self.flip(Technique::ALL[number], client);
        }
        match input {
            Input::Press(KeyCode::Char('v')) => self.compares = !self.compares,
            Input::Press(KeyCode::Char('c')) => self.toggle_clays(client),
            _ => {}
        }
    }

    fn update(&mut self, you: &mut LocalPlayer<TankClient>) {
        if let Some(clays) = self.truth().as_mut().and_then(|truth| truth.clays.as_mut()) {
            clays.judge_on_screen(&mut you.client, you.net.now());
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, view: &View<TankClient>) {
        let truth = self.truth();
        let clays = truth.as_ref().and_then(|truth| truth.clays.as_ref());
        let figures = self.figure_lines(view.you(), clays);
        let clays = clays.map(|clays| clays.shown(view.you(), view.now)).unwrap_or_default();
        let servers_scene = if self.compares { truth.as_ref().map(|truth| truth.scene.clone()) } else { None };
        // The server's thread must not wait for the drawing.
        drop(truth);
        match servers_scene {
            Some(truth) => draw_three_views(frame, area, view, &truth, figures),
            None => draw_battle(frame, area, view, &clays, figures),
        }
    }
}

fn draw_battle(frame: &mut Frame, area: Rect, view: &View<TankClient>, clays: &[Block], figure_lines: [Line; 4]) {
    let client = view.you();
    let panel_width = if area.width >= 2 * PANEL_WIDTH { PANEL_WIDTH } else { 0 };
    let Some(field) = &client.field else { return };
    let room = Rect { width: area.width - panel_width, ..area };
    let camera = Camera::to_play(field, room, client.your_tank(view.now).pose.at);
    draw_view(frame, camera, client, clays, true, view.now);

    let panel = Rect { x: camera.area.right() + 1, width: panel_width.saturating_sub(1), ..area }.intersection(area);
    let heights = [Constraint::Length(1), Constraint::Length(5), Constraint::Length(5), Constraint::Fill(1)];
    let [status, techniques, figures, scores] = Layout::vertical(heights).areas(panel);
    frame.render_widget(status_line(client), status);
    let techniques = draw_heading(frame, techniques, "techniques");
    frame.render_widget(Paragraph::new(Vec::from(switches(client))), techniques);
    let figures = draw_heading(frame, figures, "since the last switch");
    frame.render_widget(Paragraph::new(Vec::from(figure_lines)), figures);
    let scores = draw_heading(frame, scores, "scores");
    frame.render_widget(Paragraph::new(score_lines(client, scores.height.into())), scores);
}

fn draw_three_views(frame: &mut Frame, area: Rect, view: &View<TankClient>, truth: &Scene, figures: [Line; 4]) {
    let client = view.you();
    let Some(field) = &client.field else { return };
    let [views, notes] = Layout::vertical([Constraint::Fill(1), Constraint::Length(2)]).areas(area);
    let [yours, servers, theirs] = Layout::horizontal([Constraint::Fill(1); 3]).spacing(1).areas(views);
    // One camera for all three, so that any difference between them is a difference in time.
    let focus = client.your_tank(view.now).pose.at;
    let mut camera = |area, title: &str| Camera::to_play(field, draw_heading(frame, area, title), focus);
    let rival = view.players.get(1).map(|rival| &rival.client);
    let title = rival.map_or("no other player".to_owned(), |rival| format!("{}'s screen", rival.name(rival.you)));
    let cameras = [camera(yours, "your screen"), camera(servers, "the server's truth"), camera(theirs, &title)];
    draw_view(frame, cameras[0], client, &[], false, view.now);
    Picture::new(cameras[1], field, truth, client.you).render(frame);
    if let Some(rival) = rival {
        Picture::new(cameras[2], field, &rival.scene(view.now), client.you).render(frame);
    }

    let [unacknowledged, error, ..] = figures;
    let gap = || Line::raw("  ");
    let switches =
        Technique::ALL.map(|technique| switch(technique as usize, technique.word(), client.techniques.has(technique)));
    let figures = [unacknowledged, gap(), error].into_iter().flat_map(|line| line.spans);
    let switches = switches.into_iter().flat_map(|line| line.spans);
    frame.render_widget(Paragraph::new(vec![figures.collect(), switches.collect()]), notes);
}

/// Your lives, and the controls that stay as they were left.
pub fn status_line(client: &TankClient) -> Line<'static> {
    let lives = usize::from(client.predictor.state.lives.min(LIVES));
    if lives == 0 {
        return Line::styled("wrecked: back in a moment", theme::PROBLEM);
    }
    let throttle = match client.controls.levers.throttle {
        Lever::Plus => " forward",
        Lever::Off => " stopped",
        Lever::Minus => " reverse",
    };
    Line::from_iter([
        Span::styled("♥".repeat(lives), theme::PROBLEM),
        Span::styled("·".repeat(usize::from(LIVES) - lives), theme::FAINT),
        Span::raw(throttle),
        Span::styled(if client.controls.keeps_firing { " autofire" } else { "" }, theme::ACCENT),
    ])
}

/// The switch that is on key `index + 1`.
pub fn switch(index: usize, word: &str, is_on: bool) -> Line<'static> {
    let (mark, style) = if is_on { ("●", Style::new().fg(theme::GREEN)) } else { ("○", theme::FAINT) };
    Line::from_iter([(index + 1).to_string().bold(), Span::styled(format!("{mark} {word}  "), style)])
}

fn switches(client: &TankClient) -> [Line<'static>; 4] {
    Technique::ALL.map(|technique| {
        let is_on = client.techniques.has(technique);
        let mut line = switch(technique as usize, &format!("{:<16}", technique.word()), is_on);
        line.push_span(if is_on { "on".into() } else { Span::styled("off", theme::PROBLEM) });
        line
    })
}

/// The best `rows`. Yours takes the last of them if it would not be among them.
fn score_lines(client: &TankClient, rows: usize) -> Vec<Line<'_>> {
    let mut ranked: Vec<(usize, TankState)> = (1..).zip(client.scoreboard()).collect();
    if let Some(yours) = ranked.iter().position(|(_, state)| state.id == client.you)
        && yours >= rows
    {
        ranked.swap(yours, rows.saturating_sub(1));
    }
    let line = |(rank, state): (usize, TankState)| {
        let style = Style::new().fg(colour(state.id, client.you));
        Line::from_iter([
            Span::styled(format!("{rank:>2} "), theme::FAINT),
            Span::raw(format!("{:>4} ", state.score)),
            Span::styled(format!("♥{:<2} ", state.tank.lives), theme::FAINT),
            Span::styled(client.name(state.id), if state.id == client.you { style.reversed() } else { style }),
        ])
    };
    ranked.into_iter().take(rows).map(line).collect()
}
