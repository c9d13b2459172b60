//! A picture of one state of the duel: health, the clock and two fighters.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::fighter::{Action, FULL_HEALTH, Fighter, Strike};
use super::rules::{Duel, FRAMES_A_SECOND, Phase, ROUNDS_TO_WIN, WIDTH};
use crate::app::ui::theme;

pub const COLUMNS: u16 = (WIDTH / 100) as u16 + 5;
pub const ROWS: u16 = 9;
pub const COLOURS: [Color; 2] = [theme::BLUE, theme::ORANGE];
const BAR_CELLS: usize = 13;

pub struct Scene<'a> {
    pub duel: &'a Duel,
    /// The left player first.
    pub names: [&'a str; 2],
}

impl Widget for Scene<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let whole = Rect::new(area.x + area.width.saturating_sub(COLUMNS) / 2, area.y, COLUMNS, ROWS);
        let row = |index: u16| Rect { y: whole.y + index, height: 1, ..whole }.intersection(area);
        self.status().centered().render(row(0), buffer);
        self.banner().centered().render(row(2), buffer);
        Line::styled("▔".repeat(COLUMNS.into()), theme::FAINT).render(row(ROWS - 1), buffer);
        for (side, fighter) in self.duel.fighters.iter().enumerate() {
            draw_fighter(buffer, whole, area, side, fighter);
        }
    }
}

/// `whole` is where the scene would be if it fitted, and only what lies in `area` is drawn.
fn draw_fighter(buffer: &mut Buffer, whole: Rect, area: Rect, side: usize, fighter: &Fighter) {
    let is_hurt = matches!(fighter.action, Action::Reeling { was_blocked: false, .. });
    let style = Style::new().fg(if is_hurt { theme::RED } else { COLOURS[side] }).bold();
    let middle = i32::from(whole.x) + 2 + (fighter.x + 50) / 100;
    let feet = i32::from(whole.y) + i32::from(ROWS) - 2 - (fighter.y + 50) / 100;
    for (up, line) in (0..).zip(sprite(fighter).into_iter().rev()) {
        for (right, mark) in (-2..).zip(line.chars()).filter(|&(_, mark)| mark != ' ') {
            let at = Position::new((middle + right * fighter.facing) as u16, (feet - up) as u16);
            // The heads differ, so that the two can be told apart without colour.
            let mark = if mark == 'o' { ['O', '@'][side] } else { facing(mark, fighter.facing) };
            if whole.intersection(area).contains(at) {
                buffer[at].set_char(mark).set_style(style);
            }
        }
    }
}

impl Scene<'_> {
    fn status(&self) -> Line<'static> {
        let Duel { fighters, rounds_won, phase, frames_left, .. } = *self.duel;
        let [mut left, right] = [0, 1].map(|side| {
            // Any hit shows, and so does any health that is left.
            let health = usize::from(fighters[side].health);
            let full = usize::from(FULL_HEALTH);
            let cells = (health * BAR_CELLS / full).max(health.min(1));
            let rounds = (0..ROUNDS_TO_WIN).map(|round| if round < rounds_won[side] { '●' } else { '○' });
            vec![
                Span::raw(format!(" {} ", String::from_iter(rounds))),
                Span::styled("█".repeat(cells), COLOURS[side]),
                Span::styled("░".repeat(BAR_CELLS - cells), theme::FAINT),
            ]
        });
        left.reverse();
        let seconds =
            if phase == Phase::Fighting { frames_left.div_ceil(FRAMES_A_SECOND).to_string() } else { "--".into() };
        left.into_iter().chain([format!("{seconds:>2}").bold()]).chain(right).collect()
    }

    fn banner(&self) -> Line<'static> {
        let Duel { rounds_won, matches_won: [left, right], phase, .. } = *self.duel;
        let words = match (phase, self.duel.leader()) {
            (Phase::Ready, _) => format!("round {}: get ready", rounds_won[0] + rounds_won[1] + 1),
            (Phase::Fighting, _) => String::new(),
            (Phase::RoundOver, None) => "a draw".to_owned(),
            (_, Some(winner)) if rounds_won[winner] < ROUNDS_TO_WIN => format!("round to {}", self.names[winner]),
            (_, Some(winner)) => format!("match to {}, {left} : {right}", self.names[winner]),
        };
        Line::from(words.bold())
    }
}

/// Facing right, with the fighter's middle in the third column.
fn sprite(fighter: &Fighter) -> [&'static str; 3] {
    let Action::Striking { strike, frame, .. } = fighter.action else {
        return match fighter.action {
            _ if fighter.health == 0 && fighter.y == 0 => ["", "", "o-+<"],
            Action::Reeling { was_blocked: false, .. } => [" o *", " \\\\", " / \\"],
            Action::Reeling { .. } => ["  o]*", " /|]", " / \\"],
            Action::Blocking => ["  o]", " /|]", " / \\"],
            _ if fighter.y > 0 => ["  o", " \\|/", " < >"],
            _ if fighter.vx != 0 && fighter.x / 120 % 2 == 0 => ["  o", " /|>", "  |\\"],
            _ => ["  o", " /|>", " / \\"],
        };
    };
    let data = strike.data();
    let is_winding_up = frame < data.startup;
    let is_stretched_out = frame < data.startup + data.active + 3;
    match (strike, is_winding_up, is_stretched_out) {
        (Strike::Jab, true, _) => ["  o", " <|-", " / \\"],
        (Strike::Jab, _, true) => ["  o", " /|---•", " / \\"],
        (Strike::Jab, ..) => ["  o", " /|-", " / \\"],
        (Strike::Kick, true, _) => [" o !", " \\\\_", "  | >"],
        (Strike::Kick, _, true) => ["o", " \\", " /======•"],
        (Strike::Kick, ..) => ["", " o_", " / \\__"],
        (Strike::Dive, _, true) => [" o", " /\\", "   \\\\•"],
        (Strike::Dive, ..) => ["", "  o", " /^\\"],
    }
}

fn facing(mark: char, way: i32) -> char {
    const MIRRORED: [(char, char); 6] = [('/', '\\'), ('\\', '/'), ('<', '>'), ('>', '<'), (']', '['), ('[', ']')];
    MIRRORED.iter().find(|&&(from, _)| from == mark && way < 0).map_or(mark, |&(_, to)| to)
}
