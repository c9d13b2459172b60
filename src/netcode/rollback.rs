//! Rollback: play on with a guess at the other player's input, and when it proves wrong, play those frames again.
//!
//! ```text
//! frame         40  41  42  43  44  45  46
//! your inputs    r   r   r   j   j   .   .    read two frames early: the input delay
//! theirs         l   l   ?   ?   ?            guessed to be `l` still
//!                       ^           ^
//!                  confirmed      shown
//! ```
//!
//! There are two copies of the game. The confirmed one only ever takes true inputs, and so is the same at both ends.
//! To roll back is to clone it. With a window of 0 nothing is guessed, and this is lockstep.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::input_exchange::{BadInputs, Frame, InputExchange, Inputs, MAX_DELAY};

/// Both are in frames.
const DEFAULT_DELAY: u32 = 2;
const DEFAULT_WINDOW: u32 = 8;

/// Which of the two players an end is. The rules get the left one's input first, at both ends.
///
/// ```
/// use socketlab::netcode::Side;
///
/// assert_eq!(["Ann", "Bo"][Side::Left.other() as usize], "Bo");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }
}

/// What one call of [`Rollback::advance`] did.
///
/// ```
/// use socketlab::netcode::{Rollback, Side};
///
/// let mut lockstep = Rollback::<(), u8>::new((), Side::Left);
/// lockstep.set_window(0);
/// lockstep.add_input(1);
/// assert!(lockstep.advance(|_, _| {}, |_, _, _| {}).is_frozen);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Advance {
    /// How many frames were played again, from the first wrong guess on.
    pub rolled_back: u32,
    /// No new frame was played, for want of inputs.
    pub is_frozen: bool,
}

/// One end of a two-player game that both ends run. `step` must give the same result on every machine.
///
/// In each frame call `add_input` and `advance`, send `outgoing`, and draw `state`. `receive` whatever comes.
///
/// ```
/// use socketlab::netcode::{Rollback, Side};
///
/// fn walk(places: &mut [i32; 2], steps: [i32; 2]) {
///     places[0] += steps[0];
///     places[1] += steps[1];
/// }
/// let [mut ann, mut bo] = [Side::Left, Side::Right].map(|side| Rollback::new([0, 0], side));
/// ann.set_delay(0);
/// bo.set_delay(0);
/// for _ in 0..3 {
///     ann.add_input(1);
///     ann.advance(walk, |_, _, _| {});
///     bo.add_input(-1);
///     bo.advance(walk, |_, _, _| {});
/// }
/// // Ann has heard nothing, and guesses that Bo stands still.
/// assert_eq!(*ann.state(), [3, 0]);
///
/// ann.receive(&bo.outgoing())?;
/// ann.add_input(1);
/// assert_eq!(ann.advance(walk, |_, _, _| {}).rolled_back, 3);
/// assert_eq!((*ann.confirmed(), *ann.state()), ([3, -3], [4, -4]));
/// # Ok::<(), socketlab::netcode::BadInputs>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rollback<State, Input> {
    side: Side,
    delay: u32,
    window: u32,
    inputs: InputExchange<Input>,
    /// The game after every frame before `unconfirmed`.
    confirmed: State,
    unconfirmed: Frame,
    /// What we played as their input, in each frame from `unconfirmed` on.
    guesses: VecDeque<Input>,
    shown: State,
}

impl<State: Clone, Input: Copy + PartialEq + Default> Rollback<State, Input> {
    /// Both ends give the same `state`. It starts with 2 frames of input delay, and a window of 8.
    pub fn new(state: State, side: Side) -> Self {
        Self {
            side,
            delay: DEFAULT_DELAY,
            window: DEFAULT_WINDOW,
            inputs: InputExchange::new(),
            confirmed: state.clone(),
            unconfirmed: Frame(0),
            guesses: VecDeque::new(),
            shown: state,
        }
    }

