//! A recording is the inputs and nothing else. Playing them again gives the same game, and the checksum proves it.
//!
//! ```text
//! socketlab duel 1
//! bout
//! 75 idle idle                  so many frames, the left player's input, and the right one's
//! 12 right jump
//! end 87 9c1f04aa               all the frames, and the checksum after the last
//! ```

use std::fmt::Write;

use super::fighter::{Build, Input};
use super::protocol::Checksum;
use super::rules::{Duel, FRAMES_A_SECOND};

const HEADING: &str = "socketlab duel ";
const VERSION: u32 = 1;
/// Twelve hours. What is played after that is not recorded.
pub const MAX_FRAMES: u32 = 12 * 3_600 * FRAMES_A_SECOND as u32;

impl Input {
    pub const ALL: [Self; 7] = [Self::Idle, Self::Left, Self::Right, Self::Jump, Self::Block, Self::Jab, Self::Kick];

    pub fn word(self) -> &'static str {
        ["idle", "left", "right", "jump", "block", "jab", "kick"][self as usize]
    }

    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|input| input.word() == word)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Run {
    starts_bout: bool,
    frames: u32,
    inputs: [Input; 2],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    runs: Vec<Run>,
    is_in_bout: bool,
    pub frames: u32,
    pub checksum: Checksum,
}

impl Recording {
    pub fn on_new_bout(&mut self) {
        self.is_in_bout = false;
    }

    /// Adds a confirmed frame. `duel` is the game after it.
    pub fn push(&mut self, inputs: [Input; 2], duel: &Duel) {
        if self.frames < MAX_FRAMES {
            self.checksum = self.checksum.after(inputs, duel);
            self.add(1, inputs);
        }
    }

    fn add(&mut self, frames: u32, inputs: [Input; 2]) {
        let starts_bout = !self.is_in_bout;
        self.is_in_bout = true;
        self.frames += frames;
        match self.runs.last_mut() {
            Some(run) if run.inputs == inputs && !starts_bout => run.frames += frames,
            _ => self.runs.push(Run { starts_bout, frames, inputs }),
        }
    }

    /// The game after each frame, with its checksum.
    pub fn play(&self) -> impl Iterator<Item = (Duel, Checksum)> {
        let frames =
            self.runs.iter().flat_map(|run| (0..run.frames).map(|at| (run.starts_bout && at == 0, run.inputs)));
        let start = (Duel::default(), Checksum::default());
        frames.scan(start, |(duel, checksum), (starts_bout, inputs)| {
            if starts_bout {
                *duel = Duel::default();
            }
            duel.step(inputs, Build::Sound);
            *checksum = checksum.after(inputs, duel);
            Some((duel.clone(), *checksum))
        })
    }

    fn replayed_checksum(&self) -> Checksum {
        self.play().last().map_or(Checksum::default(), |(_, checksum)| checksum)
    }

    /// Takes the checksum that the inputs give, and returns whether the game as it was played had another.
    pub fn mend_checksum(&mut self) -> bool {
        let replayed = self.replayed_checksum();
        let differs = self.checksum != replayed;
        self.checksum = replayed;
        differs
    }

    pub fn to_text(&self) -> String {
        let mut text = format!("{HEADING}{VERSION}\n");
        for Run { starts_bout, frames, inputs: [left, right] } in &self.runs {
            let bout = if *starts_bout { "bout\n" } else { "" };
            let _ = writeln!(text, "{bout}{frames} {} {}", left.word(), right.word());
        }
        text + &format!("end {} {}\n", self.frames, self.checksum)
    }

    /// Reads a recording, and plays it through to see that it ends as it says.
    pub fn from_text(text: &str) -> Result<Self, String> {
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        match lines.next().and_then(|(_, line)| line.trim().strip_prefix(HEADING)).map(str::parse::<u32>) {
            Some(Ok(VERSION)) => {}
            Some(Ok(version)) => return Err(format!("it is in version {version}, and this program reads {VERSION}")),
            _ => return Err(format!("it is not a recording of a duel: it does not start with `{HEADING}{VERSION}`")),
        }
        let mut recording = Self::default();
        while let Some((number, line)) = lines.next() {
            let damaged = || format!("line {number} is damaged or cut short");
            match line.split_whitespace().take(4).collect::<Vec<_>>()[..] {
                ["bout"] => recording.on_new_bout(),
                ["end", frames, checksum] if checksum.len() == 8 => {
                    recording.checksum = Checksum(u32::from_str_radix(checksum, 16).map_err(|_| damaged())?);
                    return match lines.next() {
                        Some((number, _)) => Err(format!("line {number} comes after the `end` line")),
                        None => recording.verified(frames.parse().map_err(|_| damaged())?),
                    };
                }
                [frames, left, right] => match (frames.parse::<u32>(), Input::named(left), Input::named(right)) {
                    (Ok(frames), ..) if frames > MAX_FRAMES - recording.frames => {
                        return Err(format!("by line {number} it is over the limit of {MAX_FRAMES} frames"));
                    }
                    (Ok(frames @ 1..), Some(left), Some(right)) => recording.add(frames, [left, right]),
                    _ => return Err(damaged()),
                },
                _ => return Err(damaged()),
            }
        }
        Err(format!("it is cut short: after {} frames it has no `end` line", recording.frames))
    }

    fn verified(self, frames: u32) -> Result<Self, String> {
        if frames != self.frames {
            return Err(format!("it is damaged: it has {} frames, and its `end` line says {frames}", self.frames));
        }
        match self.replayed_checksum() {
            played if played == self.checksum => Ok(self),
            played => Err(format!(
                "it plays to the checksum {played}, and was recorded with {}: it is damaged, or the rules have \
                 changed since",
                self.checksum
            )),
        }
    }
}
