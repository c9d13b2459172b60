//! Plain mode: a line for each thing that a key does.

use super::TankGame;
use super::client::TankClient;
use super::controls::Technique;
use super::rules::{Lever, Tank};
use crate::run::ClientOutbox;

const KNOWN: &str = "the lines are forward, back, stop, left, right, straight, fire, where, scores, and one of \
    prediction, reconciliation, interpolation and lag-compensation followed by on or off";

pub fn obey<G: TankGame>(client: &mut TankClient, line: &str, out: &mut ClientOutbox<G>) -> Result<(), String> {
    let controls = &mut client.controls;
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [] => {}
        ["forward"] => controls.levers.throttle = Lever::Plus,
        ["back"] => controls.levers.throttle = Lever::Minus,
        ["stop"] => controls.levers.throttle = Lever::Off,
        ["left"] => controls.turn(Lever::Minus, None),
        ["right"] => controls.turn(Lever::Plus, None),
        ["straight"] => controls.turn(Lever::Off, None),
        ["fire"] => controls.fire_once(),
        ["where"] => {
            let Tank { pose, lives } = client.predictor.state;
            let (x, y, degrees) = (pose.at.x, pose.at.y, pose.angle.to_degrees());
            out.report(format_args!("you are at {x:.0},{y:.0} facing {degrees:.0} with {lives} lives"));
        }
        ["scores"] => {
            let scores =
                client.scoreboard().into_iter().map(|state| format!("{} {}", client.name(state.id), state.score));
            out.report(format_args!("scores: {}", scores.collect::<Vec<_>>().join(", ")));
        }
        [word, setting @ ("on" | "off")] => {
            let technique = Technique::ALL.into_iter().find(|technique| technique.word() == word).ok_or(KNOWN)?;
            *client.techniques.switch(technique) = setting == "on";
            out.report(format_args!("{word} is {setting}"));
        }
        _ => return Err(KNOWN.to_owned()),
    }
    Ok(())
}
