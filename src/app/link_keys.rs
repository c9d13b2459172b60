//! The keys that change the link while you play. They need Ctrl, so that they also work in a text field.

use std::time::Duration;

use ratatui::text::{Line, Span};

use crate::app::ui::{frame, theme};
use crate::link::{Change, Direction, Link, LinkSpec, Wire};

const DELAYS_MS: [u64; 5] = [10, 25, 50, 100, 200];
const LOSSES: [f64; 4] = [0.02, 0.05, 0.1, 0.3];

pub const HELP: &str = "The link: Ctrl-D steps through delays, Ctrl-L through loss rates, and Ctrl-X pulls the cable \
    or plugs it back in. Each applies to both directions.";

pub struct LinkKeys<'a> {
    wire: &'a Wire,
    /// The link as it was when the cable was pulled.
    pulled: Option<[LinkSpec; 2]>,
}

impl<'a> LinkKeys<'a> {
    pub fn new(wire: &'a Wire) -> Self {
        Self { wire, pulled: None }
    }

    /// A script may have replaced the link since, and so plugged the cable back in.
    fn unplugged(&self) -> Option<[LinkSpec; 2]> {
        self.pulled.filter(|_| self.wire.specs().iter().all(|spec| spec.loss == 1.0))
    }

    /// Each key takes the next step up, and from the top goes back to none.
    pub fn press(&mut self, key: char) {
        let unplugged = self.unplugged();
        let [up, down] = unplugged.unwrap_or_else(|| self.wire.specs());
        let specs = match key {
            'd' => {
                let mut delays = DELAYS_MS.into_iter().map(Duration::from_millis);
                let delay = delays.find(|&delay| delay > up.delay.max(down.delay)).unwrap_or_default();
                [up, down].map(|spec| LinkSpec { delay, jitter: spec.jitter.min(delay), ..spec })
            }
            'l' => {
                let loss = LOSSES.into_iter().find(|&loss| loss > up.loss.max(down.loss)).unwrap_or_default();
                [up, down].map(|spec| LinkSpec { loss, ..spec })
            }
            'x' => [up, down],
            _ => return,
        };
        let was_out = unplugged.is_some();
        let is_out = if key == 'x' { !was_out } else { was_out };
        self.pulled = is_out.then_some(specs);
        for (direction, spec) in Direction::BOTH.into_iter().zip(specs) {
            let spec = LinkSpec { loss: if is_out { 1.0 } else { spec.loss }, ..spec };
            self.wire.change(Change { direction: Some(direction), spec });
        }
        log::info!(target: "link", link:% = Link::of(specs), cable = if is_out { "out" } else { "in" }; "changed");
    }

    pub fn line(&self) -> Line<'static> {
        let mut line = frame::key_line("^D delay  ^L loss  ^X cable");
        line.push_span(format!("{} wire: ", self.wire.kind()));
        let state = match self.unplugged() {
            Some(_) => Span::styled("the cable is out", theme::PROBLEM),
            None => Span::raw(Link::of(self.wire.specs()).to_string()),
        };
        line.push_span(state);
        line
    }
}
