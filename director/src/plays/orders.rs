//! What the director's own parts add to a request.

use serde::{Deserialize, Serialize};
use tonegraph_scheduler::Metre;

use crate::ids::VoiceId;
use crate::library::{Branch, Kept};

/// What few plays have, and no program asks for.
#[derive(Default)]
pub(crate) struct Orders {
    /// A track's.
    pub metres: Vec<Metre>,
    /// In place of what it would pick.
    pub draw: Option<Draw>,
    /// It may never be heard, so it takes no counts, and picks by this one.
    pub fixed_count: Option<u64>,
    /// The scattering that it is a part of. The program knows only that one's handle.
    pub owner: Option<VoiceId>,
    /// For one call of a scattered sound, what it has from the sounds round it.
    pub call_of: Option<Branch>,
}

/// Those of any other play.
pub(super) static NO_ORDERS: Orders =
    Orders { metres: Vec::new(), draw: None, fixed_count: None, owner: None, call_of: None };

/// All that chance has decided for a play.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Draw {
    /// It is signed, since TOML has no larger numbers.
    pub seed: i64,
    pub gain_db: f32,
    pub pitch: f32,
    pub kept: Vec<Kept>,
}
