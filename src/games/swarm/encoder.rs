//! What each player is sent, and how to avoid working it out for each.
//!
//! A delta depends on two things only: what the player has, and what the player should have. Most players of a room
//! agree on both, so each tick's [`SnapshotEncoder`] encodes a body once and hands it to everyone whom it fits.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::protocol::{Form, Savings};
use super::snapshot::{BASELINES, Snapshot};
use crate::games::tanks::battle::Battle;
use crate::games::tanks::rules::Point;
use crate::netcode::{Cell, Grid, History, Region, Row, Tick};

/// With interest management, a player sees at least this far in every direction.
pub const SIGHT: f32 = 512.0;
/// Room for this many rows is made at once, which is more than most views have.
const USUAL_ROWS: usize = 128;

/// The part of one tick's world that lies in a region.
struct View {
    region: Region,
    snapshot: Arc<Snapshot>,
}

/// What one player has been sent.
pub struct Baselines {
    sent: History<View>,
    /// The player's word. A lie gets them a delta that they cannot read, and harms nobody else.
    acknowledged: Tick,
}

impl Default for Baselines {
    fn default() -> Self {
        Self { sent: History::new(BASELINES), acknowledged: Tick(0) }
    }
}

impl Baselines {
    pub fn acknowledge(&mut self, tick: Tick) {
        self.acknowledged = self.acknowledged.max(tick);
        self.sent.forget_before(self.acknowledged);
    }

    pub fn sent(&self, tick: Tick) -> Option<&Snapshot> {
        self.sent.get(tick).map(|view| &*view.snapshot)
    }
}

/// One tick of one room, in every form that has been asked for so far.
pub struct SnapshotEncoder<'a> {
    battle: &'a Battle,
    savings: Savings,
    grid: Grid,
    pub world: Arc<Snapshot>,
    /// The cell of each row of `world`.
    tank_cells: Vec<Cell>,
    bullet_cells: Vec<Cell>,
    views: BTreeMap<Region, Arc<Snapshot>>,
    bodies: BTreeMap<Wanted, Arc<[u8]>>,
}

/// All that a body depends on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Wanted {
    /// Its tick and its region.
    baseline: Option<(Tick, Region)>,
    region: Region,
}

impl<'a> SnapshotEncoder<'a> {
    pub fn new(battle: &'a Battle, now: Tick, savings: Savings) -> Self {
        let grid = Grid::new(battle.field.side(), SIGHT);
        let world = Arc::new(Snapshot::quantise(now, battle.tanks(), battle.bullets()));
        let cell = |place: Point| grid.cell_at(place.x, place.y);
        Self {
            battle,
            savings,
            grid,
            tank_cells: battle.tanks().map(|state| cell(state.tank.pose.at)).collect(),
            bullet_cells: battle.bullet_places(now).map(cell).collect(),
            views: BTreeMap::from([(grid.everywhere(), world.clone())]),
            world,
            bodies: BTreeMap::new(),
        }
    }

    /// The next snapshot for the player whose tank is `at`.
    pub fn next_for(&mut self, baselines: &mut Baselines, at: Point) -> (Form, Arc<[u8]>) {
        let region = match self.savings {
            Savings::Near => self.grid.around(self.grid.cell_at(at.x, at.y)),
            _ => self.grid.everywhere(),
        };
        let snapshot = self.snapshot_of(region);
        // Not the last snapshot that was sent, which may be lost, but the last that is known to have arrived.
        let baseline = if self.savings >= Savings::Deltas { baselines.sent.get(baselines.acknowledged) } else { None };
        let form = match baseline {
            Some(baseline) => Form::Delta((snapshot.tick.0 - baseline.snapshot.tick.0) as u8),
            None if self.savings == Savings::Full => Form::Full,
            None => Form::Quantised,
        };
        let wanted = Wanted { baseline: baseline.map(|view| (view.snapshot.tick, view.region)), region };
        let body = self.bodies.entry(wanted).or_insert_with(|| match form {
            Form::Full => postcard::to_vec(&self.battle.world()).expect("it is plain data").into(),
            _ => snapshot.encode(baseline.map(|view| &*view.snapshot), &self.battle.field).into(),
        });
        baselines.sent.push(snapshot.tick, View { region, snapshot });
        (form, body.clone())
    }

    fn snapshot_of(&mut self, region: Region) -> Arc<Snapshot> {
        let snapshot = self.views.entry(region).or_insert_with(|| {
            let tanks = rows_within(region, &self.world.tanks, &self.tank_cells);
            let bullets = rows_within(region, &self.world.bullets, &self.bullet_cells);
            Arc::new(Snapshot { tick: self.world.tick, tanks, bullets })
        });
        snapshot.clone()
    }
}

fn rows_within(region: Region, rows: &[Row<4>], cells: &[Cell]) -> Vec<Row<4>> {
    let mut near = Vec::with_capacity(rows.len().min(USUAL_ROWS));
    for (row, cell) in rows.iter().zip(cells) {
        if region.contains(*cell) {
            near.push(*row);
        }
    }
    near
}
