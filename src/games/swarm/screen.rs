//! Chapter 10's screen: the crowd around you, a map of your room, and graphs of what each player costs the server.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, RenderDirection, Sparkline};

use super::client::SwarmClient;
use super::protocol::{Gauges, Savings};
use crate::app::ui::frame::draw_heading;
use crate::app::ui::{Input, theme};
use crate::app::{LocalPlayer, Screen, ScreenStyle, View};
use crate::games::tanks::canvas::{Camera, Picture, draw_view};
use crate::games::tanks::client::TankClient;
use crate::games::tanks::keys::{DrivingKeys, switch_number};
use crate::games::tanks::scene::Scene;
use crate::games::tanks::screen::{STYLE, status_line, switch};

/// More than the widest graph shows.
const KEPT_READINGS: usize = 200;
/// A narrower window shows the battle alone.
const WIDTH_FOR_PANELS: u16 = 60;

/// How the server in this process should send. A player who joins has no say in that.
pub type Dial = Arc<Mutex<Savings>>;
/// The newest tick of your room, straight from that server.
pub type Truth = Arc<Mutex<Scene>>;

pub struct SwarmScreen {
    driving: DrivingKeys,
    dial: Option<Dial>,
    truth: Option<Truth>,
    /// Newest first.
    readings: VecDeque<Gauges>,
}

impl SwarmScreen {
    pub fn new(dial: Option<Dial>, truth: Option<Truth>) -> Self {
        Self { driving: DrivingKeys::default(), dial, truth, readings: VecDeque::new() }
    }

    /// The whole room. In grey are the tanks that the server has and does not send you.
    fn draw_map(&self, frame: &mut Frame, area: Rect, view: &View<SwarmClient>) {
        let client = &view.you().tank;
        let scene = view.you().tank.scene(view.now);
        let Some(field) = &client.field else { return };
        let truth = self.truth.as_ref().map(|truth| truth.lock().unwrap().clone()).unwrap_or_default();
        let is_sent = |id| scene.tanks.binary_search_by_key(&id, |state| state.id).is_ok();
        let unseen: Vec<_> = truth.tanks.into_iter().filter(|state| !is_sent(state.id)).collect();
        let area = draw_heading(frame, area, &format!("sent {} of {}", scene.tanks.len(), client.names.len()));
        let camera = Camera::whole(field, area);
        Picture { unseen: &unseen, ..Picture::new(camera, field, &scene, client.you) }.render(frame);
    }

    fn draw_graphs(&self, frame: &mut Frame, area: Rect, now: Gauges) {
        let [bytes, cpu, tick] = Layout::vertical([Constraint::Fill(1); 3]).areas(area);
        let mut graph = |area, title: String, colour, value: fn(&Gauges) -> u32| {
            let area = draw_heading(frame, area, &title);
            let values = self.readings.iter().take(area.width.into()).map(|gauges| u64::from(value(gauges)));
            let graph = Sparkline::default().data(values).direction(RenderDirection::RightToLeft);
            frame.render_widget(graph.style(Style::new().fg(colour)), area);
        };
        graph(bytes, format!("{} B/player/tick", now.bytes), theme::BLUE, |gauges| gauges.bytes);
        graph(cpu, format!("CPU {:.1} µs/player", f64::from(now.cpu_ns) / 1e3), theme::ORANGE, |gauges| gauges.cpu_ns);
        graph(tick, format!("tick {:.1} of 33 ms", f64::from(now.tick_us) / 1e3), theme::TEAL, |gauges| gauges.tick_us);
    }
}

impl Screen<SwarmClient> for SwarmScreen {
    fn style(&self) -> ScreenStyle {
        STYLE
    }

    fn set_key_releases(&mut self, key_releases: bool) {
        self.driving.has_releases = key_releases;
    }

    fn keys(&self) -> String {
        format!("↑↓←→ drive  space fire  f autofire{}", if self.dial.is_some() { "  1-4 savings" } else { "" })
    }

    fn input(&mut self, input: Input, you: &mut LocalPlayer<SwarmClient>) {
        self.driving.input(input, &mut you.client.tank.controls);
        if let Some(dial) = &self.dial
            && let Some(number) = switch_number(input)
        {
            *dial.lock().unwrap() = Savings::ALL[number];
        }
    }

    fn update(&mut self, you: &mut LocalPlayer<SwarmClient>) {
        let gauges = you.client.gauges;
        if self.readings.front() != Some(&gauges) {
            self.readings.truncate(KEPT_READINGS - 1);
            self.readings.push_front(gauges);
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, view: &View<SwarmClient>) {
        let SwarmClient { tank: client, gauges, .. } = view.you();
        let Some(field) = &client.field else { return };
        let widths =
            if area.width >= WIDTH_FOR_PANELS { [(area.width / 4).max(19), (area.width / 5).max(23)] } else { [0, 0] };
        let widths = [Constraint::Fill(1), Constraint::Length(widths[0]), Constraint::Length(widths[1])];
        let [battle, middle, graphs] = Layout::horizontal(widths).spacing(1).areas(area);
        let [battle, status] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(battle);
        let [map, steps] = Layout::vertical([Constraint::Fill(1), Constraint::Length(5)]).areas(middle);

        let camera = Camera::to_play(field, battle, client.your_tank(view.now).pose.at);
        draw_view(frame, camera, client, &[], false, view.now);
        frame.render_widget(scored_status(client), status);
        self.draw_map(frame, map, view);
        self.draw_graphs(frame, graphs, *gauges);
        let steps = draw_heading(frame, steps, &format!("{} players", gauges.players));
        let step = |savings: Savings| switch(savings as usize, savings.word(), savings == gauges.savings);
        frame.render_widget(Paragraph::new(Vec::from(Savings::ALL.map(step))), steps);
    }
}

fn scored_status(client: &TankClient) -> Line<'static> {
    let mut line = status_line(client);
    line.spans.insert(0, format!("{} hits ", client.score()).into());
    line
}
