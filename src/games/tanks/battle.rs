//! The one true world. Only the server has it, and only here is it decided who was hit.

use std::f32::consts::TAU;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::field::Field;
use super::protocol::{Hit, Input, Trigger};
use super::rules::{
    BULLETS_EACH, Block, Flight, LIVES, Point, Pose, RELOAD_INPUTS, TICK, TICKS_PER_SECOND, Tank, TankId, drive,
};
use super::world::{BulletState, TankState, World};
use crate::netcode::{InputNumber, Rewinder, Tick};

/// Enough for a round trip of about 300 ms. Anyone further away must aim ahead by the rest.
pub const MAX_REWIND: Duration = Duration::from_millis(500);
const USUAL_WRECK_TICKS: u32 = 2 * TICKS_PER_SECOND;
/// How soon a wreck tries again when the field had no room for it.
const RETRY_TICKS: u32 = TICKS_PER_SECOND;

pub struct Battle {
    pub field: Field,
    /// How long a wreck waits to come back.
    pub wreck_ticks: u32,
    /// By id.
    fighters: Vec<Option<Fighter>>,
    /// Where each living tank is, by id. It is searched for every move, so it is kept small and in one piece.
    places: Vec<Option<Point>>,
    past_places: Rewinder<Vec<Option<Point>>>,
    /// In rising order of id.
    bullets: Vec<Bullet>,
    random: ChaCha8Rng,
}

#[derive(Default)]
struct Fighter {
    tank: Tank,
    score: u32,
    shots: u16,
    loaded_at: InputNumber,
    respawns_at: Tick,
}

struct Bullet {
    id: u16,
    flight: Flight,
    born: Tick,
    shot: InputNumber,
    /// For its whole flight it meets the tanks as they were this long before.
    rewind: Duration,
}

impl Bullet {
    fn owner(&self) -> TankId {
        TankId(self.id / BULLETS_EACH)
    }

    /// In ticks.
    fn age(&self, now: Tick) -> u32 {
        now.0 - self.born.0
    }

    fn place(&self, now: Tick) -> Point {
        self.flight.after(self.age(now) as f32)
    }
}

impl Battle {
    pub fn new(field: Field, random: ChaCha8Rng) -> Self {
        Self {
            field,
            wreck_ticks: USUAL_WRECK_TICKS,
            fighters: Vec::new(),
            places: Vec::new(),
            past_places: Rewinder::new(TICK, MAX_REWIND),
            bullets: Vec::new(),
            random,
        }
    }

