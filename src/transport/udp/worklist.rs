//! The slots that need attention, so that a turn of the loop costs what is active and not what exists.

use std::collections::VecDeque;

/// A first-in, first-out queue that holds each slot at most once.
#[derive(Debug, Default)]
pub struct Worklist {
    queue: VecDeque<usize>,
    is_listed: Vec<bool>,
}

impl Worklist {
    #[inline]
    pub fn add(&mut self, slot: usize) {
        if self.is_listed.len() <= slot {
            self.is_listed.resize(slot + 1, false);
        }
        if !self.is_listed[slot] {
            self.is_listed[slot] = true;
            self.queue.push_back(slot);
        }
    }

    pub fn pop(&mut self) -> Option<usize> {
        let slot = self.queue.pop_front()?;
        self.is_listed[slot] = false;
        Some(slot)
    }

    pub fn len(&self) -> usize {
        self.queue.len()
    }
}
