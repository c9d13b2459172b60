//! The best times, as the server knows them. A time stays here until the disk has said that it is safe.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::protocol::{Finish, Table};
use super::score_file::{Score, best};
use crate::multiplayer::PlayerId;

/// How long after a failed save the next is tried.
const RETRY: Duration = Duration::from_secs(5);

/// Adds these scores, which may be none, to the stored table and returns it. It is slow, and may fail.
pub type Store = Arc<dyn Fn(&[Score]) -> Result<Vec<Score>, String> + Send + Sync>;

/// Times on their way to the disk, and the pilots who are waiting to hear their places.
#[derive(Default)]
struct Batch {
    scores: Vec<Score>,
    pilots: Vec<(PlayerId, Score)>,
}

pub struct Ranking {
    store: Store,
    stored: Vec<Score>,
    unsaved: Batch,
    /// What the visit that is under way took along. There is one at a time, so a slow disk builds no queue.
    saving: Option<Batch>,
    wants_visit: bool,
    pub retry_at: Option<Instant>,
    failure: Option<String>,
}

impl Ranking {
    pub fn new(store: Store) -> Self {
        let unsaved = Batch::default();
        Self { store, stored: Vec::new(), unsaved, saving: None, wants_visit: true, retry_at: None, failure: None }
    }

    /// The pilot hears of a place only from [`Self::visited`], once the time is saved.
    pub fn enter(&mut self, pilot: PlayerId, score: Score) {
        self.unsaved.scores = best(self.unsaved.scores.iter().chain([&score]));
        self.unsaved.pilots.push((pilot, score));
        self.refresh();
    }

    /// Asks for a visit to the disk, which also tries again to save what failed before.
    pub fn refresh(&mut self) {
        self.wants_visit = true;
    }

    /// The slow work that is due, if any. Its result goes to [`Self::visited`].
    pub fn next_visit(&mut self, now: Instant) -> Option<impl FnOnce() -> Result<Vec<Score>, String> + use<>> {
        if self.retry_at.is_some_and(|at| at <= now) {
            self.retry_at = None;
            self.wants_visit = true;
        }
        if self.saving.is_some() || !self.wants_visit {
            return None;
        }
        self.wants_visit = false;
        let batch = std::mem::take(&mut self.unsaved);
        let scores = batch.scores.clone();
        self.saving = Some(batch);
        let store = self.store.clone();
        Some(move || store(&scores))
    }

    /// Returns the table to show, and how each waiting pilot did.
    pub fn visited(&mut self, result: Result<Vec<Score>, String>, now: Instant) -> (Table, Vec<(PlayerId, Finish)>) {
        let taken = self.saving.take().unwrap_or_default();
        match result {
            Ok(stored) => {
                self.stored = stored;
                self.failure = None;
            }
            Err(why) => {
                self.unsaved.scores = best(taken.scores.iter().chain(&self.unsaved.scores));
                self.retry_at = (!self.unsaved.scores.is_empty()).then_some(now + RETRY);
                if self.failure.as_ref() != Some(&why) {
                    log::warn!(target: "server", why; "unsaved");
                }
                self.failure = Some(why);
            }
        }
        let finishes = taken.pilots.into_iter().map(|(pilot, score)| {
            let place = self.stored.iter().position(|stored| *stored == score).map(|index| index as u8 + 1);
            (pilot, Finish { time: score.time, place })
        });
        let rows = best(self.stored.iter().chain(&self.unsaved.scores));
        let rows = rows.into_iter().map(|score| (score.name, score.time)).collect();
        (Table { rows, disk_failed: self.failure.is_some() }, finishes.collect())
    }

    /// The last try, when the server has stopped. An error has the times themselves, so that they can be typed in.
    pub fn save_what_is_left(&mut self) -> Result<(), String> {
        let scores = std::mem::take(&mut self.unsaved.scores);
        if scores.is_empty() {
            return Ok(());
        }
        let Err(why) = (self.store)(&scores) else { return Ok(()) };
        let lines = scores.iter().map(|score| format!("\n{},{},{}", score.name, score.time.0, score.when));
        Err(format!("{why}. These times are not saved; add their lines to that file:{}", String::from_iter(lines)))
    }
}
