//! How two equals swap inputs: each message has every input that the other end has not acknowledged.
//!
//! So nothing waits for a resend, and any one message makes up for all that were lost before it. A player holds a key
//! for many frames, and so the inputs go as runs: "right for 5 frames, then jump for 1".

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// The most frames of input delay, and the widest window of guesses.
pub const MAX_DELAY: u32 = 30;
/// An honest peer has read its keys for no more frames than this beyond the inputs that it has of ours.
const MAX_AHEAD: u32 = 2 * MAX_DELAY + 1;
/// How many of each end's inputs are kept. The limits above mean that no older one is ever needed.
const KEPT: usize = 256;

/// The number of a step in a game that both ends run, from 0. At 60 a second it lasts for two years.
///
/// ```
/// use socketlab::netcode::Frame;
///
/// assert_eq!(Frame(41).plus(2), Frame(43));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Frame(pub u32);

impl Frame {
    /// So many frames later.
    pub fn plus(self, frames: u32) -> Self {
        Self(self.0.saturating_add(frames))
    }
}

/// What one end of a [`super::Rollback`] sends the other in each frame. It may be lost, repeated or overtaken.
///
/// ```
/// use socketlab::netcode::{Frame, Inputs};
///
/// let inputs = Inputs { first: Frame(40), runs: vec![('r', 5), ('j', 1)], ack: Frame(38) };
/// assert_eq!(inputs.end(), Frame(46));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inputs<Input> {
    pub first: Frame,
    /// Each input, with how many frames it lasts.
    pub runs: Vec<(Input, u8)>,
    /// The sender has all of the receiver's inputs before this frame.
    pub ack: Frame,
}

impl<Input> Inputs<Input> {
    /// The frame after the last that it has an input for.
    pub fn end(&self) -> Frame {
        self.runs.iter().fold(self.first, |end, &(_, frames)| end.plus(frames.into()))
    }
}

/// What only a broken or cheating peer sends. It prints as the rest of a sentence that starts with their name.
///
/// ```
/// use socketlab::netcode::{BadInputs, Frame};
///
/// assert_eq!(format!("Bo {}", BadInputs::Changed(Frame(7))), "Bo changed their input for frame 7");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadInputs {
    #[error("changed their input for frame {}", .0.0)]
    Changed(Frame),
    #[error("left out their input for frame {}", .0.0)]
    Gap(Frame),
    #[error("acknowledged inputs that were never sent")]
    AckedTooMuch,
    #[error("sent inputs over {MAX_AHEAD} frames ahead")]
    TooFarAhead,
}

/// One player's latest inputs, one for each frame.
#[derive(Clone, Debug)]
pub(super) struct InputLog<Input> {
    /// Newest first.
    latest: VecDeque<Input>,
    /// The first frame that has no input yet.
    pub end: Frame,
}

impl<Input: Copy> InputLog<Input> {
    fn new() -> Self {
        Self { latest: VecDeque::new(), end: Frame(0) }
    }

    pub fn push(&mut self, input: Input) {
        self.latest.truncate(KEPT - 1);
        self.latest.push_front(input);
        self.end.0 += 1;
    }

    pub fn get(&self, frame: Frame) -> Option<Input> {
        let newer_inputs = self.end.0.checked_sub(frame.plus(1).0)?;
        self.latest.get(newer_inputs as usize).copied()
    }

    pub fn last(&self) -> Option<Input> {
        self.latest.front().copied()
    }
}

#[derive(Clone, Debug)]
pub(super) struct InputExchange<Input> {
    pub local: InputLog<Input>,
    pub remote: InputLog<Input>,
    /// They have all of ours before this.
    acked: Frame,
}

impl<Input: Copy + PartialEq> InputExchange<Input> {
    pub fn new() -> Self {
        Self { local: InputLog::new(), remote: InputLog::new(), acked: Frame(0) }
    }

    pub fn outgoing(&self) -> Inputs<Input> {
        let unacked_frames = (self.acked.0..self.local.end.0).map(Frame);
        let unacked: Vec<Input> = unacked_frames.filter_map(|frame| self.local.get(frame)).collect();
        let runs = unacked.chunk_by(Input::eq).map(|run| (run[0], run.len() as u8)).collect();
        Inputs { first: self.acked, runs, ack: self.remote.end }
    }

    pub fn receive(&mut self, inputs: &Inputs<Input>) -> Result<(), BadInputs> {
        // These three put a bound on all that a peer can make us hold, send or replay.
        if inputs.ack > self.local.end {
            return Err(BadInputs::AckedTooMuch);
        }
        if inputs.end() > inputs.ack.plus(MAX_AHEAD) {
            return Err(BadInputs::TooFarAhead);
        }
        if inputs.first > self.remote.end {
            return Err(BadInputs::Gap(self.remote.end));
        }
        self.acked = self.acked.max(inputs.ack);
        let frames = (inputs.first.0..).map(Frame);
        let one_a_frame = inputs.runs.iter().flat_map(|&(input, length)| std::iter::repeat_n(input, length.into()));
        for (frame, input) in frames.zip(one_a_frame) {
            if frame == self.remote.end {
                self.remote.push(input);
            } else if self.remote.get(frame).is_some_and(|earlier| earlier != input) {
                return Err(BadInputs::Changed(frame));
            }
        }
        Ok(())
    }
}
