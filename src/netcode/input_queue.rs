//! The server's end of numbered inputs: each is applied once, in order, and no faster than the server's own clock.
//!
//! A tick earns a player one input. Ticks in which none had arrived stay earned, so a player whose packets were held
//! up can catch up, while one who sends ten times as many only makes the queue longer.
//!
//! No two clocks agree, and a client's may be the faster. So while its inputs pile up, a hundred ticks earn one more.

use std::collections::VecDeque;

use super::{InputNumber, MAX_UNACKNOWLEDGED};

/// This many inputs may wait without being hurried. They smooth over the next late packet.
const CUSHION: usize = 2;
/// After the server's own stall, this many more a tick clear the longest queue in a second.
const MAX_EXTRA: usize = 2;
/// One in this many is 1%: far more than a real clock is off by, and all that a cheat can gain.
const CROWDED_TICKS_FOR_ONE_MORE: u32 = 100;

/// One player's inputs at the server, waiting for their ticks.
///
/// ```
/// use socketlab::netcode::{InputNumber, InputQueue};
///
/// let mut queue = InputQueue::default();
/// queue.receive(InputNumber(0), ['a']);
/// // The next message repeats what was not acknowledged.
/// queue.receive(InputNumber(0), ['a', 'b']);
///
/// assert_eq!(Vec::from_iter(queue.tick()), [(InputNumber(0), 'a')]);
/// // This goes into the snapshot, for the client's `Predictor::reconcile`.
/// assert_eq!(queue.next_number(), InputNumber(1));
/// ```
#[derive(Clone, Debug)]
pub struct InputQueue<Input> {
    waiting: VecDeque<Input>,
    /// The number of the first that waits.
    next: InputNumber,
    earned: usize,
    /// Ticks that the server itself skipped.
    owed: usize,
    /// Ticks at which the client was ahead, since those last earned an input.
    crowded_ticks: u32,
}

impl<Input> Default for InputQueue<Input> {
    fn default() -> Self {
        Self { waiting: VecDeque::new(), next: InputNumber(0), earned: 0, owed: 0, crowded_ticks: 0 }
    }
}

impl<Input> InputQueue<Input> {
    /// Takes a run of inputs that starts at number `first`. Most are repeats, and are skipped.
    pub fn receive(&mut self, first: InputNumber, inputs: impl IntoIterator<Item = Input>) {
        let expected = self.next.0 + self.waiting.len() as u32;
        // An honest client repeats all that is unacknowledged, so it never leaves a hole.
        if let Some(repeats) = expected.checked_sub(first.0) {
            let room = MAX_UNACKNOWLEDGED - self.waiting.len();
            self.waiting.extend(inputs.into_iter().skip(repeats as usize).take(room));
        }
    }

    /// The server has stalled, and skipped this many ticks. The inputs that piled up meanwhile are no cheating.
    ///
    /// Give it [`super::FixedStep::skipped`] before each `tick`, and they are applied within a second. Otherwise the
    /// client's [`super::Predictor`] works them off, by slowing its player for some seconds.
    pub fn make_up_for(&mut self, skipped_ticks: u32) {
        self.owed = (self.owed + skipped_ticks as usize).min(MAX_UNACKNOWLEDGED);
    }

    /// Call it once a tick. Gives the inputs to apply: one as a rule, none if none has come, and two to catch up.
    pub fn tick(&mut self) -> impl Iterator<Item = (InputNumber, Input)> {
        self.earned = (self.earned + 1 + self.allowance_for_drift()).min(MAX_UNACKNOWLEDGED);
        let wanted = if self.waiting.len() > CUSHION { 2 } else { 1 };
        let paid = wanted.min(self.earned).min(self.waiting.len());
        self.earned -= paid;

        let beyond_cushion = self.waiting.len().saturating_sub(paid + CUSHION);
        let extra = beyond_cushion.min(self.owed).min(MAX_EXTRA);
        self.owed -= extra;

        let first = self.next.0;
        let count = paid + extra;
        self.next.0 += count as u32;
        (first..).map(InputNumber).zip(self.waiting.drain(..count))
    }

    fn allowance_for_drift(&mut self) -> usize {
        if !self.is_ahead() {
            return 0;
        }
        self.crowded_ticks = (self.crowded_ticks + 1) % CROWDED_TICKS_FOR_ONE_MORE;
        if self.crowded_ticks == 0 { 1 } else { 0 }
    }

    /// Every input before this one has been applied.
    pub fn next_number(&self) -> InputNumber {
        self.next
    }

    /// Whether the client's clock has run ahead of ours. The queue makes up for 1% by itself.
    ///
    /// For more than that, send this in each snapshot, for the client to pass a pace of 0.95 or 1 to [`super::FixedStep::set_pace`].
    pub fn is_ahead(&self) -> bool {
        self.waiting.len() > CUSHION + self.earned + self.owed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn inputs_are_applied_once_in_order_and_at_most_1_percent_faster_than_ticks(
            ticks in vec(vec((0..200u32, 0..100u32), 0..4), 0..200),
        ) {
            let mut queue = InputQueue::default();
            let mut applied = 0;
            for (tick, messages) in (1..).zip(ticks) {
                for (first, count) in messages {
                    queue.receive(InputNumber(first), first..first + count);
                }
                for (number, input) in queue.tick() {
                    prop_assert_eq!((number.0, input), (applied, applied));
                    applied += 1;
                }
                prop_assert!(applied <= tick + tick / 100);
                prop_assert!(queue.waiting.len() <= MAX_UNACKNOWLEDGED);
            }
        }
    }
}
