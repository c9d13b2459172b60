//! One line of editable text. Wide characters take two columns, so the cursor is placed by width and not by count.

use crossterm::event::Event;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::Paragraph;
use tui_input::backend::crossterm::EventHandler;

#[derive(Default)]
pub struct TextField(tui_input::Input);

impl TextField {
    pub fn new(text: impl Into<String>) -> Self {
        Self(tui_input::Input::new(text.into()))
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    /// Applies a key. Returns whether it was one that edits or moves.
    pub fn edit(&mut self, event: &Event) -> bool {
        self.0.handle_event(event).is_some()
    }

    pub fn draw(&self, frame: &mut Frame, area: Rect, focused: bool) {
        if area.is_empty() {
            return;
        }
        let scroll = self.0.visual_scroll(usize::from(area.width) - 1);
        frame.render_widget(Paragraph::new(self.text()).scroll((0, scroll as u16)), area);
        if focused {
            let column = self.0.visual_cursor().saturating_sub(scroll) as u16;
            frame.set_cursor_position((area.x + column, area.y));
        }
    }
}
