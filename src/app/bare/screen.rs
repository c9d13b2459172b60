//! The log as two columns: the client's calls on the left, the server's on the right, and the link's drops between.

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::call_log::{CallLog, Calls};
use crate::app::logging::{Entry, tail};
use crate::app::ui::frame::draw_heading;
use crate::app::ui::{Input, theme};
use crate::transport::TransportKind;

const PAGE: usize = 10;
/// Keys that the log needs and a narrow column has no room for.
const LEFT_OUT: [&str; 6] = ["conn", "offset", "n", "token", "proto", "cause"];

pub struct CallScreen {
    /// How many of the newest lines are hidden below.
    scroll: usize,
    /// The client and the server, if they are in this process.
    ends: [Option<Counted>; 2],
    transport: TransportKind,
}

struct Counted {
    log: CallLog,
    /// From before you last sent.
    before: Calls,
}

impl CallScreen {
    pub fn new(ends: [Option<CallLog>; 2], transport: TransportKind) -> Self {
        let ends = ends.map(|log| log.map(|log| Counted { log, before: Calls::default() }));
        Self { scroll: 0, ends, transport }
    }

    pub fn count_from_now(&mut self) {
        for end in self.ends.iter_mut().flatten() {
            end.before = end.log.calls();
        }
    }

    fn heading(&self, who: &str, end: &Option<Counted>) -> String {
        let Some(Counted { log, before }) = end else { return who.to_owned() };
        let calls = log.calls();
        let sends = calls.sends - before.sends;
        let receives = calls.receives - before.receives;
        match self.transport {
            TransportKind::Tcp => format!("{who}  writes: {sends}  reads: {receives}"),
            TransportKind::Udp => format!("{who}  sent: {sends}  received: {receives}"),
        }
    }

    pub fn input(&mut self, input: Input) {
        self.scroll = match input {
            Input::Press(KeyCode::Up) => self.scroll + 1,
            Input::Press(KeyCode::PageUp) => self.scroll + PAGE,
            Input::Press(KeyCode::Down) => self.scroll.saturating_sub(1),
            Input::Press(KeyCode::PageDown) => self.scroll.saturating_sub(PAGE),
            _ => self.scroll,
        };
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect) {
        let [left, right] = Layout::horizontal([Constraint::Fill(1); 2]).spacing(1).areas(area);
        let [client, server] = &self.ends;
        let left = draw_heading(frame, left, &self.heading("client", client));
        let right = draw_heading(frame, right, &self.heading("server", server));
        let mut calls = tail::all();
        calls.retain(|call| call.who != "run");
        let height = usize::from(left.height);
        self.scroll = self.scroll.min(calls.len().saturating_sub(height));
        let end = calls.len() - self.scroll;
        let shown = &calls[end.saturating_sub(height)..end];
        for (call, (left, right)) in shown.iter().zip(left.rows().zip(right.rows())) {
            let text = call.brief(&LEFT_OUT);
            match call.who.as_str() {
                "link" => frame.render_widget(Line::styled(text, theme::PROBLEM).centered(), left.union(right)),
                "server" => frame.render_widget(Line::styled(text, style_of(call)), right),
                "bot" => frame.render_widget(Line::styled(format!("bot: {text}"), theme::FAINT), left),
                _ => frame.render_widget(Line::styled(text, style_of(call)), left),
            }
        }
    }
}

fn style_of(call: &Entry) -> Style {
    match call.what.as_str() {
        "no_reply" => theme::PROBLEM,
        "poll" => theme::FAINT,
        _ if call.value("result") == Some("WouldBlock") => theme::FAINT,
        "write" | "send_to" => theme::BLUE.into(),
        "read" | "recv_from" => theme::GREEN.into(),
        _ => Style::new(),
    }
}
