//! A script's lines.

use std::collections::BTreeMap;

use crate::command::Instruction;
use crate::error::Location;

/// A line of a script.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "split", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Cue {
    pub seconds: f64,
    pub command: Instruction,
    pub location: Location,
}

#[derive(Default)]
pub(crate) struct Script {
    /// The cues of each frame, as written.
    pub cues: BTreeMap<u64, Vec<Cue>>,
    pub has_begun: bool,
}

impl Script {
    /// Drops the lines of a file that have yet to be sent.
    pub fn cancel(&mut self, file: &std::path::Path) {
        self.cues.retain(|_, cues| {
            cues.retain(|cue| cue.location.path() != file);
            !cues.is_empty()
        });
    }
}
