//! The frisbee screen: the course, the clock, the table, and how late your keys take effect.

use std::time::Duration;

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Paragraph};

use super::client::FrisbeeClient;
use super::protocol::Phase;
use super::rules::{Course, Key, Keys};
use super::scene;
use super::score_file::TABLE_SIZE;
use crate::app::ui::frame::draw_notice;
use crate::app::ui::{Features, HeldKeys, Input, theme};
use crate::app::{GameClient, LocalPlayer, Screen, ScreenStyle, View};

/// About where people start to feel that the controls lag.
const NOTICEABLE: Duration = Duration::from_millis(100);
const TRACK_WIDTH: usize = 16;
const TABLE_ROWS: usize = TABLE_SIZE / 3;
const CARD_ROWS: usize = 5;

#[derive(Default)]
pub struct FrisbeeScreen {
    key_releases: bool,
    held: HeldKeys,
    shows_table: bool,
}

impl Screen<FrisbeeClient> for FrisbeeScreen {
    fn style(&self) -> ScreenStyle {
        ScreenStyle { features: Features { key_releases: true, ..Features::default() }, ..ScreenStyle::default() }
    }

    fn set_key_releases(&mut self, key_releases: bool) {
        self.key_releases = key_releases;
    }

    fn keys(&self) -> String {
        "↑ thrust  ←→ tilt  Enter start  t best times".to_owned()
    }

    fn input(&mut self, input: Input, you: &mut LocalPlayer<FrisbeeClient>) {
        let LocalPlayer { client, net, .. } = you;
        let (Input::Press(code) | Input::Release(code)) = input else { return };
        self.held.note(input, self.key_releases);
        // The first run also starts with a thrust. Later ones do not, or your last tap would skip the result.
        if key_of(code) == Some(Key::Up) && client.update.phase == Phase::Ready && !client.is_busy() {
            client.start(net);
        }
        match (input, key_of(code)) {
            (Input::Press(KeyCode::Enter), _) => {
                self.shows_table = false;
                client.start(net);
            }
            (Input::Press(KeyCode::Char('t')), _) => self.shows_table = !self.shows_table,
            (Input::Press(_), Some(key)) if !self.key_releases => client.tap(key, net),
            // Each has two keys, and is down while either is.
            (_, Some(key)) => {
                let held = self.held.latest(|code| key_of(code).filter(|&held| held == key));
                client.set_key(key, held.is_some(), net);
            }
            _ => {}
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, view: &View<FrisbeeClient>) {
        let client = view.you();
        let Some(course) = &client.course else { return };
        let [top, field] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        let wags = (view.players[0].net.messages_received() / 12).is_multiple_of(2);
        scene::draw(frame.buffer_mut(), field, course, &client.update, wags);
        frame.render_widget(instruments(client, course), top);
        let is_between_runs = !client.update.phase.is_in_a_run() && !client.awaits_finish();
        if self.shows_table {
            draw_table(frame, field, client);
        } else if client.update.phase == Phase::Held {
            draw_notice(frame, field, "→ tilts, and ↑ throws");
        } else if is_between_runs && client.update.stars.is_empty() {
            self.draw_card(frame, field, client);
        }
    }
}

impl FrisbeeScreen {
    /// Between runs: how to play or how it went, and the top of the table.
    fn draw_card(&self, frame: &mut Frame, field: Rect, client: &FrisbeeClient) {
        let mut lines = match client.finish {
            None => vec![
                Line::styled("Fly the frisbee to the dog.", theme::ACCENT),
                Line::raw(if self.key_releases { "Hold ↑ to thrust." } else { "Keep tapping ↑ to stay up." }),
                Line::raw("Tilt with → to go forwards."),
            ],
            Some(finish) => vec![
                Line::styled(format!("★ Caught in {} ★", finish.time), theme::ACCENT),
                Line::raw(match finish.place {
                    Some(place) => format!("Place {place} in the table."),
                    None if client.table.disk_failed => "Not saved yet.".to_owned(),
                    None => "Not in the table.".to_owned(),
                }),
            ],
        };
        lines.push(Line::default());
        lines.extend((0..client.table.rows.len().min(CARD_ROWS)).map(|index| table_row(client, index)));
        if client.table.disk_failed {
            lines.push(Line::styled("The server cannot save times.", theme::PROBLEM));
        }
        lines.push(Line::raw("Enter starts.").bold());
        let inside = draw_panel(frame, field, (34, lines.len()), "");
        frame.render_widget(Paragraph::new(lines), inside);
    }
}

fn key_of(code: KeyCode) -> Option<Key> {
    match code {
        KeyCode::Left | KeyCode::Char('a' | 'A') => Some(Key::Left),
        KeyCode::Right | KeyCode::Char('d' | 'D') => Some(Key::Right),
        KeyCode::Up | KeyCode::Char('w' | 'W' | ' ') => Some(Key::Up),
        _ => None,
    }
}

fn instruments(client: &FrisbeeClient, course: &Course) -> Line<'static> {
    let frisbee = client.update.frisbee;
    let done = ((frisbee.x / f32::from(course.dog.right) * TRACK_WIDTH as f32) as usize).min(TRACK_WIDTH - 1);
    let mut line = Line::from_iter([
        Span::styled(client.update.elapsed.to_string(), theme::ACCENT),
        Span::styled(format!(" {}●", "━".repeat(done)), theme::RED),
        Span::styled("─".repeat(TRACK_WIDTH - 1 - done), theme::FAINT),
        Span::raw(format!(" {:>3}°", frisbee.angle)),
    ]);
    line.extend(lamps("  you ", client.keys).chain(lamps("  server ", client.update.keys)));
    if let Some(late) = client.lateness {
        let style = if late > NOTICEABLE { theme::PROBLEM } else { theme::FAINT };
        line.push_span(Span::styled(format!("  controls {} ms late", late.as_millis()), style));
    }
    line
}

