//! Chapter 11's screen: two views of the duel, a strip of the latest frames, and what each mode has cost.

use std::time::Duration;

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::bout::Bout;
use super::client::{DuelClient, STALL};
use super::fighter::{Build, Input};
use super::protocol::Mode;
use super::rules::Duel;
use super::scene::{self, Scene};
use crate::app::ui::frame::{draw_heading, draw_notice};
use crate::app::ui::{self, Features, HeldKeys, theme};
use crate::app::{LocalPlayer, Screen, ScreenStyle, View};
use crate::netcode::Side;

const FAST_CLOCK: f64 = 1.02;

#[derive(Default)]
pub struct DuelScreen {
    has_releases: bool,
    held: HeldKeys,
    is_clock_fast: bool,
    is_sync_off: bool,
}

impl Screen<DuelClient> for DuelScreen {
    fn style(&self) -> ScreenStyle {
        let features = Features { mouse: false, key_releases: true };
        ScreenStyle { features, text_field: false, frame_every: Some(Duration::from_millis(16)) }
    }

    fn set_key_releases(&mut self, key_releases: bool) {
        self.has_releases = key_releases;
    }

    fn keys(&self) -> String {
        "←→ walk  ↑ jump  ↓ block  j jab  k kick  1-3 mode  b bug".to_owned()
    }

    fn input(&mut self, input: ui::Input, LocalPlayer { client, net, .. }: &mut LocalPlayer<DuelClient>) {
        self.held.note(input, self.has_releases);
        match input {
            ui::Input::Press(KeyCode::Char(key @ '1'..='3')) => {
                client.choose_mode(Mode::ALL[key as usize - '1' as usize], net);
            }
            ui::Input::Press(KeyCode::Char('b')) => client.plant_bug(),
            ui::Input::Press(KeyCode::Char('c')) => self.is_clock_fast = !self.is_clock_fast,
            ui::Input::Press(KeyCode::Char('t')) => self.is_sync_off = !self.is_sync_off,
            ui::Input::Press(key) => {
                if let Some(action) = meaning(key) {
                    client.controls.press(action, self.has_releases);
                }
            }
            ui::Input::Release(key) if stance(key).is_some() => {
                client.controls.hold(self.held.latest(stance).unwrap_or_default());
            }
            ui::Input::Release(_) | ui::Input::Click(_) => {}
        }
    }

    fn update(&mut self, you: &mut LocalPlayer<DuelClient>) {
        you.client.clock_speed = if self.is_clock_fast { FAST_CLOCK } else { 1.0 };
        you.client.syncs_time = !self.is_sync_off;
    }

    fn update_companion(&mut self, rival: &mut LocalPlayer<DuelClient>) {
        rival.client.syncs_time = !self.is_sync_off;
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, view: &View<DuelClient>) {
        let client = view.you();
        let Some(bout) = &client.bout else {
            let ending = client.ending.as_ref().map_or(String::new(), |reason| format!("{reason}. "));
            return draw_notice(frame, area, &format!("{ending}Waiting for an opponent …"));
        };
        let heights = [Constraint::Length(scene::ROWS + 1), Constraint::Length(4), Constraint::Fill(1)];
        let [scenes, figures, notes] = Layout::vertical(heights).areas(area);
        let halves = |area| Layout::horizontal([Constraint::Fill(1); 2]).spacing(2).areas(area);
        let [yours, theirs] = halves(scenes);
        let [strip, table] = halves(figures);

        let head = if bout.side == Side::Left { 'O' } else { '@' };
        draw_scene(frame, yours, &format!("your screen: you are {head}"), bout, bout.rollback.state());
        let rival = view.players.get(1).and_then(|rival| rival.client.bout.as_ref());
        match rival.filter(|rival| rival.number == bout.number) {
            Some(rival) => {
                draw_scene(frame, theirs, &format!("{}'s screen", bout.opponent), bout, rival.rollback.state())
            }
            None => draw_scene(frame, theirs, "confirmed by both inputs", bout, bout.rollback.confirmed()),
        }
        let strip = draw_heading(frame, strip, &format!("up to frame {}", bout.rollback.next_frame().0));
        frame.render_widget(Paragraph::new(strip_lines(client, bout, strip.width.into()).to_vec()), strip);
        frame.render_widget(Paragraph::new(table_lines(client)), table);
        frame.render_widget(Paragraph::new(note(client, bout)).wrap(Wrap { trim: true }), notes);
    }
}

