//! Scripts and traces, as people save them.

use proptest::prelude::*;
use socketlab::link::{Script, Trace};

use crate::common;

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let saved = "\u{feff}# a spike\r\n\r\n  1500 MS\tUp Delay = 300ms  # here\r\n0.5min wifi";
    assert_eq!(saved.parse::<Script>(), "1.5s up delay=300ms\n30s wifi\n".parse());
    assert_eq!("\u{feff}# LTE\r\n0\r\n\r\n 5 \r5 # twice".parse::<Trace>(), "0\n5\n5\n".parse());
}

#[test]
fn a_bad_line_is_refused_with_its_number_and_cause() {
    for (text, cause) in [
        ("#\n2 wifi", "line 2: \"2 wifi\" must start with a time"),
        ("1s", "line 1: the link is empty"),
        ("1s up", "line 1: the link is empty"),
        ("1s loss=5", "line 1: \"loss=5\" is wrong"),
        ("2s lan\r\n1s wifi", "line 2: 1s comes after 2s"),
        ("99999min lan", "24 hours"),
        ("# nothing", "no line"),
    ] {
        let error = text.parse::<Script>().unwrap_err().to_string();
        assert!(error.contains(cause), "{text:?}: {error}");
    }
    let long = "1".repeat(501);
    for (text, cause) in [
        ("1\n2.5", "line 2: \"2.5\" is not"),
        ("5\n\n4", "line 3: 4 comes after 5"),
        ("0\n0", "above 0"),
        (&long, "over 500"),
    ] {
        let error = text.parse::<Trace>().unwrap_err().to_string();
        assert!(error.contains(cause), "{text:?}: {error}");
    }
}

proptest! {
    #![proptest_config(common::seeded(64))]

    #[test]
    fn any_text_is_a_script_or_names_one_of_its_lines(text in "(([0-9.]{1,3} ?(ms|s|min|) (up |down |)(lan|loss=[0-9]%|x)|#\\PC{0,5}|\\PC{0,5})(\n|\r\n)){0,4}") {
        match text.parse::<Script>() {
            Ok(script) => prop_assert!(script.changes().is_sorted_by_key(|(at, _)| at)),
            Err(socketlab::link::FileError::BadLine { number, .. }) => prop_assert!(number <= text.lines().count()),
            Err(_) => prop_assert!(text.lines().all(|line| line.split('#').next().unwrap().trim().is_empty())),
        }
    }
}
