//! What the rays have found for one sound. It goes to the tracer and comes back with each tick.

use std::sync::Arc;

use smallvec::SmallVec;
use tonegraph_acoustics::{Ends, Paths, Reflection};

use super::known_rooms::KnownRoom;

/// The ways from a source to its listener.
#[derive(Clone)]
pub(crate) struct Trace {
    /// Where they are now, in metres.
    pub ends: Ends,
    /// How far the sound carries.
    pub range_m: f64,
    /// Its zone takes its reverb from the geometry.
    pub wants_room: bool,
    /// `None` until its first turn.
    pub paths: Option<Paths>,
    pub room: Option<OwnRoom>,
    /// The frame from which it may have its next turn.
    pub due_at: u64,
    /// The frames from its last turn to its next, or 0 if that turn couldn't wait.
    pub period: u64,
    /// Something has been found since this was last cleared.
    pub is_news: bool,
}

/// The room that a source is in.
#[derive(Clone)]
pub(crate) struct OwnRoom {
    pub known: Arc<KnownRoom>,
    /// How far the listener is in it too, from 0 to 1.
    pub holds_listener: f32,
    /// Where the ends were then, unless the geometry has changed since.
    pub found_at: Option<Ends>,
    pub due_at: u64,
}

impl Trace {
    pub fn new(ends: Ends, range_m: f64, due_at: u64) -> Self {
        Self { ends, range_m, wants_room: false, paths: None, room: None, due_at, period: 0, is_news: false }
    }
}

/// The echoes of a source.
pub(super) struct EchoTrace {
    pub ends: Ends,
    pub listener: usize,
    /// Where the ends were when the echoes were found, unless the geometry has changed since.
    pub found_at: Option<Ends>,
    pub due_at: u64,
    /// Until they are taken.
    pub news: Option<SmallVec<[Reflection; 8]>>,
}
