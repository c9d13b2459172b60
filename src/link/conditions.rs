//! What a queue needs to know of its direction of the link. A schedule changes it, and the queues obey it.

use super::LinkSpec;
use super::trace::Playback;

/// One direction, as it is now.
#[derive(Clone, Debug)]
pub(crate) struct Conditions {
    pub spec: LinkSpec,
    pub playback: Option<Playback>,
}

impl From<LinkSpec> for Conditions {
    fn from(spec: LinkSpec) -> Self {
        Self { spec, playback: None }
    }
}
