//! A test for a game that is to be rolled back. It needs no network: it rolls back on every frame, and compares.

use std::collections::VecDeque;

use super::Frame;

/// How many frames each rollback plays again.
const DEPTH: usize = 8;

/// The first frame that came out differently when it was played again, with the state after it both times.
///
/// ```
/// use socketlab::netcode::{Frame, NotDeterministic};
///
/// let fault = NotDeterministic { frame: Frame(9), first: 1, again: 2 };
/// assert_eq!(fault.to_string(), "frame 9 gave 1, and when it was played again 2");
/// ```
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("frame {} gave {first:?}, and when it was played again {again:?}", frame.0)]
pub struct NotDeterministic<State> {
    pub frame: Frame,
    pub first: State,
    pub again: State,
}

/// A frame as it was first played, with the state after it.
struct Played<State, Input> {
    frame: Frame,
    inputs: [Input; 2],
    state: State,
}

/// Plays `inputs`, and after each frame goes back 8 and plays those again from a clone.
///
/// That catches what `step` keeps outside the state, and any use of a clock or of unseeded chance. It cannot
/// catch what differs only between machines.
///
/// ```
/// use socketlab::netcode::{Frame, check_determinism};
///
/// let inputs = [[1, 2]; 100];
/// assert!(check_determinism(0, inputs, |sum, [left, right]| *sum += left + right).is_ok());
///
/// // This count is no part of the state, so a rollback does not put it back.
/// let mut steps = 0;
/// let outcome = check_determinism(0, inputs, |sum, _| {
///     steps += 1;
///     *sum += steps;
/// });
/// assert_eq!(outcome.unwrap_err().frame, Frame(0));
/// ```
pub fn check_determinism<State: Clone + PartialEq, Input: Copy>(
    start: State,
    inputs: impl IntoIterator<Item = [Input; 2]>,
    mut step: impl FnMut(&mut State, [Input; 2]),
) -> Result<(), NotDeterministic<State>> {
    let mut before_recent = start.clone();
    let mut state = start;
    let mut recent = VecDeque::new();
    for (frame, inputs) in (0..).map(Frame).zip(inputs) {
        step(&mut state, inputs);
        recent.push_back(Played { frame, inputs, state: state.clone() });
        let mut again = before_recent.clone();
        for played in &recent {
            step(&mut again, played.inputs);
            if again != played.state {
                return Err(NotDeterministic { frame: played.frame, first: played.state.clone(), again });
            }
        }
        if recent.len() == DEPTH {
            let oldest = recent.pop_front().expect("it is not empty");
            before_recent = oldest.state;
        }
    }
    Ok(())
}
