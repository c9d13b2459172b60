//! Prediction: do at once what the server will do when your input reaches it.
//!
//! It works only if both ends run the same function on the same inputs. So inputs are numbered, and each is kept, and
//! sent again in every message, until the server says that it has been applied.

use std::collections::VecDeque;

use super::backlog::Backlog;

/// Counts a client's inputs from 0. At 30 a second it lasts for four years.
///
/// ```
/// use socketlab::netcode::{InputNumber, Predictor};
///
/// let mut predictor = Predictor::<(), char>::default();
/// predictor.predict('w', |_, _| {});
/// assert_eq!(predictor.next_number(), InputNumber(1));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct InputNumber(pub u32);

/// The most inputs that may be on their way. A client that is this far ahead of the server waits.
pub const MAX_UNACKNOWLEDGED: usize = 60;

/// Your own player at the client: where it should be by now, and the inputs that the server has yet to confirm.
///
/// ```
/// use socketlab::netcode::{InputNumber, Predictor};
///
/// fn walk(place: &mut i32, step: &i32) {
///     *place += step;
/// }
/// let mut you = Predictor::default();
/// for step in [1, 1, 1] {
///     you.predict(step, walk);
/// }
/// assert_eq!(you.state, 3);
///
/// // The server has applied the first input, and something pushed you to 5. The other two are replayed from there.
/// you.reconcile(5, InputNumber(1), walk);
/// assert_eq!(you.state, 7);
/// assert_eq!(you.unacknowledged().1.len(), 2);
/// ```
#[derive(Clone, Debug)]
pub struct Predictor<State, Input> {
    /// Where your inputs so far should lead.
    pub state: State,
    pub(super) unacknowledged: VecDeque<Input>,
    oldest: InputNumber,
    backlog: Backlog,
}

impl<State: Default, Input> Default for Predictor<State, Input> {
    fn default() -> Self {
        Self::new(State::default())
    }
}

impl<State, Input> Predictor<State, Input> {
    /// Starts from `state`, which the first snapshot will replace.
    pub fn new(state: State) -> Self {
        Self { state, unacknowledged: VecDeque::new(), oldest: InputNumber(0), backlog: Backlog::default() }
    }

    /// Ask before each `predict`. Standing still is better than dropping an input that has already been shown.
    ///
    /// For a few seconds after the server has stalled it may say no to one in three, until the lag has gone.
    pub fn has_room(&self) -> bool {
        self.unacknowledged.len() < self.backlog.room()
    }

    /// Applies `input` with `step`, the function that the server will use, and keeps it.
    pub fn predict(&mut self, input: Input, step: impl FnOnce(&mut State, &Input)) {
        step(&mut self.state, &input);
        self.unacknowledged.push_back(input);
    }

    /// The number that the next input will get.
    pub fn next_number(&self) -> InputNumber {
        InputNumber(self.oldest.0 + self.unacknowledged.len() as u32)
    }

    /// What to send: the number of the oldest input that the server may not have, and all from there on.
    pub fn unacknowledged(&self) -> (InputNumber, &VecDeque<Input>) {
        (self.oldest, &self.unacknowledged)
    }

    /// The server has applied every input before `next`.
    pub fn acknowledge(&mut self, next: InputNumber) {
        let claimed = next.0.saturating_sub(self.oldest.0) as usize;
        let confirmed = claimed.min(self.unacknowledged.len());
        if confirmed > 0 {
            self.unacknowledged.drain(..confirmed);
            self.oldest.0 += confirmed as u32;
            self.backlog.on_confirmed(confirmed, self.unacknowledged.len());
        }
    }
}
