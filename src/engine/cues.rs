//! A script's lines.

use std::collections::BTreeMap;

use crate::command::Instruction;
use crate::error::Location;

/// A line of a script.
#[derive(Clone, Debug)]
pub(crate) struct Cue {
    pub seconds: f64,
    pub command: Instruction,
    pub location: Location,
}

#[derive(Default)]
pub(super) struct Script {
    /// The cues of each frame, as written.
    pub cues: BTreeMap<u64, Vec<Cue>>,
    pub has_begun: bool,
}
