//! The dungeon screen: the map, the players with their hit points, and what the server last refused.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::client::{DungeonClient, Topic};
use super::map::{Cell, Facing};
use super::orders::{Cheat, Order};
use super::protocol::{Actor, Weapon};
use super::rules::{FULL_HEALTH, KNOCKOUTS_TO_WIN, STEP_TIME};
use super::scene;
use crate::app::ui::{Features, HeldKeys, Input, frame, theme};
use crate::app::{LocalPlayer, Screen, ScreenStyle, View};
use crate::multiplayer::Name;

const SIDE_WIDTH: u16 = 25;
/// A narrower window shows the map alone.
const WIDTH_FOR_SIDE: u16 = 60;
const NEWS_TIME: Duration = Duration::from_secs(4);
/// A key that is down for less than this is a tap, which is one step.
const HOLD_TIME: Duration = Duration::from_millis(170);

#[derive(Default)]
pub struct DungeonScreen {
    key_releases: bool,
    keys_down: HeldKeys,
    /// The way that is held down, and since when. Only a terminal that reports releases can know.
    held: Option<(Facing, Instant)>,
}

impl Screen<DungeonClient> for DungeonScreen {
    fn style(&self) -> ScreenStyle {
        let features = Features { key_releases: true, ..Features::default() };
        ScreenStyle { features, frame_every: Some(Duration::from_millis(50)), text_field: false }
    }

    fn set_key_releases(&mut self, key_releases: bool) {
        self.key_releases = key_releases;
    }

    fn keys(&self) -> String {
        "←↑↓→ walk  Space punch  f arrow  m next map  1-4 cheat".to_owned()
    }

    fn input(&mut self, input: Input, you: &mut LocalPlayer<DungeonClient>) {
        let now = you.net.now();
        let client = &mut you.client;
        self.keys_down.note(input, self.key_releases);
        let still_held = self.keys_down.latest(way_of);
        if still_held != self.held.map(|(way, _)| way) {
            self.held = still_held.map(|way| (way, now));
        }
        match input {
            Input::Press(key) => {
                let Some(order) = order_for(key, client) else { return };
                // A held key repeats faster than anyone walks. Keeping each repeat would walk on after you let go.
                let is_repeat = order == Order::Walk(client.facing);
                let longest_wait = if is_repeat { STEP_TIME / 2 } else { STEP_TIME * 2 };
                if client.orders.wait_for(order, now) <= longest_wait {
                    client.orders.press(order);
                }
            }
            Input::Release(_) | Input::Click(_) => {}
        }
    }

    fn update(&mut self, you: &mut LocalPlayer<DungeonClient>) {
        let now = you.net.now();
        let orders = &mut you.client.orders;
        if let Some((way, since)) = self.held
            && now >= since + HOLD_TIME
            && orders.wait_for(Order::Walk(way), now) <= STEP_TIME / 2
        {
            orders.press(Order::Walk(way));
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, view: &View<DungeonClient>) {
        let side_width = if area.width >= WIDTH_FOR_SIDE { SIDE_WIDTH } else { 0 };
        let [top, status] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(area);
        let [map, side] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(side_width)]).spacing(1).areas(top);
        scene::draw(frame.buffer_mut(), map, view.you(), view.now);
        draw_side(frame, side, view.you());
        frame.render_widget(status_line(view.you(), view.now), status);
    }
}

fn way_of(key: KeyCode) -> Option<Facing> {
    match key {
        KeyCode::Up | KeyCode::Char('w' | 'W') => Some(Facing::Up),
        KeyCode::Down | KeyCode::Char('s' | 'S') => Some(Facing::Down),
        KeyCode::Left | KeyCode::Char('a' | 'A') => Some(Facing::Left),
        KeyCode::Right | KeyCode::Char('d' | 'D') => Some(Facing::Right),
        _ => None,
    }
}