/// What a key does for as long as it is down.
fn stance(key: KeyCode) -> Option<Input> {
    meaning(key).filter(|input| matches!(input, Input::Left | Input::Right | Input::Block))
}

fn meaning(key: KeyCode) -> Option<Input> {
    Some(match key {
        KeyCode::Left | KeyCode::Char('a') => Input::Left,
        KeyCode::Right | KeyCode::Char('d') => Input::Right,
        KeyCode::Up | KeyCode::Char('w') => Input::Jump,
        KeyCode::Down | KeyCode::Char('s') => Input::Block,
        KeyCode::Char('j' | 'z' | ' ') => Input::Jab,
        KeyCode::Char('k' | 'x') => Input::Kick,
        _ => return None,
    })
}

fn draw_scene(frame: &mut Frame, area: Rect, title: &str, bout: &Bout, duel: &Duel) {
    let mut names = [bout.opponent.as_str(); 2];
    names[bout.side as usize] = "you";
    let area = draw_heading(frame, area, title);
    frame.render_widget(Scene { duel, names }, area);
}

fn strip_lines(client: &DuelClient, bout: &Bout, width: usize) -> [Line<'static>; 3] {
    let confirmed = Span::styled("=", theme::GREEN);
    let guessed = Span::styled("?", theme::YELLOW);
    let replayed = Span::styled("R", theme::PROBLEM);
    let marks = (0..width).rev().map(|age| match client.meter.replayed.get(age) {
        None => Span::raw(" "),
        Some(true) => replayed.clone(),
        Some(false) if age < bout.rollback.guessed() as usize => guessed.clone(),
        Some(false) => confirmed.clone(),
    });
    let strip = marks.collect();
    let faint = |words| Span::styled(words, theme::FAINT);
    let legend = [confirmed, faint(" confirmed "), guessed, faint(" guessed "), replayed, faint(" played again")];
    let clock = [
        faint("ahead "),
        Span::raw(format!("{:+.1}", (bout.time_sync.frames_ahead() * 10.0).round() / 10.0 + 0.0)),
        faint("  c clock "),
        Span::raw(format!("{:+.0}%", (client.clock_speed - 1.0) * 100.0)),
        faint("  t sync "),
        Span::raw(if client.syncs_time { "on" } else { "off" }),
    ];
    [strip, Line::from_iter(legend), Line::from_iter(clock)]
}

fn table_lines(client: &DuelClient) -> Vec<Line<'static>> {
    let heading = Line::styled("mode so far    delay  frozen  rollback", theme::FAINT);
    let rows = Mode::ALL.into_iter().zip(client.meter.by_mode).map(|(mode, costs)| {
        let (mark, style) =
            if mode == client.mode { ('●', Style::new().fg(theme::GREEN)) } else { ('○', theme::FAINT) };
        let delay = costs.felt_delay().as_millis();
        let frozen = f64::from(costs.frozen) / f64::from(costs.ticks) * 100.0;
        let figures = format!("{delay:>6} ms {frozen:>6.1}% {:>9.1}", costs.mean_rollback());
        let key = (mode as usize + 1).to_string().bold();
        let figures = Span::raw(if costs.ticks > 0 { figures } else { String::new() });
        Line::from_iter([key, Span::styled(format!("{mark} {mode:<8}"), style), figures])
    });
    [heading].into_iter().chain(rows).collect()
}

fn note(client: &DuelClient, bout: &Bout) -> Line<'static> {
    let problem = |words: String| Line::styled(words, theme::PROBLEM);
    match &bout.detector.desync {
        _ if client.meter.frozen_for() >= STALL => problem(format!("Waiting for {}'s inputs …", bout.opponent)),
        Some(desync) => problem(format!("Desync in frame {}: {}", desync.frame.0, desync.fields.join("; "))),
        None if bout.detector.has_mismatch => problem("The checksums differ. Looking for the first frame …".to_owned()),
        None if client.build == Build::Buggy => {
            Line::raw("Your end has a bug now. The checksums still agree: play on.")
        }
        None => Line::styled(
            "Block a kick (!) or jump it. Jab a jumper. Strike from the air to break a block.",
            theme::FAINT,
        ),
    }
}