/// One set shows your keys and the other the server's, so the delay between them can be seen.
fn lamps(label: &'static str, keys: Keys) -> impl Iterator<Item = Span<'static>> {
    let lamps = [(Key::Left, "◄", "◁"), (Key::Up, "▲", "△"), (Key::Right, "►", "▷")].map(|(key, on, off)| {
        if keys.has(key) { Span::styled(on, theme::ACCENT.reversed()) } else { Span::styled(off, theme::FAINT) }
    });
    [Span::styled(label, theme::FAINT)].into_iter().chain(lamps)
}

fn draw_table(frame: &mut Frame, field: Rect, client: &FrisbeeClient) {
    let inside = draw_panel(frame, field, (96, TABLE_ROWS), " Best times ");
    let columns: [Rect; 3] = Layout::horizontal([Constraint::Fill(1); 3]).spacing(1).areas(inside);
    let places = columns.into_iter().flat_map(Rect::rows);
    for (index, place) in (0..client.table.rows.len()).zip(places) {
        frame.render_widget(table_row(client, index), place);
    }
    if client.table.rows.is_empty() {
        frame.render_widget(Line::styled("Nobody has reached the dog yet.", theme::FAINT), inside);
    }
}

fn table_row(client: &FrisbeeClient, index: usize) -> Line<'static> {
    let (name, time) = &client.table.rows[index];
    let is_yours = client.finish.is_some_and(|finish| finish.time == *time && finish.place == Some(index as u8 + 1));
    Line::styled(format!("{:>2} {time} {name}", index + 1), if is_yours { theme::SELECTED } else { Style::new() })
}

/// Returns the area inside.
fn draw_panel(frame: &mut Frame, field: Rect, (width, lines): (u16, usize), title: &str) -> Rect {
    let area = field.centered(Constraint::Max(width), Constraint::Max(lines as u16 + 2));
    let block = Block::bordered().border_type(BorderType::Rounded).border_style(theme::FAINT);
    let block = block.padding(Padding::horizontal(1)).title(title);
    frame.render_widget(Clear, area);
    frame.render_widget(&block, area);
    block.inner(area)
}
