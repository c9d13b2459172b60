//! The loop that shows the model: it moves virtual time along with the real clock, at first far more slowly.

use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use crossterm::event::KeyCode;
use serde_json::json;

use crate::app::exit::Misuse;
use crate::app::ui::Input;
use crate::app::{Action, Console, Exit, GameClient, Route, Run, ScreenStyle, Summary, via};
use crate::games::neighbourhood::model::Neighbourhood;
use crate::games::neighbourhood::screen;
use crate::games::neighbourhood::story::Story;
use crate::link::{LinkSpec, RouterKind};
use crate::meet::PeerPath;
use crate::multiplayer::text::printable;
use crate::multiplayer::{Ending, TransportKind, earliest};
use crate::sys::Reactor;

const KEYS: &str = "F1 F2 routers  F3 forget  F4 down";
/// In the model's time.
const SHORTEST_WAIT: Duration = Duration::from_millis(1);
/// The most real time that one turn makes up for.
const MAX_CATCH_UP: Duration = Duration::from_secs(5);
/// The opening is when there is most to see, and a new line of the story counts as news for this long.
const OPENING: Duration = Duration::from_secs(2);
const NEWS_LASTS: Duration = Duration::from_millis(60);

pub fn parse_routers(text: &str) -> Result<[RouterKind; 2], String> {
    let (anns, yours) =
        text.split_once(',').ok_or("give two routers with a comma between, as in symmetric,restricted")?;
    Ok([anns.parse()?, yours.parse()?])
}

struct Solo<'a> {
    run: &'a Run,
    routers: [RouterKind; 2],
    model: Neighbourhood,
    story: Story,
    has_said_connected: bool,
}

pub fn play(run: &Run, routers: [RouterKind; 2], summary: &mut Summary) -> anyhow::Result<Exit> {
    ensure!(run.transport == TransportKind::Udp, Misuse("holes are punched over UDP alone".to_owned()));
    let mut solo = Solo::new(run, routers)?;
    let mut reactor = Reactor::new()?;
    let route = Route::straight_to(solo.model.vias[1].rendezvous);
    let style = ScreenStyle { text_field: true, ..ScreenStyle::default() };
    let mut console = Console::open(run, &route, style, reactor.waker.clone())?;
    console.report("a model: the real protocol on simulated routers and a simulated network");
    let mut now = Instant::now();
    let mut is_input_over = false;
    let exit = loop {
        while let Some(action) = console.next_action(solo.can_take_line()) {
            match action {
                Action::Line(line) => {
                    if let Err(reason) = solo.line(&line) {
                        console.refuse(line, reason);
                    }
                }
                Action::Input(Input::Press(KeyCode::F(key))) => solo.press(key)?,
                Action::Input(_) => {}
                Action::EndOfInput => is_input_over = true,
            }
        }
        solo.report(&mut console);
        let you = solo.model.you();
        let slowed = solo.slowed();
        console.draw(
            KEYS,
            || you.net.stats(),
            |frame, area| screen::draw(frame, area, &solo.model, &solo.story, slowed),
        );
        let has_said_all = is_input_over && solo.is_settled() && !you.client.is_busy();
        let is_cut_off = you.net.is_gone() && !run.has_screen;
        let is_done = has_said_all || is_cut_off;
        if let Some(exit) = console.exit(now).or(is_done.then_some(Exit::Quit)) {
            break exit;
        }
        let due = solo.model.next_event_in().map(|time| now + time.max(SHORTEST_WAIT) * slowed);
        let before = now;
        now = reactor.wait(earliest([due, console.next_deadline()]))?;
        solo.model.run_for((now - before).min(MAX_CATCH_UP) / slowed)?;
    };
    solo.sum_up(summary)?;
    Ok(exit)
}

impl<'a> Solo<'a> {
    fn new(run: &'a Run, routers: [RouterKind; 2]) -> std::io::Result<Self> {
        log::info!(target: "run", host:% = routers[0], guest:% = routers[1]; "routers");
        let model = Neighbourhood::new(&routers, LinkSpec::default(), run.seed, run.name.clone(), run.options.bot)?;
        if let Some((link, _)) = &run.link {
            model.sim.follow(link);
        }
        model.sim.take_passages();
        Ok(Self { run, routers, model, story: Story::default(), has_said_connected: false })
    }

    fn can_take_line(&mut self) -> bool {
        self.model.you().is_playing() && self.model.you_mut().net.has_room()
    }

    fn is_settled(&self) -> bool {
        self.model.vias[1].path().is_some_and(|path| path != PeerPath::Punching)
    }

    /// A trip of 50 ms takes a second while there are new things to see, and probes that keep failing go by faster.
    fn slowed(&self) -> u32 {
        let elapsed = self.model.sim.elapsed();
        let since_news = elapsed - self.story.lines.last().map_or(Duration::ZERO, |line| line.first_at);
        if !self.run.has_screen {
            1
        } else if since_news < NEWS_LASTS && elapsed < OPENING {
            20
        } else if self.is_settled() {
            1
        } else {
            3
        }
    }

    fn restart(&mut self, routers: [RouterKind; 2]) -> std::io::Result<()> {
        *self = Self::new(self.run, routers)?;
        Ok(())
    }

    fn press(&mut self, key: u8) -> std::io::Result<()> {
        match key {
            1 | 2 => {
                let kind = &mut self.routers[usize::from(key) - 1];
                *kind = RouterKind::ALL[(*kind as usize + 1) % RouterKind::ALL.len()];
                self.restart(self.routers)?;
            }
            3 => {
                self.model.sim.with_router(self.model.homes[1], |router| router.forget());
                self.story.lines.clear();
                log::info!(target: "link", "forget");
            }
            4 => self.model.rendezvous = None,
            _ => {}
        }
        Ok(())
    }

    fn line(&mut self, line: &str) -> Result<(), String> {
        let outcome = match line.trim().split_once(' ').unwrap_or((line.trim(), "")) {
            ("/routers", routers) => self.restart(parse_routers(routers)?),
            ("/forget", "") => self.press(3),
            ("/down", "") => self.press(4),
            _ if !self.model.you().is_playing() => return Err("not connected".to_owned()),
            _ => {
                let you = self.model.you_mut();
                return you.client.line(line, &mut you.net);
            }
        };
        outcome.map_err(|error| error.to_string())
    }

    fn report(&mut self, console: &mut Console) {
        let mut news = self.story.follow(&self.model);
        news.extend(self.model.vias[1].take_news());
        if self.model.you().was_admitted && !self.has_said_connected {
            self.has_said_connected = true;
            news.push(format!("connected to Ann as {} over udp", self.run.name));
        }
        if !self.model.you().client.reports.is_empty() {
            news.append(&mut self.model.you_mut().client.reports);
        }
        for line in &news {
            console.report(printable(line));
        }
        console.redraw();
    }

    fn sum_up(&self, summary: &mut Summary) -> anyhow::Result<()> {
        let you = self.model.you();
        via::add_path(&self.model.vias[1], summary);
        summary.insert("routers".to_owned(), json!(self.routers.map(|kind| kind.to_string())));
        summary.insert("server".to_owned(), json!(self.model.server.traffic()));
        let client =
            json!({"name": self.run.name, "admitted": you.was_admitted, "messages_in": you.net.messages_received()});
        summary.insert("client".to_owned(), client);
        match you.net.ending() {
            Some(ending) if *ending != Ending::Left && !self.run.has_screen => bail!("in the model, {ending}"),
            _ => Ok(()),
        }
    }
}
