//! Working off the inputs that piled up at a server while it stood still.
//!
//! A server applies one a tick, and the client makes one a tick, so by itself that pile would stay, as lag. The client
//! knows how many it had on their way before the silence. Until it is back at that, it has ever less room for more.

use super::MAX_UNACKNOWLEDGED;

/// This many inputs with none confirmed are a silence. A server catches up with a shorter stall by itself.
const SILENCE: usize = 8;
/// This many more on their way than before is as good as none.
const SLACK: usize = 2;
/// The room shrinks by one for so many confirmed inputs. A server that is catching up clears the pile faster than that.
const CONFIRMED_FOR_ONE_LESS: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Backlog {
    /// How many were left after the latest confirmation.
    usual: Option<usize>,
    recovery: Option<Recovery>,
}

#[derive(Clone, Copy, Debug)]
struct Recovery {
    target: usize,
    confirmed: usize,
}

impl Backlog {
    /// How many inputs may be unacknowledged now.
    pub fn room(&self) -> usize {
        MAX_UNACKNOWLEDGED - self.recovery.map_or(0, |recovery| recovery.confirmed / CONFIRMED_FOR_ONE_LESS)
    }

    /// The server has just confirmed some inputs, and others are `left`.
    pub fn on_confirmed(&mut self, confirmed: usize, left: usize) {
        let usual = self.usual;
        self.usual = Some(left);
        let Some(usual) = usual else { return };
        let ends_a_silence = confirmed + left >= usual + SILENCE;
        if ends_a_silence {
            let target = self.recovery.map_or(usual + SLACK, |recovery| recovery.target);
            self.recovery = Some(Recovery { target, confirmed: 0 });
        } else if let Some(recovery) = &mut self.recovery {
            recovery.confirmed = (recovery.confirmed + confirmed).min(CONFIRMED_FOR_ONE_LESS * MAX_UNACKNOWLEDGED);
        }
        if self.recovery.is_some_and(|recovery| left <= recovery.target) {
            self.recovery = None;
        }
    }
}
