//! Reconciliation: the server's word is true but old, so start from it and replay what the server has yet to hear.
//!
//! ```text
//! your inputs     … 41  42  43  44  45  46
//! the server says "after 42 you were here"
//! you replay              └▶ 43  44  45  46 ─▶ where you are now
//! ```
//!
//! If the prediction was right, the replay ends exactly where you already were. If not, the difference is a
//! *correction*, and [`Fade`] spreads it over a few frames.

use std::time::{Duration, Instant};

use super::{InputNumber, Predictor};

impl<State, Input> Predictor<State, Input> {
    /// `truth` is the server's state after every input before `next`. Returns the prediction that it replaces.
    pub fn reconcile(&mut self, truth: State, next: InputNumber, step: impl Fn(&mut State, &Input)) -> State {
        self.acknowledge(next);
        let predicted = std::mem::replace(&mut self.state, truth);
        for input in &self.unacknowledged {
            step(&mut self.state, input);
        }
        predicted
    }
}

/// What is left of past corrections, to add to what you draw. The game itself uses the corrected state at once.
///
/// ```
/// use socketlab::netcode::Fade;
/// use std::time::{Duration, Instant};
///
/// let now = Instant::now();
/// let half_life = Duration::from_millis(100);
/// let mut fade = Fade::new(half_life);
/// // You were drawn at x = 50, and the replay puts you at 42.
/// fade.add([50.0 - 42.0], now);
/// assert_eq!(42.0 + fade.offset(now)[0], 50.0);
/// assert_eq!(42.0 + fade.offset(now + half_life)[0], 46.0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Fade<const N: usize> {
    half_life: Duration,
    last: Option<(Instant, [f32; N])>,
}

impl<const N: usize> Fade<N> {
    pub fn new(half_life: Duration) -> Self {
        Self { half_life, last: None }
    }

    /// `error` is the old prediction less the new one, so that at first the picture does not move at all.
    pub fn add(&mut self, error: [f32; N], now: Instant) {
        let left = self.offset(now);
        self.last = Some((now, std::array::from_fn(|index| left[index] + error[index])));
    }

    pub fn offset(&self, now: Instant) -> [f32; N] {
        let Some((at, offset)) = self.last else { return [0.0; N] };
        let half_lives = now.saturating_duration_since(at).div_duration_f32(self.half_life);
        let share = 0.5f32.powf(half_lives);
        offset.map(|part| part * share)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replay_changes_the_prediction_only_by_what_the_server_did_differently() {
        let step = |place: &mut i32, input: &i32| *place += input;
        let mut predictor = Predictor::default();
        for input in [1, 2, 4, 8] {
            predictor.predict(input, step);
        }
        assert_eq!(predictor.reconcile(3, InputNumber(2), step), 15);
        assert_eq!(predictor.state, 15);
        assert_eq!(predictor.reconcile(3, InputNumber(3), step), 15);
        assert_eq!(predictor.state, 11);
        predictor.acknowledge(InputNumber(u32::MAX));
        assert_eq!(predictor.next_number(), InputNumber(4));
    }

    #[test]
    fn a_correction_starts_unseen_and_fades_in() {
        let start = Instant::now();
        let half_life = Duration::from_millis(100);
        let mut fade = Fade::new(half_life);
        fade.add([8.0], start);
        fade.add([4.0], start + half_life);
        assert_eq!([1, 2, 3].map(|halves| fade.offset(start + half_life * halves)), [[8.0], [4.0], [2.0]]);
    }
}
