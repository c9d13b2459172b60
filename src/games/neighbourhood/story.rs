//! The packets that have crossed, as few enough lines to follow: one that is like an earlier one only adds to its count.

use std::net::IpAddr;
use std::time::Duration;

use super::model::Neighbourhood;
use crate::link::TurnedAway;
use crate::meet::describe;

const LINES_KEPT: usize = 64;

/// In their order across the screen.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Party {
    Ann,
    Rendezvous,
    You,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossing {
    pub from: Party,
    pub to: Party,
    pub what: &'static str,
    pub fate: Result<(), TurnedAway>,
}

pub struct StoryLine {
    pub crossing: Crossing,
    pub first_at: Duration,
    /// How often it has happened.
    pub count: u32,
}

#[derive(Default)]
pub struct Story {
    /// Oldest first.
    pub lines: Vec<StoryLine>,
}

impl Story {
    /// Takes in what has crossed since the last call, and returns the new lines in words.
    pub fn follow(&mut self, model: &Neighbourhood) -> Vec<String> {
        let [anns, yours] = model.homes.map(|home| model.sim.with_router(home, |router| router.public));
        let party = |ip: IpAddr| {
            if ip == anns {
                Party::Ann
            } else if ip == yours {
                Party::You
            } else {
                Party::Rendezvous
            }
        };
        let mut news = Vec::new();
        for passage in model.sim.take_passages() {
            let from = party(passage.from.ip());
            let to = party(passage.to.ip());
            let what = describe(&passage.datagram);
            let is_to_nobody = to == Party::Rendezvous && model.rendezvous.is_none();
            let fate = if is_to_nobody { Err(TurnedAway::NoMapping) } else { passage.fate };
            let crossing = Crossing { from, to, what, fate };
            if let Some(earlier) = self.lines.iter_mut().find(|line| line.crossing == crossing) {
                earlier.count += 1;
                continue;
            }
            let ms = passage.at.as_millis();
            let fate = match fate {
                Ok(()) => "in".to_owned(),
                Err(why) => format!("turned away: {why}"),
            };
            log::info!(target: "link", ms, from:% = passage.from, to:% = passage.to, what, fate; "crossing");
            news.push(format!("{ms:>5} ms  {from:?} to {to:?}: {what} ({fate})"));
            self.lines.push(StoryLine { crossing, first_at: passage.at, count: 1 });
        }
        self.lines.drain(..self.lines.len().saturating_sub(LINES_KEPT));
        news
    }
}
