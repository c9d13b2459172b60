//! The best times, as the server knows them. A time stays here until the disk has said that it is safe.

use std::sync::Arc;

use super::protocol::Table;
use super::score_file::{Score, TABLE_SIZE, best};

/// Adds these scores, which may be none, to the stored table and returns it. It is slow, and may fail.
pub type Store = Arc<dyn Fn(&[Score]) -> Result<Vec<Score>, String> + Send + Sync>;

pub struct Ranking {
    store: Store,
    stored: Vec<Score>,
    unsaved: Vec<Score>,
    /// What the visit that is under way took along. There is one at a time, so a slow disk builds no queue.
    saving: Option<Vec<Score>>,
    wants_visit: bool,
    failure: Option<String>,
}

impl Ranking {
    pub fn new(store: Store) -> Self {
        Self { store, stored: Vec::new(), unsaved: Vec::new(), saving: None, wants_visit: true, failure: None }
    }

    fn scores(&self) -> impl Iterator<Item = &Score> {
        self.stored.iter().chain(self.saving.iter().flatten()).chain(&self.unsaved)
    }

    /// Returns its place, if it has one. Of two equal times, the earlier is the better.
    pub fn enter(&mut self, score: Score) -> Option<u8> {
        let place = 1 + self.scores().filter(|known| known.time <= score.time).count();
        self.unsaved = best(self.unsaved.iter().chain([&score]));
        self.refresh();
        (place <= TABLE_SIZE).then_some(place as u8)
    }

    /// Asks for a visit to the disk, which also tries again to save what failed before.
    pub fn refresh(&mut self) {
        self.wants_visit = true;
    }

    /// The slow work that is due, if any. Its result goes to [`Self::visited`].
    pub fn next_visit(&mut self) -> Option<impl FnOnce() -> Result<Vec<Score>, String> + use<>> {
        if self.saving.is_some() || !std::mem::take(&mut self.wants_visit) {
            return None;
        }
        let (store, scores) = (self.store.clone(), self.saving.insert(std::mem::take(&mut self.unsaved)).clone());
        Some(move || store(&scores))
    }

    pub fn visited(&mut self, result: Result<Vec<Score>, String>) -> Table {
        let taken = self.saving.take().unwrap_or_default();
        match result {
            Ok(stored) => (self.stored, self.failure) = (stored, None),
            Err(why) => {
                self.unsaved = best(taken.iter().chain(&self.unsaved));
                if self.failure.as_ref() != Some(&why) {
                    log::warn!(target: "server", why; "unsaved");
                }
                self.failure = Some(why);
            }
        }
        let rows = best(self.scores()).into_iter().map(|score| (score.name, score.time)).collect();
        Table { rows, disk_failed: self.failure.is_some() }
    }
}
