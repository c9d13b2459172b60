//! `socketlab find`: the servers on this LAN.

use serde_json::json;

use crate::app::lan;
use crate::app::plain::say;

#[derive(clap::Args)]
pub struct Args {
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let found = lan::search()?;
    if args.json {
        let servers = found.iter().map(|(address, advert)| {
            json!({"chapter": advert.game, "address": address, "players": advert.players, "secure": advert.secure})
        });
        say(json!({"servers": Vec::from_iter(servers)}));
    } else if found.is_empty() {
        say(lan::NONE_FOUND);
    } else {
        for server in &found {
            say(lan::describe(server));
        }
    }
    Ok(())
}
