//! A link as people type it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use socketlab::link::{LinkSpec, PRESETS};

use super::spec;

#[test]
fn a_preset_can_be_changed_by_pairs_in_any_case_and_spacing() {
    assert_eq!(
        spec(" Overseas , LOSS = 7 %, rate=1.5Mbit,").to_string(),
        "delay=120ms,jitter=5ms,loss=7%,rate=1.5mbit"
    );
    assert_eq!(spec("delay=0,loss=0"), LinkSpec::default());
    assert_eq!(LinkSpec::default().to_string(), "perfect");
    for (name, pairs) in &PRESETS[1..] {
        assert_eq!(spec(name).to_string(), *pairs);
    }
}

#[test]
fn a_mistyped_spec_names_the_wrong_part_and_a_right_form() {
    for (text, wrong, right) in [
        ("", "empty", "wifi"),
        ("wify", "wify", "wifi"),
        ("lan,dealy=5ms", "dealy", "delay=50ms"),
        ("delay=50", "delay=50", "50ms"),
        ("delay=-5ms", "delay=-5ms", "50ms"),
        ("delay=61s", "delay=61s", "60s"),
        ("loss=0.05", "loss=0.05", "5%"),
        ("loss=101%", "loss=101%", "100%"),
        ("burst=nan", "burst=nan", "1 to 1000"),
        ("rate=0", "rate=0", "1mbit"),
        ("loss=1%,wifi", "wifi", "first"),
        ("loss=1%,loss=2%", "loss", "twice"),
    ] {
        let message = text.parse::<LinkSpec>().unwrap_err().to_string();
        assert!(message.contains(wrong) && message.contains(right), "{text}: {message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_parses_prints_as_something_that_parses_the_same(
        text in "((delay|jitter|loss|burst|duplicate|reorder|rate|seed)=[0-9]{1,2}(\\.[0-9]{1,9})?(ms|s|%|kbit|),){1,2}|\\PC*"
    ) {
        if let Ok(parsed) = text.parse::<LinkSpec>() {
            prop_assert_eq!(parsed.to_string().parse(), Ok(parsed));
        }
    }
}
