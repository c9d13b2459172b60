//! Keeping two equals in step. Whoever runs ahead does all the guessing, and bears all the rollbacks.
//!
//! When a message comes, each end notes its *lead*: how many frames it has gone past the one in that message. Both
//! leads include the trip, which neither knows. So they swap leads, and the trip cancels:
//!
//! ```text
//! Ann's lead = trip + ahead = 5      Bo's lead = trip − ahead = 1      Ann is (5 − 1) / 2 = 2 frames ahead
//! ```

use serde::{Deserialize, Serialize};

/// The weight of a new sample. Jitter must not shake the clock.
const SMOOTHING: f64 = 0.1;
/// For each frame that we are ahead, we run this much slower.
const GAIN: f64 = 0.02;
/// How quickly a gap that lasts is put down to the clocks themselves, and how quickly that is forgotten.
const LEARNING: f64 = 0.0002;
const FORGETTING: f64 = 0.0003;
/// Nobody sees a change of speed this small, and a peer that lies can cause no more.
const MAX_CHANGE: f64 = 0.05;
/// A gap of this many frames comes from a stall, and says nothing of the clocks.
const STALL_GAP: f64 = 1.0;
const STEPS_IN_A_FRAME: f64 = 64.0;

/// One end's lead as it is sent, in 64ths of a frame.
///
/// ```
/// use socketlab::netcode::{Lead, TimeSync};
///
/// let mut sync = TimeSync::default();
/// for _ in 0..100 {
///     sync.on_message(1.5, Lead(0));
/// }
/// assert_eq!(sync.lead(), Lead(96));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lead(pub i16);

/// Says how fast to run so that neither end is ahead. The faster slows down, and the slower meets it halfway.
///
/// ```
/// use socketlab::netcode::TimeSync;
///
/// let mut ann = TimeSync::default();
/// let mut bo = TimeSync::default();
/// for _ in 0..100 {
///     ann.on_message(5.0, bo.lead());
///     bo.on_message(1.0, ann.lead());
/// }
/// assert_eq!(ann.frames_ahead().round(), 2.0);
/// // These go to `FixedStep::set_pace`.
/// assert!(ann.pace() < 1.0 && bo.pace() > 1.0);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct TimeSync {
    lead: f64,
    frames_ahead: f64,
    /// How much too fast our clock seems to be. Without this, it would settle a little ahead.
    drift: f64,
}

impl TimeSync {
    /// `lead` is our frame now, with its fraction, less the frame that the message was sent in. `theirs` came with it.
    pub fn on_message(&mut self, lead: f64, theirs: Lead) {
        self.lead += (lead - self.lead) * SMOOTHING;
        let their_lead = f64::from(theirs.0) / STEPS_IN_A_FRAME;
        self.frames_ahead = (self.lead - their_lead) / 2.0;
        if self.frames_ahead.abs() < STALL_GAP {
            self.drift += self.frames_ahead * LEARNING - self.drift * FORGETTING;
            self.drift = self.drift.clamp(-MAX_CHANGE, MAX_CHANGE);
        }
    }

    /// Send this with each message.
    pub fn lead(&self) -> Lead {
        Lead((self.lead * STEPS_IN_A_FRAME).round() as i16)
    }

    /// Below 0 if we are behind.
    pub fn frames_ahead(&self) -> f64 {
        self.frames_ahead
    }

    /// How fast to run, where 1 is as the clock says.
    pub fn pace(&self) -> f64 {
        let slow_down = self.frames_ahead * GAIN + self.drift;
        1.0 - slow_down.clamp(-MAX_CHANGE, MAX_CHANGE)
    }
}