    /// Gives your input for the frame that is `delay` ahead. Returns `false` if that one has its input already.
    pub fn add_input(&mut self, input: Input) -> bool {
        let frame = self.next_frame().plus(self.delay);
        let is_wanted = self.inputs.local.end <= frame;
        // At the start, and when the delay has just grown, one input serves for several frames.
        while self.inputs.local.end <= frame {
            self.inputs.local.push(input);
        }
        is_wanted
    }

    /// Mends any wrong guesses, and plays the next frame if it may.
    ///
    /// `on_confirmed` gets each frame once, when it is final, with its inputs and the state after it. Sounds, scores
    /// and checksums belong there, and never in `step`, which plays a frame several times.
    pub fn advance(
        &mut self,
        mut step: impl FnMut(&mut State, [Input; 2]),
        mut on_confirmed: impl FnMut(Frame, [Input; 2], &State),
    ) -> Advance {
        let mut rolled_back = 0;
        while let Some(truth) = self.inputs.remote.get(self.unconfirmed)
            && let Some(guess) = self.guesses.pop_front()
        {
            if guess != truth && rolled_back == 0 {
                rolled_back = 1 + self.guesses.len() as u32;
            }
            let inputs = self.in_order(self.unconfirmed, truth);
            step(&mut self.confirmed, inputs);
            on_confirmed(self.unconfirmed, inputs, &self.confirmed);
            self.unconfirmed.0 += 1;
        }

        if rolled_back > 0 {
            let frames = self.guesses.len();
            self.guesses.clear();
            self.shown = self.confirmed.clone();
            for _ in 0..frames {
                self.play_next(&mut step);
            }
        }

        let frame = self.next_frame();
        let lacks_our_input = frame >= self.inputs.local.end;
        let is_past_window = frame >= self.inputs.remote.end.plus(self.window);
        let is_frozen = lacks_our_input || is_past_window;
        if !is_frozen {
            self.play_next(&mut step);
        }
        Advance { rolled_back, is_frozen }
    }

    fn play_next(&mut self, step: &mut impl FnMut(&mut State, [Input; 2])) {
        let frame = self.next_frame();
        let theirs = &self.inputs.remote;
        // The best guess is that they are still doing what they last did.
        let guess = theirs.get(frame).or(theirs.last()).unwrap_or_default();
        let inputs = self.in_order(frame, guess);
        step(&mut self.shown, inputs);
        self.guesses.push_back(guess);
    }

    fn in_order(&self, frame: Frame, theirs: Input) -> [Input; 2] {
        let ours = self.inputs.local.get(frame).expect("no frame is played without our own input");
        if self.side == Side::Left { [ours, theirs] } else { [theirs, ours] }
    }

    /// Send this in every frame, also a frozen one.
    pub fn outgoing(&self) -> Inputs<Input> {
        self.inputs.outgoing()
    }

    /// Takes the other end's `outgoing`. After an error, stop playing with them.
    pub fn receive(&mut self, inputs: &Inputs<Input>) -> Result<(), BadInputs> {
        self.inputs.receive(inputs)
    }

    /// How many frames pass before your own input takes effect, up to [`MAX_DELAY`]. It may change in mid-game.
    pub fn set_delay(&mut self, frames: u32) {
        self.delay = frames.min(MAX_DELAY);
    }

    /// How many frames may be guessed before the game freezes, up to [`MAX_DELAY`]. 0 is lockstep.
    pub fn set_window(&mut self, frames: u32) {
        self.window = frames.min(MAX_DELAY);
    }

    /// What to draw.
    pub fn state(&self) -> &State {
        &self.shown
    }

    /// The game as far as it is certain.
    pub fn confirmed(&self) -> &State {
        &self.confirmed
    }

    /// The first frame that has not been played.
    pub fn next_frame(&self) -> Frame {
        self.unconfirmed.plus(self.guesses.len() as u32)
    }

    /// How many of the latest frames were played without their true input.
    pub fn guessed(&self) -> u32 {
        self.next_frame().0.saturating_sub(self.inputs.remote.end.0)
    }

    /// The first frame that you have given no input for.
    pub fn input_end(&self) -> Frame {
        self.inputs.local.end
    }
}
