//! A player's name. The rule is checked wherever a name is made, so a `Name` is safe on a screen and in a file.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const MAX_CHARACTERS: usize = 16;

/// 1 to 16 letters or digits of any script, with space, `_`, `-` and `.` allowed after the first. Make one with `parse`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

/// What a name looks like (Unicode's UTS 39). Names that a reader could mistake for each other have the same one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skeleton(String);

/// Some text is no [`Name`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("a name is 1 to {MAX_CHARACTERS} letters or digits, with space _ - . allowed after the first")]
pub struct BadName;

impl Name {
    /// A made-up name, such as `shy-otter-417`.
    pub fn guest(seed: u64) -> Self {
        const MOODS: [&str; 8] = ["shy", "bold", "calm", "keen", "wise", "quick", "merry", "sly"];
        const ANIMALS: [&str; 8] = ["otter", "heron", "fox", "newt", "lynx", "moth", "crab", "yak"];
        let mood = MOODS[seed as usize % 8];
        let animal = ANIMALS[seed as usize / 8 % 8];
        let number = seed / 64 % 1000;
        Self(format!("{mood}-{animal}-{number}"))
    }

    pub fn bot(number: usize) -> Self {
        Self(format!("bot-{number}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn skeleton(&self) -> Skeleton {
        let plain: String = self.0.nfkc().collect();
        let shapes: String = unicode_security::skeleton(&plain).collect();
        Skeleton(shapes.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// Unicode has letters that show nothing. A server lets no newcomer have a name of only those, but a stored one
    /// must still be read.
    pub fn check_is_visible(&self) -> Result<(), String> {
        if self.skeleton().0.is_empty() {
            Err("that name is blank; choose one that can be seen".to_owned())
        } else {
            Ok(())
        }
    }
}

impl FromStr for Name {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        // One spelling for each name: `é` can be typed as one character or as two, and a last space cannot be seen.
        let name: String = text.trim_end_matches(' ').nfc().take(MAX_CHARACTERS + 1).collect();
        let mut characters = name.chars();
        // Many scripts need combining marks to spell a word.
        let may_follow = |c: char| c.is_alphanumeric() || is_combining_mark(c) || " _-.".contains(c);
        let valid = characters.next().is_some_and(char::is_alphanumeric) && characters.all(may_follow);
        if valid && name.chars().count() <= MAX_CHARACTERS { Ok(Self(name)) } else { Err(BadName) }
    }
}

impl TryFrom<String> for Name {
    type Error = BadName;

    fn try_from(text: String) -> Result<Self, BadName> {
        text.parse()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_any_script_are_allowed() {
        for name in ["Ann", "a b_c-d.e", "さくら", "김민준", "लक्ष्मी", "น้ำ", "7", "abcdefghijklmnop"]
        {
            assert_eq!(name.parse::<Name>().unwrap().as_str(), name);
        }
    }

    #[test]
    fn names_that_could_break_a_screen_or_a_file_are_refused() {
        for name in ["", " a", "-a", "=1+1", "a,b", "a\nb", "a\x1b[2J", "a\u{202e}", "abcdefghijklmnopq"] {
            assert_eq!(name.parse::<Name>(), Err(BadName), "{name:?}");
        }
    }

    #[test]
    fn names_that_look_the_same_are_the_same() {
        assert_eq!("Rene\u{301} ".parse::<Name>(), "René".parse());
    }

    #[test]
    fn look_alikes_share_a_skeleton_and_keep_their_own_spelling() {
        let skeleton =
            |text: &str| text.parse::<Name>().inspect(|name| assert_eq!(name.as_str(), text)).unwrap().skeleton();
        for twin in ["Ann\u{34f}", "\u{410}nn", "\u{ff21}nn", "A\u{fe0f}nn", "\u{3164} Ann"] {
            assert_eq!(skeleton(twin), skeleton("Ann"), "{twin:?}");
        }
        assert_ne!(skeleton("Anna"), skeleton("Ann"));
        for blank in ["\u{3164}", "\u{115f} \u{1160}", "\u{ffa0}\u{34f}"] {
            assert!(blank.parse::<Name>().unwrap().check_is_visible().is_err(), "{blank:?}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_guest_name_follows_the_rule(seed: u64) {
            assert_eq!(Name::guest(seed).as_str().parse(), Ok(Name::guest(seed)));
        }
    }
}
