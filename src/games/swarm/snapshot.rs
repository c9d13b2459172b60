//! The world as it is sent: two tables of whole numbers, which `netcode/delta.rs` packs.
//!
//! ```text
//! tank     id                       x  y  angle:8  tally:24       tally = score × 16 + lives
//! bullet   id = owner × 16 + count  x  y  angle:8  born:6         where and when it was born, not where it is
//! ```
//!
//! To *quantise* is to round to a step that nobody can see: here 1 unit, and 1/256 of a turn. `x` and `y` then take
//! only the bits that the field needs. A bullet's row never changes, so deltas mention it twice in its life.

use crate::games::tanks::field::Field;
use crate::games::tanks::protocol::MAX_TANKS;
use crate::games::tanks::rules::{ANGLE_BITS, BULLETS_EACH, Pose, TANK_STEP, Tank, TankId};
use crate::games::tanks::world::{BulletState, TankState, World};
use crate::multiplayer::from_postcard;
use crate::netcode::{BitReader, BitWriter, Layout, Row, Tick};

/// How many ticks old a baseline can be.
pub const BASELINES: usize = 32;
const LIVES_BITS: u32 = 4;
const SCORE_BITS: u32 = 20;
const MAX_SCORE: u32 = (1 << SCORE_BITS) - 1;
/// A bullet lives for fewer than 64 ticks, so the end of the tick's number is enough.
const BORN_BITS: u32 = 6;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub tick: Tick,
    pub tanks: Vec<Row<4>>,
    pub bullets: Vec<Row<4>>,
}

fn row(id: u16, pose: Pose, last: u32) -> Row<4> {
    let [x, y, angle] = pose.quantised();
    Row { id: id.into(), fields: [x, y, angle, last] }
}

impl Snapshot {
    /// Both lists are in rising order of id.
    pub fn quantise(
        tick: Tick,
        tanks: impl Iterator<Item = TankState>,
        bullets: impl Iterator<Item = BulletState>,
    ) -> Self {
        let tally = |state: &TankState| (state.score.min(MAX_SCORE) << LIVES_BITS) | u32::from(state.tank.lives);
        Self {
            tick,
            tanks: tanks.map(|state| row(state.id.0, state.tank.pose, tally(&state))).collect(),
            bullets: bullets.map(|bullet| row(bullet.id, bullet.birth, bullet.born.0 % (1 << BORN_BITS))).collect(),
        }
    }

    /// Back to chapter 9's floats.
    pub fn world(&self) -> World {
        let bullet = |&Row { id, fields: [x, y, angle, born] }: &Row<4>| {
            let age = self.tick.0.wrapping_sub(born) % (1 << BORN_BITS);
            let born = Tick(self.tick.0.saturating_sub(age));
            BulletState { id: id as u16, birth: Pose::from_quantised([x, y, angle]), born }
        };
        World { tanks: self.tanks.iter().map(tank_state).collect(), bullets: self.bullets.iter().map(bullet).collect() }
    }

    /// With no baseline, the whole snapshot.
    pub fn encode(&self, baseline: Option<&Self>, field: &Field) -> Vec<u8> {
        let nothing = Self { tick: self.tick, ..Self::default() };
        let baseline = baseline.unwrap_or(&nothing);
        let [tanks, bullets] = layouts(field, self.tick.0 - baseline.tick.0);
        let mut out = BitWriter::with_capacity(4 * self.tanks.len() + 32);
        tanks.encode(&baseline.tanks, &self.tanks, &mut out);
        bullets.encode(&baseline.bullets, &self.bullets, &mut out);
        out.finish()
    }

    pub fn decode(tick: Tick, body: &[u8], baseline: Option<&Self>, field: &Field) -> Option<Self> {
        let nothing = Self { tick, ..Self::default() };
        let baseline = baseline.unwrap_or(&nothing);
        let [tanks, bullets] = layouts(field, tick.0.checked_sub(baseline.tick.0)?);
        let mut bits = BitReader::new(body);
        let tanks = tanks.decode(&baseline.tanks, &mut bits)?;
        let bullets = bullets.decode(&baseline.bullets, &mut bits)?;
        bits.is_finished().then_some(Self { tick, tanks, bullets })
    }

    /// Reads the form with no savings at all: chapter 9's world, floats and all.
    pub fn decode_full(tick: Tick, body: &[u8]) -> Option<Self> {
        let World { tanks, bullets } = from_postcard(body).ok()?;
        let snapshot = Self::quantise(tick, tanks.into_iter(), bullets.into_iter());
        let is_table = |rows: &[Row<4>], ids: u16| {
            rows.is_sorted_by(|a, b| a.id < b.id) && rows.iter().all(|row| row.id < ids.into())
        };
        let is_valid = is_table(&snapshot.tanks, MAX_TANKS) && is_table(&snapshot.bullets, MAX_TANKS * BULLETS_EACH);
        is_valid.then_some(snapshot)
    }
}

fn tank_state(&Row { id, fields: [x, y, angle, tally] }: &Row<4>) -> TankState {
    let tank = Tank { pose: Pose::from_quantised([x, y, angle]), lives: (tally % (1 << LIVES_BITS)) as u8 };
    TankState { id: TankId(id as u16), tank, score: tally >> LIVES_BITS }
}

/// The older the baseline, the further a tank has usually gone. That is why a slow link costs more bytes.
fn layouts(field: &Field, age: u32) -> [Layout<4>; 2] {
    let place = field.place_bits();
    let furthest = TANK_STEP as u32 * age.clamp(1, BASELINES as u32);
    let moved = (2 * furthest).ilog2();
    let tanks = Layout {
        ids: MAX_TANKS.into(),
        bits: [place, place, ANGLE_BITS, SCORE_BITS + LIVES_BITS],
        usual_gap_bits: 0,
        usual_change_bits: [moved, moved, 0, 0],
    };
    let bullets = Layout {
        ids: (MAX_TANKS * BULLETS_EACH).into(),
        bits: [place, place, ANGLE_BITS, BORN_BITS],
        usual_gap_bits: 5,
        usual_change_bits: [0; 4],
    };
    [tanks, bullets]
}
