//! The rules and the bot, with no network.

use proptest::prelude::*;
use socketlab::app::Bot;
use socketlab::games::duel::bot::Sparrer;
use socketlab::games::duel::fighter::{Build, Input};
use socketlab::games::duel::rules::{Duel, Phase};
use socketlab::netcode::check_determinism;

use crate::common;

proptest! {
    #![proptest_config(common::seeded(16))]

    #[test]
    fn the_rules_are_deterministic_and_favour_neither_side(
        runs in proptest::collection::vec(([0..7usize, 0..7usize], 1..25usize), 100..200),
    ) {
        let inputs = runs.iter().flat_map(|(pair, frames)| std::iter::repeat_n(pair.map(|at| Input::ALL[at]), *frames));
        prop_assert_eq!(check_determinism(Duel::default(), inputs.clone(), |duel, it| duel.step(it, Build::Sound)), Ok(()));
        let mut duel = Duel::default();
        let mut mirror = Duel::default();
        let flip = |input| match input {
            Input::Left => Input::Right,
            Input::Right => Input::Left,
            other => other,
        };
        for [left, right] in inputs {
            duel.step([left, right], Build::Sound);
            mirror.step([flip(right), flip(left)], Build::Sound);
            prop_assert_eq!(duel.fighters.map(|it| it.health), [1, 0].map(|side| mirror.fighters[side].health));
        }
    }
}

/// The share of the rounds in half an hour that the left player wins against the bot, if its keys are `delay` late.
fn share_won(delay: usize, mut choose: impl FnMut(&Duel) -> Input) -> f64 {
    let mut duel = Duel::default();
    let mut bot = Sparrer::new(7);
    let mut won = [0.0; 2];
    let mut on_their_way = [delay, 2].map(|frames| std::collections::VecDeque::from(vec![Input::Idle; frames]));
    for _ in 0..30 * 60 * 60 {
        on_their_way[0].push_back(choose(&duel));
        on_their_way[1].push_back(bot.choose(duel.fighters[1], duel.fighters[0]));
        let phase = duel.phase;
        duel.step(on_their_way.each_mut().map(|inputs| inputs.pop_front().unwrap()), Build::Sound);
        if let (Phase::Fighting, Phase::RoundOver, Some(winner)) = (phase, duel.phase, duel.leader()) {
            won[winner] += 1.0;
        }
    }
    won[0] / (won[0] + won[1])
}

#[test]
fn the_bot_beats_any_one_key_and_input_delay_loses_rounds() {
    for input in Input::ALL {
        let share = share_won(2, |_| input);
        assert!(share < 0.35, "holding {input:?} wins {share}");
    }
    let [even, late] = [2, 6].map(|delay| {
        let mut twin = Sparrer::new(8);
        share_won(delay, |duel| twin.choose(duel.fighters[0], duel.fighters[1]))
    });
    assert!((0.4..0.6).contains(&even) && late < 0.3, "{even}, {late}");
}
