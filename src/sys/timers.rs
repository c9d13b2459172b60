//! Thousands of deadlines, of which only the nearest matters.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Instant;

/// One alarm for each slot, so that a turn of the loop costs what is due and not what exists.
///
/// An alarm only ever moves earlier. One that rings too soon is harmless: its owner finds nothing to do and sets it
/// again. That is cheaper than moving it for every packet.
#[derive(Debug, Default)]
pub struct Timers {
    heap: BinaryHeap<Reverse<(Instant, usize)>>,
    /// The alarm that counts for each slot. Other heap entries for the slot are leftovers.
    set_for: Vec<Option<Instant>>,
}

impl Timers {
    /// Makes sure that `slot` rings no later than `at`.
    pub fn ring_by(&mut self, slot: usize, at: Instant) {
        if self.set_for.len() <= slot {
            self.set_for.resize(slot + 1, None);
        }
        if self.set_for[slot].is_none_or(|set| at < set) {
            self.set_for[slot] = Some(at);
            self.heap.push(Reverse((at, slot)));
        }
    }

    /// Takes a slot whose alarm is due.
    pub fn pop_due(&mut self, now: Instant) -> Option<usize> {
        while let Some(&Reverse((at, slot))) = self.heap.peek()
            && at <= now
        {
            self.heap.pop();
            if self.set_for[slot] == Some(at) {
                self.set_for[slot] = None;
                return Some(slot);
            }
        }
        None
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.heap.peek().map(|Reverse((at, _))| *at)
    }
}

/// The nearest of several deadlines, where `None` is never.
pub fn earliest(deadlines: impl IntoIterator<Item = Option<Instant>>) -> Option<Instant> {
    deadlines.into_iter().flatten().min()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn a_slot_rings_once_at_its_earliest_alarm() {
        let start = Instant::now();
        let mut timers = Timers::default();
        let at = |seconds| start + Duration::from_secs(seconds);
        for seconds in [5, 2, 9] {
            timers.ring_by(3, at(seconds));
        }
        assert_eq!(timers.pop_due(at(1)), None);
        assert_eq!(timers.pop_due(at(2)), Some(3));
        assert_eq!(timers.pop_due(at(10)), None);
        assert_eq!(timers.next_deadline(), None);
    }
}
