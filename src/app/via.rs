//! `--via`: what it goes with, and what is said of it.

use anyhow::bail;
use ratatui::text::Line;
use serde_json::json;

use super::exit::Misuse;
use super::options::{Options, Role};
use super::run::{Run, Summary};
use super::signals;
use super::ui::theme;
use crate::meet::{RENDEZVOUS_PORT, Standing, Via};
use crate::multiplayer::{Code, TransportKind};

pub fn check(options: &Options, role: &Role, has_link: bool) -> Result<(), Misuse> {
    if options.via.is_none() {
        return Ok(());
    }
    let why = if *role == Role::Solo {
        "--via is for host, server and join; `ch13-meet solo` shows it on a model"
    } else if has_link {
        "--via finds a way of its own, so it takes no --link"
    } else if options.transport == Some(TransportKind::Tcp) {
        "--via works over UDP alone"
    } else if options.listen.bind.is_some() {
        "--via listens on every address, so it takes no --bind"
    } else {
        return Ok(());
    };
    Err(Misuse(why.to_owned()))
}

pub fn open(options: &Options, code: Option<&Code>) -> anyhow::Result<Option<Via>> {
    let Some(name) = options.via.clone() else { return Ok(None) };
    let Some(code) = code else { return Ok(None) };
    let addresses = signals::unless_stopped(move || name.resolve(RENDEZVOUS_PORT))??;
    let via = Via::new(addresses[0], code.clone());
    let others = addresses.into_iter().skip(1);
    Ok(Some(via.or_at(others)))
}

/// For the foot of a screen.
pub fn line(via: &Via) -> Line<'static> {
    match (via.standing(), via.path()) {
        (Standing::Problem(problem), Some(path)) => {
            Line::styled(format!("path {}; {problem}", path.word()), theme::PROBLEM)
        }
        (Standing::Problem(problem), None) => Line::styled(problem, theme::PROBLEM),
        (_, Some(path)) => Line::raw(format!("path {path}")),
        (Standing::Calling, None) => Line::styled(format!("calling {} …", via.rendezvous), theme::FAINT),
        (Standing::Accepted, None) => Line::styled(format!("the room is open at {}", via.address()), theme::FAINT),
    }
}

pub fn add_path(via: &Via, summary: &mut Summary) {
    summary.insert("path".to_owned(), json!(via.path().map(|path| path.word())));
    summary.insert("path_why".to_owned(), json!(via.path().map(|path| path.why())));
}

/// A host whose room never opened has not done what it was asked to.
pub fn sum_up(run: &Run, summary: &mut Summary) -> anyhow::Result<()> {
    let Some(via) = &run.via else { return Ok(()) };
    add_path(via, summary);
    match via.standing() {
        _ if via.was_ever_accepted() || run.role.is_join() => Ok(()),
        Standing::Problem(problem) => bail!("no room was opened at {}: {problem}", via.rendezvous),
        _ => bail!("no room was opened at {}: the run ended before the rendezvous answered", via.rendezvous),
    }
}
