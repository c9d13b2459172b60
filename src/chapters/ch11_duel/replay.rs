//! Saving a recording, and `ch11-duel replay`.

use std::io;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, anyhow, ensure};
use crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout};
use serde_json::json;

use crate::app::output_file::OutputFile;
use crate::app::ui::frame::{draw_heading, key_line};
use crate::app::ui::{Features, Terminal};
use crate::app::{Options, Summary, plain, signals, text_file};
use crate::games::duel::recording::Recording;
use crate::games::duel::rules::{Duel, FRAME, FRAMES_A_SECOND};
use crate::games::duel::scene::Scene;
use crate::netcode::FixedStep;
use crate::sys::Reactor;

/// Five seconds.
const SKIP_FRAMES: usize = 5 * FRAMES_A_SECOND as usize;

pub fn summary(recording: &Recording) -> Summary {
    let checksum = json!((recording.frames > 0).then(|| recording.checksum.to_string()));
    Summary::from_iter([("frames".to_owned(), json!(recording.frames)), ("checksum".to_owned(), checksum)])
}

pub fn plan(file: &Path) -> anyhow::Result<OutputFile> {
    ensure!(!file.exists(), "{} exists already; record to a new file, or remove that one", file.display());
    OutputFile::plan(file).context("cannot record")
}

pub fn save(recording: &mut Recording, file: &OutputFile) -> anyhow::Result<()> {
    if recording.frames == 0 {
        plain::say("no frame was played, so nothing is recorded");
        return Ok(());
    }
    if recording.mend_checksum() {
        plain::say("this end had a bug, so a replay shows the game that the inputs give without it");
    }
    let saved = file.save(recording.to_text().as_bytes()).context("cannot record")?;
    plain::say(format_args!("recorded {} frames in {}", recording.frames, saved.path.display()));
    saved.check_place()
}

pub fn show(file: &Path, options: &Options) -> anyhow::Result<()> {
    let recording = Recording::from_text(&text_file::read_text(file)?);
    let recording = recording.map_err(|cause| anyhow!("cannot replay {}: {cause}", file.display()))?;
    if plain::has_terminal() && !options.plain && !options.json {
        watch(&recording)?;
    }
    if options.json {
        plain::say(json!(summary(&recording)));
    } else {
        plain::say(format_args!("{} frames, checksum {}, as recorded", recording.frames, recording.checksum));
    }
    Ok(())
}

fn watch(recording: &Recording) -> io::Result<()> {
    let mut reactor = Reactor::new()?;
    let mut terminal = Terminal::open(Features::default(), reactor.waker.clone())?;
    let mut frames = recording.play();
    let mut shown = Duel::default();
    let mut number = 0;
    // `None` while paused.
    let mut clock = Some(FixedStep::new(FRAME, Instant::now()));
    while !signals::stop_requested() {
        terminal.draw(|frame| {
            let [area, keys] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(frame.area());
            let area = draw_heading(frame, area, &format!("replay: frame {number} of {}", recording.frames));
            frame.render_widget(Scene { duel: &shown, names: ["O", "@"] }, area);
            frame.render_widget(key_line("space pause  → one frame  ↑ five seconds  q quit"), keys);
        });
        let is_over = number >= recording.frames;
        let deadline = if is_over { None } else { clock.map(|clock| clock.next_deadline()) };
        let now = reactor.wait(deadline)?;
        let mut due = 0;
        while let Some(clock) = &mut clock
            && clock.tick(now).is_some()
        {
            due += 1;
        }
        while let Some(event) = terminal.next_event() {
            match event.as_key_press_event().map(|key| key.code) {
                Some(KeyCode::Esc | KeyCode::Char('q')) => return Ok(()),
                Some(KeyCode::Char(' ')) if clock.is_some() => clock = None,
                Some(KeyCode::Char(' ')) => clock = Some(FixedStep::new(FRAME, now)),
                Some(KeyCode::Right) => due += 1,
                Some(KeyCode::Up) => due += SKIP_FRAMES,
                _ => {}
            }
        }
        for (duel, _) in frames.by_ref().take(due) {
            shown = duel;
            number += 1;
        }
    }
    Ok(())
}