fn order_for(key: KeyCode, client: &DungeonClient) -> Option<Order> {
    match key {
        KeyCode::Char(' ') => Some(Order::Attack(Weapon::Punch)),
        KeyCode::Char('f' | 'F') | KeyCode::Enter => Some(Order::Attack(Weapon::Arrow)),
        KeyCode::Char(digit @ '1'..='4') => Some(Order::Cheat(Cheat::ALL[digit as usize - '1' as usize])),
        KeyCode::Char('m') => {
            let (here, _) = client.room.as_ref()?;
            let next = client.maps.iter().find(|&map| map > here).or(client.maps.first())?;
            Some(Order::Enter(*next))
        }
        KeyCode::Char('A'..='Z') => way_of(key).map(Order::Face),
        _ => way_of(key).map(Order::Walk),
    }
}

fn draw_side(frame: &mut Frame, area: Rect, client: &DungeonClient) {
    let Some((map, _)) = &client.room else { return };
    let [players, news] = Layout::vertical([Constraint::Fill(1), Constraint::Length(area.height / 4 + 1)]).areas(area);
    let players = frame::draw_heading(frame, players, &format!("map {map}: first to {KNOCKOUTS_TO_WIN}"));
    let mut ranking: Vec<_> = client.players.values().collect();
    ranking.sort_by_key(|(_, actor)| Reverse(actor.knockouts));
    let lines = ranking.into_iter().flat_map(|(name, actor)| player_lines(client, name, actor));
    frame.render_widget(Paragraph::new(lines.take(usize::from(players.height) / 2 * 2).collect::<Vec<_>>()), players);

    let news = frame::draw_heading(frame, news, "news");
    let items = client.news.iter().rev().filter(|news| !matches!(news.topic, Topic::Hit { knockout: false, .. }));
    for (item, row) in items.zip(news.rows()) {
        frame.render_widget(Line::styled(item.text.as_str(), theme::FAINT), row);
    }
}

fn player_lines<'a>(client: &DungeonClient, name: &'a Name, actor: &Actor) -> [Line<'a>; 2] {
    let style = Style::new().fg(scene::colour(client, actor.id));
    let heading = format!("{} {name}", scene::initial(client, actor.id, name));
    let score = Span::styled(format!("{:<4}", format!("★{}", actor.knockouts)), style);
    let whereabouts = match actor.id == client.you {
        true => String::new(),
        false => format!("{}{}", compass(client.cell, actor.cell), client.cell.steps_to(actor.cell)),
    };
    let doing = Span::styled(format!(" {:<9} {whereabouts}", actor.state.word()), theme::FAINT);
    [Line::styled(heading, style.bold()), Line::from_iter([score, hearts(actor.health), doing])]
}

fn hearts(health: u8) -> Span<'static> {
    let hearts: String = (0..FULL_HEALTH).map(|heart| if heart < health { '♥' } else { '·' }).collect();
    Span::styled(hearts, theme::RED)
}

/// Which way to go, for a player who is out of sight.
fn compass(from: Cell, to: Cell) -> char {
    match from.x.abs_diff(to.x) > from.y.abs_diff(to.y) {
        true => ['←', '→'][usize::from(to.x > from.x)],
        false => ['↓', '↑'][usize::from(to.y > from.y)],
    }
}

fn status_line(client: &DungeonClient, now: Instant) -> Line<'_> {
    let mut recent = client.news.iter().rev().take_while(|news| now < news.at + NEWS_TIME);
    let headline = recent.find_map(|news| match news.topic {
        Topic::Refused(why) => Some(Span::styled(format!("✗ the server refused: {why}"), theme::PROBLEM)),
        Topic::Won => Some(Span::styled(format!(" ★ {} ★ ", news.text), theme::ACCENT.reversed())),
        Topic::Hit { by, victim, knockout: true, .. } if [by, victim].contains(&client.you) => {
            Some(Span::styled(news.text.as_str(), theme::ACCENT))
        }
        _ => None,
    });
    let hint = || Span::styled("cheats: 1 teleport  2 through a wall  3 rapid fire  4 speed", theme::FAINT);
    let is_ready = client.orders.wait_for(Order::Attack(Weapon::Arrow), now).is_zero();
    let weapon = if !client.is_alive() {
        " dead   "
    } else if is_ready {
        " ready  "
    } else {
        " ·····  "
    };
    let health = client.actor().map_or(0, |actor| actor.health);
    Line::from_iter([hearts(health), weapon.into(), headline.unwrap_or_else(hint)])
}
