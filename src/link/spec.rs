//! What `--link` takes: a preset, `key=value` pairs, or a preset and then pairs that change it.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use super::units::{self, BitRate, millis, percent};

/// Each preset's name and what it stands for. They are round figures for teaching, not measurements of a network.
pub const PRESETS: [(&str, &str); 6] = [
    ("perfect", "delay=0ms"),
    ("lan", "delay=1ms"),
    ("wifi", "delay=15ms,jitter=8ms,loss=1%,burst=2"),
    ("mobile", "delay=45ms,jitter=20ms,loss=2%,burst=2,rate=5mbit"),
    ("overseas", "delay=120ms,jitter=5ms,loss=1%"),
    ("awful", "delay=150ms,jitter=50ms,loss=10%,burst=3,duplicate=1%,reorder=2%,rate=1mbit"),
];

const KEYS: &str = "delay=50ms, jitter=5ms, loss=5%, burst=3, duplicate=1%, reorder=1%, rate=1mbit and seed=7";

/// In packets.
const BURSTS: RangeInclusive<f64> = 1.0..=1000.0;

/// How bad a link is. Every value applies to each direction, so a round trip takes twice `delay`.
///
/// ```
/// let spec: socketlab::link::LinkSpec = "lan, loss=5%".parse()?;
/// assert_eq!(spec.to_string(), "delay=1ms,loss=5%");
/// # Ok::<(), socketlab::link::SpecError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinkSpec {
    pub delay: Duration,
    /// The delay varies by up to this much either way. Packets keep their order.
    pub jitter: Duration,
    /// The share of packets that are lost, from 0 to 1. At 1 the cable is pulled.
    pub loss: f64,
    /// The mean number of packets lost in a row. At 1 each packet's luck is its own.
    pub burst: f64,
    /// The share of packets that arrive twice.
    pub duplicate: f64,
    /// The share of packets that are held back, so that later ones overtake them.
    pub reorder: f64,
    pub rate: Option<BitRate>,
    pub seed: Option<u64>,
}

impl Default for LinkSpec {
    /// A perfect link.
    fn default() -> Self {
        Self {
            delay: Duration::ZERO,
            jitter: Duration::ZERO,
            loss: 0.0,
            burst: 1.0,
            duplicate: 0.0,
            reorder: 0.0,
            rate: None,
            seed: None,
        }
    }
}

/// The part of a spec that is wrong, and the forms that would be right.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpecError {
    #[error("the link is empty; {}", forms())]
    Empty,
    #[error("{0:?} is neither a preset nor a key=value pair; {forms}", forms = forms())]
    UnknownPart(String),
    #[error("{0:?} is not a key; the keys are {KEYS}")]
    UnknownKey(String),
    #[error("the preset {0:?} must come first, and alone, as in {0},loss=5%")]
    LatePreset(String),
    #[error("{0} is given twice")]
    Repeated(String),
    #[error("{part:?} is wrong: it takes {takes}")]
    BadValue { part: String, takes: &'static str },
}

fn forms() -> String {
    let presets = PRESETS.map(|(name, _)| name).join(", ");
    format!("give a preset ({presets}), pairs joined by commas ({KEYS}), or a preset and then pairs")
}

impl LinkSpec {
    fn set(&mut self, key: &str, value: &str) -> Result<(), SpecError> {
        let wrong = |takes| SpecError::BadValue { part: format!("{key}={value}"), takes };
        let time = || units::duration(value).ok_or_else(|| wrong("a time of up to 60s with its unit, as in 50ms"));
        let share = || units::share(value).ok_or_else(|| wrong("a share from 0% to 100% with its sign, as in 5%"));
        match key {
            "delay" => self.delay = time()?,
            "jitter" => self.jitter = time()?,
            "loss" => self.loss = share()?,
            "duplicate" => self.duplicate = share()?,
            "reorder" => self.reorder = share()?,
            "burst" => {
                let packets = value.parse().ok().filter(|packets| BURSTS.contains(packets));
                self.burst = packets.ok_or_else(|| wrong("a number of packets from 1 to 1000, as in 3"))?;
            }
            "rate" => {
                let takes = "bits a second, from 1kbit to 1000gbit, as in 500kbit or 1mbit";
                self.rate = Some(BitRate::parse(value).ok_or_else(|| wrong(takes))?);
            }
            "seed" => self.seed = Some(value.parse().map_err(|_| wrong("a whole number, as in 7"))?),
            _ => return Err(SpecError::UnknownKey(key.to_owned())),
        }
        Ok(())
    }
}

impl FromStr for LinkSpec {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let text = text.to_lowercase();
        let mut spec = None;
        let mut keys_seen = Vec::new();
        for part in text.split(',').map(str::trim).filter(|part| !part.is_empty()) {
            if let Some((key, value)) = part.split_once('=') {
                let key = key.trim();
                if keys_seen.contains(&key) {
                    return Err(SpecError::Repeated(key.to_owned()));
                }
                keys_seen.push(key);
                spec.get_or_insert_with(Self::default).set(key, value.trim())?;
            } else if let Some((_, pairs)) = PRESETS.iter().find(|(name, _)| *name == part) {
                if spec.is_some() {
                    return Err(SpecError::LatePreset(part.to_owned()));
                }
                spec = Some(pairs.parse()?);
            } else {
                return Err(SpecError::UnknownPart(part.to_owned()));
            }
        }
        spec.ok_or(SpecError::Empty)
    }
}

impl fmt::Display for LinkSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |key, time: Duration| (!time.is_zero()).then(|| format!("{key}={}ms", millis(time)));
        let share = |key, share| (percent(share) > 0.0).then(|| format!("{key}={}%", percent(share)));
        let pairs = [
            time("delay", self.delay),
            time("jitter", self.jitter),
            share("loss", self.loss),
            (self.burst > 1.0).then(|| format!("burst={}", self.burst)),
            share("duplicate", self.duplicate),
            share("reorder", self.reorder),
            self.rate.map(|rate| format!("rate={rate}")),
            self.seed.map(|seed| format!("seed={seed}")),
        ];
        let pairs: Vec<String> = pairs.into_iter().flatten().collect();
        if pairs.is_empty() { f.pad("perfect") } else { f.pad(&pairs.join(",")) }
    }
}
