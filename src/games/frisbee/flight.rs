//! One player's game, which lives on the server. Keys go in, and each tick an update comes out.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::protocol::{FlightTime, Phase, Update};
use super::rules::{Course, Frisbee, Key, Keys, TICK, Xy};

const PARTICLES: usize = 24;
/// Sparks and stars last for up to this many ticks. A crashed flight restarts when its last spark is out.
const SPARK_TICKS: u32 = 50;
const STAR_TICKS: u32 = 100;
const PARTICLE_GRAVITY: f32 = 14.0;

pub struct Flight {
    phase: Phase,
    frisbee: Frisbee,
    elapsed: FlightTime,
    down: Keys,
    /// The keys that have been down at any moment since the last tick.
    touched: Keys,
    keys_seen: u32,
    particles: Vec<Particle>,
    random: ChaCha8Rng,
}

struct Particle {
    at: Xy,
    speed: Xy,
    ticks_left: u32,
}

impl Flight {
    pub fn new(seed: u64) -> Self {
        Self {
            phase: Phase::Ready,
            frisbee: Frisbee::default(),
            elapsed: FlightTime(0),
            down: Keys::default(),
            touched: Keys::default(),
            keys_seen: 0,
            particles: Vec::new(),
            random: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    /// Does nothing during a run.
    pub fn start(&mut self) {
        if !self.phase.is_in_a_run() {
            self.back_to_the_hand();
        }
    }

    /// Only notes the key. The tick moves the frisbee, so sending more messages makes nobody faster.
    pub fn key(&mut self, key: Key, down: bool) {
        self.down.set(key, down);
        // A network can deliver a key's down and its up together, and that tap must still count.
        self.touched.set(key, down || self.touched.has(key));
        self.keys_seen = self.keys_seen.saturating_add(1);
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn tick(&mut self, course: &Course) -> Update {
        let keys = self.touched;
        self.touched = self.down;
        for particle in &mut self.particles {
            particle.drift();
        }
        self.particles.retain(|particle| particle.ticks_left > 0);
        match self.phase {
            Phase::Held if !keys.has(Key::Up) => self.frisbee.tilt(keys),
            Phase::Held | Phase::Flying => self.fly(keys, course),
            Phase::Crashed if self.particles.is_empty() => self.back_to_the_hand(),
            Phase::Ready | Phase::Crashed | Phase::Caught => {}
        }
        self.update(keys)
    }

    fn update(&self, keys: Keys) -> Update {
        let Self { phase, frisbee, elapsed, keys_seen, .. } = *self;
        let mut update = Update { phase, frisbee, keys, keys_seen, elapsed, sparks: Vec::new(), stars: Vec::new() };
        let points = self.particles.iter().map(|particle| (particle.at.x as i16, particle.at.y as i16)).collect();
        if phase == Phase::Caught {
            update.stars = points;
        } else {
            update.sparks = points;
        }
        update
    }

    fn fly(&mut self, keys: Keys, course: &Course) {
        self.phase = Phase::Flying;
        self.frisbee.fly(keys, course);
        self.elapsed.0 = self.elapsed.0.saturating_add(TICK.as_millis() as u32);
        if self.frisbee.touches(&course.dog) {
            self.burst(Phase::Caught, STAR_TICKS);
        } else if self.frisbee.has_crashed(course) {
            self.burst(Phase::Crashed, SPARK_TICKS);
        }
    }

    fn burst(&mut self, phase: Phase, ticks: u32) {
        self.phase = phase;
        let at = Xy { x: self.frisbee.x, y: self.frisbee.y };
        for _ in 0..PARTICLES {
            let speed = Xy { x: self.random.random_range(-28.0..28.0), y: self.random.random_range(-8.0..32.0) };
            let ticks_left = self.random.random_range(ticks / 2..=ticks);
            self.particles.push(Particle { at, speed, ticks_left });
        }
    }

    fn back_to_the_hand(&mut self) {
        self.phase = Phase::Held;
        self.frisbee = Frisbee::default();
        self.elapsed = FlightTime(0);
        self.particles.clear();
    }
}

impl Particle {
    fn drift(&mut self) {
        let seconds = TICK.as_secs_f32();
        self.speed.y -= PARTICLE_GRAVITY * seconds;
        self.at.x += self.speed.x * seconds;
        self.at.y += self.speed.y * seconds;
        self.ticks_left -= 1;
    }
}