    /// Makes the field too. Fails if the walls leave no room for even one tank.
    pub fn on_new_field(side: u16, walls: u16, seed: u64) -> Result<Self, String> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let field = Field::new(side, walls, &mut random);
        match field.free_place(std::iter::empty(), &mut random) {
            Some(_) => Ok(Self::new(field, ChaCha8Rng::from_rng(&mut random))),
            None => Err(format!("a field of {side} with {walls} walls has no room for a tank")),
        }
    }

    /// Puts a new tank on the field, unless there is no room.
    pub fn add(&mut self) -> Option<TankId> {
        let tank = self.spawn()?;
        let index = self.fighters.iter().position(Option::is_none).unwrap_or(self.fighters.len());
        if index == self.fighters.len() {
            self.fighters.push(None);
            self.places.push(None);
        }
        self.fighters[index] = Some(Fighter { tank, ..Fighter::default() });
        self.places[index] = Some(tank.pose.at);
        Some(TankId(index as u16))
    }

    pub fn remove(&mut self, id: TankId) {
        self.fighters[usize::from(id.0)] = None;
        self.places[usize::from(id.0)] = None;
        self.bullets.retain(|bullet| bullet.owner() != id);
        self.forget_past(id.0.into());
    }

    /// A shot that is rewound to where a tank was must not hit the next tank with its id.
    fn forget_past(&mut self, index: usize) {
        self.past_places.amend(|places| {
            if let Some(place) = places.get_mut(index) {
                *place = None;
            }
        });
    }

    fn spawn(&mut self) -> Option<Tank> {
        let at = self.field.free_place(self.places.iter().flatten().copied(), &mut self.random)?;
        let angle = self.random.random_range(0.0..TAU);
        Some(Tank { pose: Pose { at, angle }, lives: LIVES })
    }

    /// Does what one input says, as far as the rules allow.
    pub fn apply(&mut self, id: TankId, number: InputNumber, input: Input, now: Tick) {
        let index = usize::from(id.0);
        let Some(fighter) = &mut self.fighters[index] else { return };
        if fighter.tank.lives == 0 {
            return;
        }
        // A tank is not in its own way.
        self.places[index] = None;
        drive(&mut fighter.tank, input.levers, &self.field, self.places.iter().flatten().copied());
        self.places[index] = Some(fighter.tank.pose.at);

        if number < fighter.loaded_at {
            return;
        }
        let rewind = match input.trigger {
            Trigger::Idle => return,
            Trigger::Fire => Duration::ZERO,
            Trigger::FireAsSeen(saw) => self.past_places.rewind_for(now, Duration::from_millis(saw)),
        };
        fighter.loaded_at = InputNumber(number.0 + RELOAD_INPUTS);
        fighter.shots = (fighter.shots + 1) % BULLETS_EACH;
        let flight = Flight::fired_from(fighter.tank.pose);
        let bullet = Bullet { id: id.0 * BULLETS_EACH + fighter.shots, flight, born: now, shot: number, rewind };
        self.add_bullet(bullet);
    }

    fn add_bullet(&mut self, bullet: Bullet) {
        match self.bullets.binary_search_by_key(&bullet.id, |other| other.id) {
            Ok(index) => self.bullets[index] = bullet,
            Err(index) => self.bullets.insert(index, bullet),
        }
    }

    /// The shots that a tank has fired in this tick, and how far back each will be judged. Ask before `finish_tick`.
    pub fn fired_by(&self, id: TankId, now: Tick) -> impl Iterator<Item = (InputNumber, Duration)> {
        let fresh = self.bullets.iter().filter(move |bullet| bullet.born == now && bullet.owner() == id);
        fresh.map(|bullet| (bullet.shot, bullet.rewind))
    }

    /// The rest of a tick, after the inputs. Returns each hit, with how far back it was judged.
    pub fn finish_tick(&mut self, now: Tick) -> Vec<(Hit, Duration)> {
        self.respawn(now);
        self.past_places.record(now, self.places.clone());
        let mut hits = Vec::new();
        for bullet in std::mem::take(&mut self.bullets) {
            let Some(block) = bullet.flight.in_the_air(bullet.age(now), &self.field) else { continue };
            if let Some(target) = self.target_of(&bullet, block)
                && let Some(hit) = self.strike(&bullet, target, now)
            {
                hits.push((hit, bullet.rewind));
            } else {
                self.bullets.push(bullet);
            }
        }
        hits
    }

    /// Lag compensation: the bullet is where it is now, and the tanks are where its owner saw them.
    fn target_of(&self, bullet: &Bullet, block: Block) -> Option<usize> {
        let seen = self.past_places.rewound(bullet.rewind)?;
        let owner = usize::from(bullet.owner().0);
        for (index, places) in seen.from.iter().zip(seen.to).enumerate() {
            let (Some(from), Some(to)) = places else { continue };
            let hull = Block::tank(from.blend(*to, seen.fraction));
            if hull.overlaps(&block) && index != owner {
                return Some(index);
            }
        }
        None
    }

    /// The target may have been wrecked since the shooter saw it. The point is earned all the same.
    fn strike(&mut self, bullet: &Bullet, target: usize, now: Tick) -> Option<Hit> {
        let victim = self.fighters[target].as_mut()?;
        let shooter = bullet.owner();
        if victim.tank.lives == 1 {
            victim.respawns_at = Tick(now.0 + self.wreck_ticks);
            self.places[target] = None;
        }
        victim.tank.lives = victim.tank.lives.saturating_sub(1);
        let hit = Hit { shooter, target: TankId(target as u16), shot: bullet.shot, lives: victim.tank.lives };
        self.fighters[usize::from(shooter.0)].as_mut()?.score += 1;
        Some(hit)
    }

    fn respawn(&mut self, now: Tick) {
        for index in 0..self.fighters.len() {
            if self.places[index].is_some() {
                continue;
            }
            let Some(wreck) = &self.fighters[index] else { continue };
            let is_due = wreck.tank.lives == 0 && wreck.respawns_at <= now;
            if !is_due {
                continue;
            }
            let reborn = self.spawn();
            let fighter = self.fighters[index].as_mut().expect("its wreck is there");
            match reborn {
                Some(tank) => {
                    fighter.tank = tank;
                    self.places[index] = Some(tank.pose.at);
                    self.forget_past(index);
                }
                None => fighter.respawns_at = Tick(now.0 + RETRY_TICKS),
            }
        }
    }

    pub fn tank(&self, id: TankId) -> Option<Tank> {
        Some(self.fighters.get(usize::from(id.0))?.as_ref()?.tank)
    }

    pub fn world(&self) -> World {
        World { tanks: self.tanks().collect(), bullets: self.bullets().collect() }
    }

    pub fn tanks(&self) -> impl Iterator<Item = TankState> {
        (0..).zip(&self.fighters).filter_map(|(id, fighter)| {
            fighter.as_ref().map(|fighter| TankState { id: TankId(id), tank: fighter.tank, score: fighter.score })
        })
    }

    pub fn bullets(&self) -> impl Iterator<Item = BulletState> {
        self.bullets.iter().map(|bullet| BulletState { id: bullet.id, birth: bullet.flight.birth, born: bullet.born })
    }

    /// Each bullet of one tank: the input that fired it, where it is, and how far back it is judged.
    pub fn shots_of(&self, id: TankId, now: Tick) -> impl Iterator<Item = (InputNumber, Point, Duration)> {
        let own = self.bullets.iter().filter(move |bullet| bullet.owner() == id);
        own.map(move |bullet| (bullet.shot, bullet.place(now), bullet.rewind))
    }

    /// Where each of [`Self::bullets`] has got to.
    pub fn bullet_places(&self, now: Tick) -> impl Iterator<Item = Point> {
        self.bullets.iter().map(move |bullet| bullet.place(now))
    }
}
