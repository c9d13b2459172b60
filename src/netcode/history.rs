//! The last few ticks' worth of something. Deltas look up their baselines in it, and lag compensation its targets.

use std::collections::VecDeque;

use super::Tick;

/// One value for each of the last few ticks.
///
/// ```
/// use socketlab::netcode::{History, Tick};
///
/// let mut history = History::new(2);
/// for (tick, place) in [(1, 10.0), (2, 11.0), (4, 13.0)] {
///     history.push(Tick(tick), place);
/// }
/// assert_eq!([1, 2, 3].map(|tick| history.get(Tick(tick))), [None, Some(&11.0), None]);
/// ```
#[derive(Clone, Debug)]
pub struct History<T> {
    /// Oldest first. Ticks may be missing.
    entries: VecDeque<(Tick, T)>,
    most: usize,
}

impl<T> History<T> {
    /// Keeps the newest `most` entries.
    pub fn new(most: usize) -> Self {
        Self { entries: VecDeque::new(), most }
    }

    /// An entry that is not the newest is dropped.
    pub fn push(&mut self, tick: Tick, value: T) {
        if self.newest().is_none_or(|(newest, _)| tick > newest) {
            if self.entries.len() >= self.most {
                self.entries.pop_front();
            }
            self.entries.push_back((tick, value));
        }
    }

    pub fn get(&self, tick: Tick) -> Option<&T> {
        let index = self.entries.binary_search_by_key(&tick, |(tick, _)| *tick).ok()?;
        Some(&self.entries[index].1)
    }

    pub fn newest(&self) -> Option<(Tick, &T)> {
        self.entries.back().map(|(tick, value)| (*tick, value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.entries.iter_mut().map(|(_, value)| value)
    }

    pub fn forget_before(&mut self, tick: Tick) {
        while self.entries.front().is_some_and(|(oldest, _)| *oldest < tick) {
            self.entries.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(history: &History<u32>) -> Vec<u32> {
        (0..9).filter_map(|tick| history.get(Tick(tick)).copied()).collect()
    }

    #[test]
    fn it_keeps_only_the_newest_entries_in_order() {
        let mut history = History::new(3);
        for tick in [1, 2, 5, 4, 7, 8] {
            history.push(Tick(tick), tick);
        }
        assert_eq!(kept(&history), [5, 7, 8]);
        history.forget_before(Tick(8));
        assert_eq!(kept(&history), [8]);
    }
}
