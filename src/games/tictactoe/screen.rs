//! The board, a countdown, and the news.

use std::time::Duration;

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Wrap};

use super::client::{Phase, TicTacToeClient};
use super::rules::{Cell, Mark};
use super::server::TURN_TIME;
use crate::app::ui::{Features, Input, theme};
use crate::app::{LocalPlayer, Screen, ScreenStyle, View};

const BOARD_WIDTH: u16 = 33;
const BOARD_HEIGHT: u16 = 15;
const COUNTDOWN_WIDTH: u128 = 20;
const BELL: &[u8] = b"\x07";

#[derive(Default)]
pub struct TicTacToeScreen {
    /// The cursor's, counted from the middle.
    column: i64,
    row: i64,
    /// Where each cell was last drawn, for the mouse.
    cells: Vec<(Cell, Rect)>,
    muted: bool,
    chimes_heard: u64,
    counting: bool,
}

impl TicTacToeScreen {
    fn cursor_cell(&self) -> i64 {
        5 + self.column + 3 * self.row
    }

    fn draw_cell(&self, frame: &mut Frame, cell: Cell, area: Rect, client: &TicTacToeClient) {
        let wins = matches!(client.phase, Phase::Result { line: Some(line), .. } if line.contains(&cell));
        let chosen = matches!(client.phase, Phase::Turn { .. }) && i64::from(cell.number()) == self.cursor_cell();
        let (border, edge) = match (wins, chosen) {
            (true, _) => (BorderType::Double, Style::new().fg(theme::GREEN).bold()),
            (_, true) => (BorderType::Thick, theme::ACCENT),
            _ => (BorderType::Rounded, theme::FAINT),
        };
        let block =
            if area.height >= 3 { Block::bordered().border_type(border).border_style(edge) } else { Block::new() };
        let inner = block.inner(area);
        let face = match (client.board.at(cell), inner.height >= 3) {
            (Some(Mark::O), true) => "▄▀▀▀▄\n█   █\n▀▄▄▄▀".to_owned(),
            (Some(Mark::X), true) => "▀▄ ▄▀\n  █  \n▄▀ ▀▄".to_owned(),
            (Some(mark), false) => mark.to_string(),
            (None, tall) => format!("{}{}", if tall { "\n" } else { "" }, cell.number()),
        };
        frame.render_widget(block, area);
        let face = Paragraph::new(face).centered().fg(client.board.at(cell).map_or(theme::GREY, colour));
        frame.render_widget(face, inner);
    }
}

impl Screen<TicTacToeClient> for TicTacToeScreen {
    fn style(&self) -> ScreenStyle {
        // Only the countdown moves by itself.
        let frame_every = self.counting.then_some(Duration::from_millis(500));
        ScreenStyle { features: Features { mouse: true, ..Features::default() }, frame_every, ..ScreenStyle::default() }
    }

    fn keys(&self) -> String {
        format!("1-9/click place  ←↑↓→ Enter place  r rematch  m {}", if self.muted { "unmute" } else { "mute" })
    }

    fn input(&mut self, input: Input, you: &mut LocalPlayer<TicTacToeClient>) {
        let LocalPlayer { client, net, .. } = you;
        match input {
            Input::Press(KeyCode::Left) => self.column = (self.column - 1).max(-1),
            Input::Press(KeyCode::Right) => self.column = (self.column + 1).min(1),
            Input::Press(KeyCode::Up) => self.row = (self.row - 1).max(-1),
            Input::Press(KeyCode::Down) => self.row = (self.row + 1).min(1),
            Input::Press(KeyCode::Enter | KeyCode::Char(' ')) => client.play(self.cursor_cell(), net),
            Input::Press(KeyCode::Char(digit @ '0'..='9')) => client.play(i64::from(digit as u8 - b'0'), net),
            Input::Press(KeyCode::Char('r')) => client.ask_for_rematch(net),
            Input::Press(KeyCode::Char('m')) => self.muted = !self.muted,
            Input::Click(place) => {
                if let Some((cell, _)) = self.cells.iter().find(|(_, area)| area.contains(place)) {
                    client.play(cell.number().into(), net);
                }
            }
            _ => {}
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, view: &View<TicTacToeClient>) {
        let client = view.you();
        if self.chimes_heard != client.chimes && !self.muted {
            let _ = std::io::Write::write_all(&mut std::io::stdout(), BELL);
        }
        self.chimes_heard = client.chimes;
        self.counting = matches!(client.phase, Phase::Turn { .. });
        let area = area.centered(Constraint::Max(76), Constraint::Max(BOARD_HEIGHT));
        let [board, side] =
            Layout::horizontal([Constraint::Length(BOARD_WIDTH.min(area.width / 2)), Constraint::Fill(1)]).areas(area);
        let thirds = [Constraint::Fill(1); 3];
        let places = Layout::vertical(thirds)
            .areas::<3>(board)
            .into_iter()
            .flat_map(|row| Layout::horizontal(thirds).areas::<3>(row));
        self.cells = Cell::all().zip(places).collect();
        for &(cell, place) in &self.cells {
            self.draw_cell(frame, cell, place, client);
        }
        let text = Paragraph::new(status(client, view)).wrap(Wrap { trim: true });
        frame.render_widget(text.block(Block::new().padding(Padding::new(3, 0, 1, 0))), side);
    }
}

fn colour(mark: Mark) -> Color {
    if mark == Mark::O { theme::BLUE } else { theme::ORANGE }
}

fn status<'a>(client: &'a TicTacToeClient, view: &View<TicTacToeClient>) -> Vec<Line<'a>> {
    let again =
        |words| Line::raw(if client.has_asked_for_rematch { "Waiting for your opponent to agree …" } else { words });
    let (headline, below) = match client.phase {
        Phase::Ready => ("Ready", Line::raw("Waiting for an opponent …")),
        Phase::Turn { mark, ends } => {
            let left = ends.saturating_duration_since(view.now).min(TURN_TIME).as_millis();
            let filled = (left * COUNTDOWN_WIDTH).div_ceil(TURN_TIME.as_millis()) as usize;
            let bar = format!("{:░<1$} {2} s", "█".repeat(filled), COUNTDOWN_WIDTH as usize, left.div_ceil(1000));
            (if client.is_yours(mark) { "Your turn" } else { "Their turn" }, Line::styled(bar, colour(mark)))
        }
        Phase::Result { winner: None, .. } => ("A draw", again("Press r for a rematch.")),
        Phase::Result { winner: Some(mark), .. } => {
            (if client.is_yours(mark) { "You win!" } else { "You lose" }, again("Press r for a rematch."))
        }
        Phase::Disconnected => ("Your opponent is gone", Line::raw("Press r to wait for another.")),
    };
    let pairing = client.pairing.iter().flat_map(|(mark, opponent)| {
        let side = |mark: Mark, who: &str| Span::styled(format!("{mark} {who}"), colour(mark));
        [side(*mark, "you"), Span::raw("  against  "), side(mark.other(), opponent.as_str())]
    });
    let score = format!("won {}, lost {}, drawn {}", client.score.wins, client.score.losses, client.score.draws);
    let news =
        Line::styled(&client.news, if client.news.starts_with("refused") { theme::PROBLEM } else { theme::FAINT });
    let gap = Line::default;
    vec![pairing.collect(), Line::styled(score, theme::FAINT), gap(), headline.bold().into(), below, gap(), news]
}
