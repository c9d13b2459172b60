//! The words that describe a bad network, which every command with `--link` takes.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Context;

use super::text_file::read_text;
use crate::link::{FileError, Link, LinkSpec};

#[derive(Clone, Debug, clap::Args)]
pub struct LinkOptions {
    /// A bad network: perfect, lan, wifi, mobile, overseas, awful, or pairs such as delay=50ms,loss=5%
    #[arg(long = "link", value_name = "SPEC")]
    pub both: Option<LinkSpec>,
    /// The link towards the server, in place of --link
    #[arg(long, value_name = "SPEC")]
    link_up: Option<LinkSpec>,
    /// The link towards the client, in place of --link
    #[arg(long, value_name = "SPEC")]
    link_down: Option<LinkSpec>,
    /// A recorded link's capacity towards the server, in mahimahi's format
    #[arg(long, value_name = "FILE")]
    trace_up: Option<PathBuf>,
    /// The same towards the client
    #[arg(long, value_name = "FILE")]
    trace_down: Option<PathBuf>,
    /// Lines of `TIME [up|down] SPEC`, each replacing the link at that time
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
}

impl LinkOptions {
    /// Whether anything but `--link` itself was given.
    pub fn has_details(&self) -> bool {
        let has_a_direction = self.link_up.is_some() || self.link_down.is_some();
        let has_a_file = self.trace_up.is_some() || self.trace_down.is_some() || self.script.is_some();
        has_a_direction || has_a_file
    }

    /// `usual` is for when none of these words was given.
    pub fn load_or(&self, usual: &str) -> anyhow::Result<Link> {
        match self.both {
            None if !self.has_details() => Ok(usual.parse::<LinkSpec>()?.into()),
            both => self.load(both.unwrap_or_default()),
        }
    }

    /// Reads the files. One may be a pipe, so only the process that has the wire calls this.
    pub fn load(&self, both: LinkSpec) -> anyhow::Result<Link> {
        let link = Link {
            specs: [self.link_up, self.link_down].map(|spec| spec.unwrap_or(both)),
            traces: [parse(&self.trace_up, "trace")?, parse(&self.trace_down, "trace")?],
            script: parse(&self.script, "script")?.unwrap_or_default(),
        };
        Ok(link.with_seed(link.seed().or(both.seed)))
    }
}

fn parse<T: FromStr<Err = FileError>>(path: &Option<PathBuf>, what: &str) -> anyhow::Result<Option<T>> {
    let Some(path) = path else { return Ok(None) };
    let text = read_text(path)?;
    let parsed = text.parse().with_context(|| format!("cannot use the {what} {}", path.display()))?;
    Ok(Some(parsed))
}
